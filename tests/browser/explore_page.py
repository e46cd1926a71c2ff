"""Works Explore as a visitor does, for the tests and the click benchmark."""

import pytest
from playwright.sync_api import expect


def choose(page, **radios):
    for name, value in radios.items():
        page.locator(f'[name="explore-{name}"][value="{value}"]').check()


def wait_for(page, measure):
    expect(page.locator(".stage")).to_have_attribute("data-shows", str(measure))


def cards(page, selector=".board [data-estimate]"):
    """Each card's estimate, value and rank."""
    rows = page.locator(selector).evaluate_all(
        "cards => cards.map(({dataset: d}) => [d.estimate, d.value, d.rank])"
    )
    return [(name, float(value), float(rank)) for name, value, rank in rows]


def assert_cards_agree(page, curve_set, measure, selector=".board [data-estimate]"):
    """Waits until the cards show the library's values and ranks."""
    table = curve_set.evaluate([measure])
    expected = {
        row.estimate: pytest.approx((row.value, row.rank), rel=1e-9, abs=0, nan_ok=True)
        for row in table.itertuples()
    }
    for _ in range(400):
        shown = {name: (value, rank) for name, value, rank in cards(page, selector)}
        if shown == expected:
            break
        page.wait_for_timeout(25)
    assert shown == expected
