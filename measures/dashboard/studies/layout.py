"""The page's layout, and that of a finished study."""

from htmltools import HTML, Tag
from shiny import module, ui

from measures.dashboard.components import button, card, notice, page_heading
from measures.dashboard.studies import form
from measures.dashboard.studies.run import Run
from measures.dashboard.study_worker import budget
from measures.dashboard.study_worker.shown import Shown

_LEAD = "Fit several methods to many simulated samples, and see which comes closest to the truth."
_DESIGNED = "input.source !== 'table'"


@module.ui
def page_ui() -> Tag:
    design = card(
        "Design",
        *form.fields(),
        ui.div(
            button("run", "Run the study", primary=True),
            ui.panel_conditional(_DESIGNED, ui.download_button("design_file", "Download TOML")),
            class_="cluster",
        ),
        ui.output_ui("problem"),
        ui.div(
            ui.panel_conditional(_DESIGNED, budget.DESIGN_STATEMENT),
            ui.panel_conditional(f"!({_DESIGNED})", budget.TABLE_STATEMENT),
            class_="muted budget",
        ),
    )
    outcome = ui.div(ui.output_ui("status"), ui.output_ui("results"), class_="outcome")
    return ui.div(
        page_heading("Studies", _LEAD),
        ui.div(design, outcome, class_="with-sidebar"),
        class_="page-body",
    )


def results_of(run: Run, shown: Shown) -> Tag:
    downloads = {"report": "Report", "summary": "Summary CSV", "archive": "Everything, as ZIP"}
    scenarios = {str(number): label for number, label in enumerate(shown.scenarios, 1)}
    terms = list(dict.fromkeys(term for names in shown.terms for term in names))
    return ui.div(
        card(
            shown.title,
            ui.p(shown.size, class_="muted"),
            notice(f"{run.stopped}. These are the repetitions finished by then.", kind="warning")
            if run.done < run.planned
            else None,
            HTML(shown.overview),
            *map(notice, shown.notes),
            ui.div(
                ui.span("Download", class_="eyebrow"),
                *(ui.download_button(key, label) for key, label in downloads.items()),
                ui.span("The report takes some seconds to draw.", class_="muted hint"),
                class_="cluster",
            ),
        ),
        card(
            "One repetition",
            ui.div(
                ui.input_select("scenario", "Scenario", scenarios),
                ui.div(ui.input_select("term", "Term", terms), hidden=len(terms) == 1 or None),
                ui.input_select("repetition_name", "Repetition", shown.repetition_names)
                if shown.repetition_names
                else ui.input_numeric("repetition", "Repetition", 1, min=1, max=shown.repetitions),
                button("open", "Open in Explore"),
                class_="picker",
            ),
            ui.output_ui("preview"),
        ),
        card(
            "Measure by measure",
            ui.input_select("measure", "Measure", {k: t.title for k, t in shown.measures.items()}),
            ui.output_ui("table"),
            ui.div(
                ui.span("For a paper", class_="eyebrow"),
                ui.download_button("figure", "Figure, as PDF"),
                ui.download_button("latex", "LaTeX table"),
                class_="cluster for-a-paper",
            ),
        ),
        class_="stack",
    )
