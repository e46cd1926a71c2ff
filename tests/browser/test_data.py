"""The Your data page, from an upload to ranks."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from measures.files.limits import MAX_BYTES
from measures.files.saved import open_curve_set
from measures.fitting.nhanes import nhanes_observations

USER_FILES = Path(__file__).parents[1] / "user_files"
X = np.linspace(0, 1, 11)
LINES = pd.DataFrame({"x": X, "truth": X, "<b>near</b>": X + 0.1, "=A1": X + 0.4})
AREA = "v=1&page=data&measure=integral:absolute:0"


def upload(page, content, name="table.csv"):
    buffer = content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content
    page.set_input_files("#data-file", {"name": name, "mimeType": "text/csv", "buffer": buffer})


def shows(page, text):
    expect(page.locator("#data-outcome")).to_contain_text(text)


def role(page, column):
    return page.locator(f'#data-columns select[data-column="{column}"]')


def type_into(page, field, text):
    page.fill(f"#data-{field}", text)
    page.press(f"#data-{field}", "Enter")


def ranked(page, first):
    """Each card's value and rank in Explore, once the named one is there."""
    page.click("#data-explore")
    cards = page.locator("#page-explore [data-estimate][data-rank]")
    expect(cards.first).to_have_attribute("data-estimate", first)
    found = cards.evaluate_all("cards => cards.map(card => ({...card.dataset}))")
    return {card["estimate"]: (float(card["value"]), float(card["rank"])) for card in found}


@pytest.mark.parametrize("phone", [False, True])
def test_from_an_upload_of_curves_to_ranks(visit, assert_accessible, phone):
    page = visit(link=AREA, phone=phone)
    expect(page.locator(".welcome")).to_be_visible()
    assert_accessible(page)
    upload(page, LINES)
    shows(page, "2 estimates and a truth")
    shows(page, "<b>near</b>")
    expect(role(page, "truth")).to_have_value("truth")
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    cards = ranked(page, "<b>near</b>")
    assert cards == {"<b>near</b>": pytest.approx((0.1, 1)), "=A1": pytest.approx((0.4, 2))}


def test_from_an_upload_of_observations_to_ranks(visit):
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"dose": rng.uniform(1, 3, 200), "site": rng.choice([*"ab"], 200)})
    people["gain"] = people.dose**2 + 5 * (people.site == "b")
    page = visit(link=AREA)
    upload(page, people)
    shows(page, "4 estimates and no truth")
    role(page, "site").select_option("covariate")
    shows(page, "Adjusted for site")
    page.check("#data-truth [value=formula]")
    type_into(page, "formula", f"dose^2 + {5 * (people.site == 'b').mean()}")
    shows(page, "and a truth")
    cards = ranked(page, "Straight line")
    assert cards["FP2"][0] == pytest.approx(0, abs=1e-8)
    assert cards["Straight line"][1] == 4


def test_roles_can_be_changed_by_keyboard(visit):
    page = visit(link=AREA)
    upload(page, LINES)
    role(page, "=A1").focus()
    page.keyboard.press("ArrowDown")
    expect(role(page, "truth")).to_have_value("estimate")
    expect(role(page, "=A1")).to_be_focused()
    assert ranked(page, "truth")["<b>near</b>"] == pytest.approx((0.3, 1))


def test_a_question_then_a_formula_then_the_map(visit, assert_accessible):
    page = visit("data")
    page.set_input_files("#data-file", USER_FILES / "gratia_new_two_smooths.csv")
    shows(page, "Which one is x?")
    assert_accessible(page)
    page.click("#data-result button[data-column=age]")
    page.click("#data-give-truth")
    expect(page.locator("#data-formula")).to_be_focused()
    type_into(page, "formula", "6*log(age")
    expect(page.locator("#data-result .notice.error")).to_be_visible()
    type_into(page, "formula", "5 + 6*log(age) - 0.001*age^2")
    shows(page, "1 estimate and a truth, for age from 20 to 80")
    shows(page, "centred")
    page.select_option("#data-distribution", "observed")
    shows(page, "a grid, not a sample")
    page.select_option("#data-distribution", "family")
    type_into(page, "family_of_x", "normal(50, 12)")
    page.click("#data-map")
    expect(page.locator("#page-map")).to_be_visible()


def test_x_is_uniform_only_on_request(visit):
    page = visit("data")
    upload(page, LINES)
    shows(page, "need its distribution")
    expect(page.locator("#data-map")).to_be_disabled()
    page.click("#data-take-uniform")
    page.click("#data-map")
    expect(page.locator("#page-map")).to_contain_text("Uniform(0,1)")


def test_pasted_cells_on_another_scale_and_aligned(visit):
    page = visit(link=AREA)
    page.click("#data-open-paste")
    cells = pd.DataFrame({"x": X, "truth": np.exp(X), "fit": 3 * np.exp(2 * X)})
    page.fill("#data-pasted", cells.to_csv(sep="\t", decimal=",", index=False))
    page.click("#data-read")
    page.check("#data-scale [value=log]")
    page.select_option("#data-align", "reference")
    shows(page, "log scale")
    shows(page, "value at x = 0")
    assert ranked(page, "fit")["fit"][0] == pytest.approx(0.5)


