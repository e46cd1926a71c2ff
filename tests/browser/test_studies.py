import io
import sys
import tomllib
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from measures.curves.curve import Curve
from measures.files.limits import MAX_BYTES
from measures.studies.design import Study
from measures.studies.design_file import parse_study
from measures.studies.elsewhere import score_study
from measures.studies.runner import run_study
from tests.browser.harness import PHONE, ROOT, serve

AREA = "integral:absolute:0"
LONG = ROOT / "tests" / "user_files" / "simulation_long.csv"
PATIENT = {"timeout": 120_000}


def start_from(page, source):
    page.check(f"input[name=studies-source][value={source}]")


def download(page, name):
    with page.expect_download(**PATIENT) as pending:
        page.click(f"#studies-{name}")
    return pending.value.path().read_bytes()


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_the_form_to_explore(visit, assert_accessible, tmp_path):
    page = visit("studies")
    expect(page.locator("#page-studies .empty-state")).to_be_visible()
    expect(page.locator("#page-studies .budget")).to_contain_text("10,000 fits")
    start_from(page, "form")
    page.select_option("#studies-truth", "formula")
    page.fill("#studies-formula", "sin(5*x)")
    page.fill("#studies-repetitions", "4")
    page.click("#studies-run")
    expect(page.locator("#studies-preview svg").first).to_be_visible(**PATIENT)
    assert_accessible(page)

    library = run_study(parse_study(download(page, "design_file")), tmp_path, jobs=1, report=False)
    summary = pd.read_csv(io.BytesIO(download(page, "summary")))
    np.testing.assert_allclose(summary["mean"], library.summary["mean"], rtol=1e-9)
    page.select_option("#studies-measure", AREA)
    expect(page.locator("#studies-table")).to_contain_text("integrated")
    shown = page.locator(".values tr[data-method] td:nth-of-type(1)").all_inner_texts()
    expected = library.summary[library.summary["measure"] == AREA]
    for text, row in zip(shown, expected.itertuples(), strict=True):
        assert (
            text.endswith("∞")
            if row.infinite
            else abs(float(text.split()[0]) - row.mean) < row.mcse / 10
        )

    assert download(page, "figure").startswith(b"%PDF")
    assert download(page, "latex").decode() == library.to_latex(AREA)
    names = zipfile.ZipFile(io.BytesIO(download(page, "archive"))).namelist()
    assert {"study/report.html", "study/design.toml", "study/values/0002-0000001.parquet"} <= set(
        names
    )
    assert b"Study of sin(5*x)" in download(page, "report")

    page.select_option("#studies-scenario", "2")
    page.fill("#studies-repetition", "9")
    expect(page.locator("#studies-preview")).to_contain_text("from 1 to 4", **PATIENT)
    page.fill("#studies-repetition", "3")
    page.click("#studies-open")
    card = page.locator("#page-explore [data-estimate='P-spline']")
    stored = library.values(AREA).query("n == 400 & repetition == 3 & method == 'P-spline'")
    shown = card.get_attribute("data-value", **PATIENT)
    assert float(shown) == pytest.approx(stored["value"].item())


class TestARunThatIsHeldUp:
    @pytest.fixture
    def server(self, tmp_path):
        with serve((sys.executable, "-m", "tests.browser.held_study", tmp_path)) as address:
            yield address

    def test_leaves_others_free_and_can_be_cancelled(self, visit, assert_accessible, tmp_path):
        page = visit("studies", phone=True)
        start_from(page, "form")
        page.fill("#studies-repetitions", "40")
        page.click("#studies-run")
        expect(page.locator("#page-studies .running")).to_be_in_viewport()
        expect(page.locator("#studies-progress")).to_contain_text("25% of the", **PATIENT)

        other = visit("explore")
        before = other.locator("[data-estimate=A]").get_attribute("data-value")
        other.check("input[name$=loss][value=squared]")
        expect(other.locator("[data-estimate=A]")).not_to_have_attribute("data-value", before)

        expect(page.locator("#studies-run")).to_be_disabled()
        page.click("#studies-cancel")
        expect(page.locator("#studies-progress")).to_contain_text("Stopping")
        (tmp_path / "released").touch()
        expect(page.locator("#studies-results")).to_contain_text("Cancelled. These are", **PATIENT)
        expect(page.locator("#studies-run")).to_be_enabled()
        assert set(pd.read_csv(io.BytesIO(download(page, "summary")))["repetitions"]) == {10}
        expect(page.locator(".values")).to_be_visible()
        assert fits_the_screen(page)
        assert_accessible(page)


