"""The page's layout and its fixed controls."""

from htmltools import Tag, TagAttrs
from shiny import module, ui

from measures.aspects import Aggregation, Derivative, Loss
from measures.dashboard.components import button, card, chips, options_of, page_heading
from measures.dashboard.your_data.state import Kind
from measures.files.limits import MAX_BYTES

_PASTE_EXAMPLE = "x\ttruth\tspline\n0\t0\t0.08\n0.1\t0.59\t0.61\n0.2\t0.95\t0.92\n…"


def truths(kind: Kind) -> dict[str, str]:
    own = {} if kind == "observations" else {"file": "In the file, if any"}
    return own | {"formula": "Formula", "none": "None"}


def distributions(kind: Kind) -> dict[str, str]:
    offered = {
        "none": "As saved" if kind == "saved" else "Not given",
        "uniform": "Uniform over the range",
        "observed": "The x in the file",
        "family": "A named family…",
        "sample": "Observed values…",
    }
    # Observations always have their x, and a saved set has none but its own.
    needless = {"observations": "none", "saved": "observed"}.get(kind)
    return {key: label for key, label in offered.items() if key != needless}


@module.ui
def page_ui() -> Tag:
    return ui.div(
        page_heading("Your data", "Rank curves from R, Stata, SAS or Python, or fit observations."),
        _source(),
        ui.output_ui("failure"),
        ui.output_ui("welcome"),
        ui.div(
            ui.div(_columns(), _models(), _comparison(), class_="stack data-choices"),
            ui.div(_result(), _pairs(), class_="stack data-views"),
            class_="workbench",
        ),
        class_="page-body stack",
    )


def _source() -> Tag:
    label = f"CSV, text, xlsx or a saved curve set, up to {MAX_BYTES // 10**6} MB"
    paste: TagAttrs = {"aria-expanded": "false", "aria-controls": "data-paste"}
    return card(
        None,
        ui.div(
            ui.input_file(
                "file", label, button_label="Choose a file", placeholder="or drop it here"
            ),
            ui.tags.button(
                "Paste a table", paste, type="button", class_="btn", id="data-open-paste"
            ),
            button("example", "Try the NHANES example"),
            class_="source",
            data_limit=str(MAX_BYTES),
        ),
        ui.div(
            ui.tags.label(
                "Cells copied from a spreadsheet, or any text table",
                class_="eyebrow",
                for_="data-pasted",
            ),
            # A plain field with no Shiny binding: its text is sent as a file, on request.
            ui.tags.textarea(
                id="data-pasted",
                rows=6,
                placeholder=_PASTE_EXAMPLE,
                class_="form-control",
                data_shiny_no_bind_input="",
            ),
            ui.tags.button("Read this table", type="button", class_="btn primary", id="data-read"),
            id="data-paste",
            hidden=True,
        ),
        ui.div(
            ui.tags.progress(max=1, aria_label="Progress"),
            ui.span(role="status"),
            class_="working",
            hidden=True,
        ),
    )


def _columns() -> Tag:
    kinds = {"curves": "Curves", "observations": "Observations to fit"}
    return card(
        "Columns",
        chips("kind", "The table holds", kinds),
        ui.output_ui("columns"),
        data_for="curves observations",
    )


def _models() -> Tag:
    families = {"gaussian": "Continuous", "binomial": "Binary", "poisson": "Counts"}
    return card(
        "Models",
        chips("family", "Outcome", families),
        ui.input_checkbox_group("methods", "Methods", [], inline=True).add_class("chips"),
        ui.input_text(
            "more_methods",
            "More methods, with options",
            placeholder="natural(df=6); rcs(knots=4)",
            update_on="blur",
        ),
        data_for="observations",
    )


def _comparison() -> Tag:
    def text(id: str, label: str, placeholder: str) -> Tag:
        return ui.input_text(id, label, placeholder=placeholder, update_on="blur")

    alignments = {
        "auto": "Only if the export needs it",
        "none": "Never",
        "center": "Centre each under X",
        "reference": "Zero at a reference x…",
    }
    return card(
        "Comparison",
        chips("truth", "Truth", truths("curves")),
        ui.panel_conditional(
            "input.truth == 'formula'", text("formula", "Formula in x", "sin(2*pi*x)")
        ),
        ui.input_select("distribution", "Distribution of X", distributions("curves")),
        ui.panel_conditional(
            "input.distribution == 'family'",
            text("family_of_x", "Family", "beta(2,2) or normal(50, 12)"),
        ),
        ui.panel_conditional(
            "input.distribution == 'sample'",
            ui.input_text_area("sample", "Values of X, one to a line", rows=4, update_on="blur"),
        ),
        ui.div(
            chips("scale", "Scale", {"identity": "Original", "log": "Log", "logit": "Logit"}),
            ui.panel_conditional(
                "input.scale != 'identity'",
                ui.input_checkbox("truth_on_scale", "The truth is already on this scale"),
            ),
            data_for="curves",
        ),
        ui.input_select("align", "Align the curves", alignments),
        ui.panel_conditional(
            "input.align == 'reference'",
            ui.input_numeric("reference", "Reference x", 0, update_on="blur"),
        ),
    )


def _result() -> Tag:
    actions = ui.div(
        button("explore", "Rank in Explore", primary=True),
        button("map", "See the Map"),
        ui.download_button("save", "Save curve set"),
        class_="cluster",
        id="data-actions",
    )
    heading = ui.tags.header(ui.output_ui("heading"), actions)
    return card(None, heading, ui.output_ui("result"), id="data-outcome")


def _pairs() -> Tag:
    def select(
        id: str, label: str, aspect: type[Aggregation | Loss | Derivative], first: str
    ) -> Tag:
        return ui.input_select(id, label, options_of(aspect), selected=first)

    return card(
        "How far the estimates are from each other",
        ui.div(
            select("pair_aggregation", "Aggregation", Aggregation, "integral"),
            select("pair_loss", "Loss", Loss, "absolute"),
            select("pair_derivative", "Compare", Derivative, "0"),
            class_="pair-controls",
        ),
        ui.output_ui("matrix"),
        id="data-pairs",
    )