def test_a_new_file_starts_with_fresh_settings(visit):
    page = visit("data")
    upload(page, LINES)
    page.check("#data-truth [value=formula]")
    type_into(page, "formula", "x - 0.5")
    page.check("#data-scale [value=log]")
    shows(page, "needs values above 0")
    upload(page, LINES.drop(columns="=A1"), "second.csv")
    shows(page, "1 estimate and a truth")
    expect(page.locator("#data-scale [value=identity]")).to_be_checked()
    expect(page.locator("#data-formula")).to_have_value("")


def test_a_table_of_curves_can_be_read_as_observations(visit):
    page = visit("data")
    page.set_input_files("#data-file", USER_FILES / "broom_augment_observed.csv")
    page.check("#data-kind [value=observations]")
    shows(page, "Fitted to 300 observations")
    page.uncheck("#data-methods [value=fp2]")
    shows(page, "3 estimates")


def test_a_sheet_is_asked_for(visit, tmp_path):
    book = openpyxl.Workbook()
    for title, end in (("Men", 1), ("Women", 2)):
        sheet = book.create_sheet(title)
        for row in (("x", "fit"), (0, 1), (end, 3)):
            sheet.append(row)
    book.save(tmp_path / "two.xlsx")
    page = visit("data")
    page.set_input_files("#data-file", tmp_path / "two.xlsx")
    page.click("#data-result button[value=Women]")
    shows(page, "from 0 to 2")
    page.select_option("#data-sheet-choice", "Men")
    shows(page, "from 0 to 1")


def test_the_example_is_compared_pairwise(visit, assert_accessible):
    page = visit("data")
    page.click("#data-example")
    shows(page, "Age and BMI in NHANES")
    age, bmi = nhanes_observations().to_numpy().T
    bends = np.quantile(age, [1 / 3, 2 / 3])
    basis = np.column_stack([age**0, age, *(np.maximum(age - bend, 0) for bend in bends)])
    line, broken = (b @ np.linalg.lstsq(b, bmi)[0] for b in (basis[:, :2], basis))
    cell = page.locator(".matrix tbody tr").first.locator("[data-value]").nth(1)
    assert float(cell.get_attribute("data-value")) == pytest.approx(np.abs(line - broken).mean())
    assert_accessible(page)
    with page.expect_download() as download:
        page.click("#data-pairs_csv")
    assert len(pd.read_csv(download.value.path())) == 6
    page.select_option("#data-pair_aggregation", "precision")
    expect(page.locator(".matrix")).to_have_attribute("data-measure", "precision:absolute:0")
    assert float(cell.get_attribute("data-value")) > 0


def test_a_curve_set_is_saved_and_opened_by_another_visitor(visit):
    page = visit("data")
    upload(page, LINES)
    shows(page, "2 estimates")
    with page.expect_download() as download:
        page.click("#data-save")
    saved = download.value.path().read_bytes()
    assert list(open_curve_set(saved).estimates) == ["<b>near</b>", "=A1"]
    assert open_curve_set(saved).distribution is None  # nobody chose one
    other = visit(link=AREA)
    expect(other.locator(".welcome")).to_be_visible()
    upload(other, saved, "curve-set.json")
    shows(other, "table.csv")
    with other.expect_download() as download:
        other.click("#data-save")
    assert open_curve_set(download.value.path().read_bytes()).distribution is None
    assert ranked(other, "<b>near</b>")["=A1"] == pytest.approx((0.4, 2))


def test_a_simulation_is_pointed_to_the_study_command(visit):
    page = visit("data")
    upload(page, pd.concat([LINES.assign(rep=1), LINES.assign(rep=2)]), "fits.csv")
    shows(page, "curve-measures study fits.csv --out results")


def test_failed_uploads_leave_the_curves_in_place(visit, tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    page, posts = visit(link=AREA), []
    upload(page, LINES)
    shows(page, "2 estimates")
    upload(page, b"\x89PNG\xff")
    expect(page.locator("#data-failure")).to_contain_text("neither UTF-8 text nor xlsx")
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    page.set_input_files("#data-file", tmp_path / "large.csv")
    expect(page.locator("#data-failure")).to_contain_text("up to 100 MB")
    assert posts == []
    role(page, "=A1").select_option("ignore")
    shows(page, "1 estimate and")
    assert ranked(page, "<b>near</b>") == {"<b>near</b>": pytest.approx((0.1, 1))}


def test_only_the_visitors_own_uploads_are_read(visit, tmp_path):
    LINES.to_csv(path := tmp_path / "elsewhere.csv")
    page = visit("data")
    expect(page.locator(".welcome")).to_be_visible()
    value = [{"name": "a.csv", "datapath": str(path)}]
    page.evaluate("value => Shiny.setInputValue('data-file', value)", value)
    expect(page.locator("#data-failure")).to_contain_text("did not arrive")
    assert path.exists()


def test_progress_is_shown_while_the_worker_is_busy(visit):
    page = visit("data")
    page.evaluate(
        """() => {
            const status = document.querySelector("#page-data .working span");
            window.said = [];
            const note = () => status.checkVisibility() && window.said.push(status.textContent);
            new MutationObserver(note).observe(status, { childList: true });
        }"""
    )
    page.click("#data-example")
    shows(page, "4 estimates")
    assert page.evaluate("said")[:2] == ["Reading the example…", "Fitting models to 5,175 rows…"]
    expect(page.locator("#page-data .working")).to_be_hidden()