def test_mistakes_code_and_excess_are_refused_by_name(visit, assert_accessible, tmp_path):
    page = visit("studies")

    def refused(message):
        page.click("#studies-run")
        expect(page.locator("#studies-problem")).to_contain_text(message, **PATIENT)

    page.fill("#studies-repetitions", "5000")
    refused("160,000 fits, and this page allows 10,000")
    assert tomllib.loads(download(page, "design_file").decode())["repetitions"] == 5000
    page.fill("#studies-repetitions", "")
    refused("Repetitions: enter a number")
    page.fill("#studies-repetitions", "2")
    start_from(page, "form")
    page.fill("#studies-n", "1,000")
    refused("Sample sizes: enter numbers")
    page.fill("#studies-n", "10")
    refused("n = 10 is below")

    start_from(page, "toml")
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w')")
    starter = page.input_value("#studies-toml")
    page.fill("#studies-toml", f"{starter}mine = {{ callable = '{tmp_path / 'mine.py'}:fit' }}")
    refused("methods.mine: This method names Python code")
    assert not (tmp_path / "imported").exists()
    assert_accessible(page)

    page.fill("#studies-toml", starter.replace("cubic =", '"<b>cubic" ='))
    page.click("#studies-run")
    expect(page.locator(".overview")).to_contain_text("<b>cubic", **PATIENT)
    expect(page.locator("#studies-problem")).to_be_empty()


def test_a_preset_with_two_terms_is_kept_in_the_link(visit):
    page = visit("studies")
    expect(page.locator("#page-studies .empty-state")).to_be_visible()
    page.select_option("#studies-preset", "ordinal")
    page.wait_for_function("location.hash.includes('ordinal')")
    page = visit(link=page.url.partition("#")[2])
    expect(page.locator("#studies-preset")).to_have_value("ordinal")
    page.fill("#studies-repetitions", "2")
    page.click("#studies-run")
    expect(page.locator("#studies-results")).to_contain_text("9 scenarios × 2", **PATIENT)
    page.select_option("#studies-term", "f2")
    page.click("#studies-open")
    expect(page.locator("#page-explore [data-estimate=constrained]")).to_be_visible(**PATIENT)
    expect(page.locator("#page-explore")).to_contain_text("repetition 1, f2")


def test_a_table_from_elsewhere_gets_the_same_results(visit, assert_accessible, tmp_path):
    page = visit("studies")
    with page.expect_file_chooser() as chooser:
        page.click("#page-studies [data-study-table]")
    chooser.value.set_files(LONG)
    expect(page.locator("#studies-contents")).to_contain_text("754 rows of", **PATIENT)
    page.click("#studies-run")
    expect(page.locator("#studies-problem")).to_contain_text("There is no truth", **PATIENT)
    assert_accessible(page)
    page.fill("#studies-table_truth", "sin(2*pi*x)")
    page.fill("#studies-table_distribution", "beta(2,2)")
    page.click("#studies-run")
    expect(page.locator("#studies-results")).to_contain_text("ns4 failed in 1 rep", **PATIENT)

    options = {"truth": "sin(2*pi*x)", "distribution": "beta(2,2)", "jobs": 1, "report": False}
    library = score_study(LONG, tmp_path, **options)
    assert download(page, "summary") == (tmp_path / "summary.csv").read_bytes()
    assert b"fitted elsewhere" in download(page, "report")
    page.select_option("#studies-measure", AREA)
    page.select_option("#studies-repetition_name", "3")
    expect(page.locator("#studies-preview")).to_contain_text("gam failed", **PATIENT)
    assert_accessible(page)
    page.click("#studies-open")
    stored = library.values(AREA).query("scenario == 'n100' & repetition == 3 & method == 'ns4'")
    card = page.locator("#page-explore [data-estimate=ns4]")
    shown = card.get_attribute("data-value", **PATIENT)
    assert float(shown) == pytest.approx(stored["value"].item())


def test_your_data_hands_a_simulation_over(visit):
    page = visit("data")
    page.set_input_files("#data-file", LONG)
    page.click("#page-data [data-study-table]", **PATIENT)
    expect(page.locator("#studies-contents")).to_contain_text("754 rows of", **PATIENT)
    expect(page.locator("#studies-table_truth")).to_be_visible()


