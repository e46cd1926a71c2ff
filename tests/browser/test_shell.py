import re

import pytest
from playwright.sync_api import expect

PAGES = ["explore", "lessons", "map", "data", "studies", "guide"]


def test_each_tab_shows_its_page_alone_and_a_reload_keeps_it(visit):
    page = visit(link="")
    for key in reversed(PAGES[1:]):
        page.locator(f".masthead [data-page={key}]").click()
        expect(page.locator(".page:visible")).to_have_id(f"page-{key}")
        expect(page).to_have_url(re.compile(f"page={key}"))
    page.reload()
    expect(page.locator(".page:visible")).to_have_id("page-lessons")


@pytest.mark.parametrize("phone", [False, True])
def test_every_page_is_accessible_and_fits_the_width(visit, assert_accessible, phone):
    page = visit(phone=phone)
    for key in PAGES:
        page.locator(f".masthead [data-page={key}]").click()
        expect(page).to_have_url(re.compile(f"page={key}"))
        expect(page.locator(".recalculating:visible")).to_have_count(0)
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), key