def test_a_file_on_its_way_takes_the_place_of_the_one_before(visit, tmp_path):
    pd.read_csv(LONG).head(52).to_csv(tmp_path / "short.csv", index=False)
    page = visit("studies")
    start_from(page, "table")
    page.set_input_files("#studies-file", LONG)
    expect(page.locator("#studies-contents")).to_contain_text("754 rows of", **PATIENT)
    held = []
    page.route("**/upload/**", lambda route: held.append(route))
    with page.expect_request("**/upload/**"):
        page.set_input_files("#studies-file", tmp_path / "short.csv")
    page.click("#studies-run")
    expect(page.locator("#studies-problem")).to_contain_text("wait until it has arrived")
    held[0].continue_()
    expect(page.locator("#studies-contents")).to_contain_text("52 rows of", **PATIENT)
    expect(page.locator("#studies-problem")).to_be_empty()


def test_a_tables_questions_are_answered_on_the_page(visit, assert_accessible, tmp_path):
    fits = pd.read_csv(LONG).rename(columns={"rep": "<b>Lauf"})
    with pd.ExcelWriter(tmp_path / "fits.xlsx") as workbook:
        fits.head(30).to_excel(workbook, sheet_name="pilot", index=False)
        fits.to_excel(workbook, sheet_name="main", index=False)
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    page = visit("studies", phone=True)
    start_from(page, "table")
    page.click("#studies-run")
    expect(page.locator("#studies-problem")).to_contain_text("Choose a file first")
    page.set_input_files("#studies-file", tmp_path / "huge.csv")
    expect(page.locator("#studies-contents")).to_contain_text("may be up to 100 MB")

    page.set_input_files("#studies-file", tmp_path / "fits.xlsx")
    page.select_option("#studies-sheet", "main", **PATIENT)
    expect(page.locator("#studies-contents")).to_contain_text("754 rows of", **PATIENT)
    page.fill("#studies-table_truth", "sin(2*pi*x)")
    page.click("#studies-run")
    expect(page.locator("#studies-problem")).to_contain_text("'<b>Lauf'", **PATIENT)
    page.select_option("#studies-repetition_column", "<b>Lauf")
    page.fill("#studies-table_lower", "0.2")
    page.fill("#studies-table_upper", "0.8")
    page.click("#studies-run")
    expect(page.locator("#studies-results")).to_contain_text("2 scenarios × 5 rep", **PATIENT)
    expect(page.locator("#studies-results")).to_contain_text("x from 0.2 to 0.8")
    expect(page.locator(".values")).to_be_visible()
    assert fits_the_screen(page)
    assert_accessible(page)


def test_the_report_stands_alone(browser, assert_accessible, tmp_path):
    def pole(x, y, rng):
        if rng.random() < 0.5:
            raise RuntimeError("<i>no luck</i>")
        return Curve.from_formula("1/x", (0, 1))

    study = Study(
        title="<script>alert(1)</script>",
        truths={"$x_1$": {"example": 1}},
        distribution="beta(2,2)",
        n=60,
        r2=0.5,
        repetitions=8,
        measures=[AREA, "catalog"],
        methods={"<b>line": "linear", "=A1": "pspline", "pole": pole, "never": lambda x, y: None},
    )
    summary = run_study(study, tmp_path, jobs=1).summary
    row = summary[(summary["method"] == "pole") & (summary["measure"] == AREA)].iloc[0]
    assert "'=A1" in (tmp_path / "summary.csv").read_text("utf-8")
    with browser.new_context(viewport=PHONE) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url.partition(":")[0]))
        page.goto((tmp_path / "report.html").as_uri())
        assert [scheme for scheme in requests if scheme != "data"] == ["file"]
        expect(page.locator("h1")).to_have_text(study.title)
        expect(page.locator("#overview")).to_contain_text("<b>line")
        expect(page.locator("#overview")).to_contain_text("<i>no luck</i>")
        counts = f"pole: {row['failed']} failed, {row['infinite']} infinite"
        expect(page.locator("#values")).to_contain_text(counts)
        expect(page.locator("#small-set tbody tr").first).to_be_visible()
        assert page.locator("#ranks details tbody tr").count() == 228
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") > 5
        assert fits_the_screen(page)
        assert_accessible(page)
