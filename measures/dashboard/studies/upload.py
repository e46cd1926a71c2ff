"""A study that was run elsewhere: its table of fitted curves, and how to score that."""

from pathlib import Path
from typing import Any

from htmltools import Tag, TagChild
from shiny import Inputs, Session, reactive, render, ui

from measures.dashboard.components import explanation_of, notice
from measures.dashboard.studies.run import job
from measures.dashboard.study_worker.shown import COLUMNS_HEADING, Contents, Upload
from measures.dashboard.uploads import uploaded_file
from measures.errors import FileError, StudyError
from measures.files.limits import MAX_BYTES, TOO_LARGE

_BLANK: Any = None
_ROLES = {
    "method": "Method",
    "repetition": "Repetition",
    "x": "x",
    "estimate": "Estimate",
    "se": "Standard error",
}


def fields() -> list[Tag]:
    label = f"CSV, text or xlsx, up to {MAX_BYTES // 10**6} MB"
    return [
        ui.div(
            ui.input_file("file", label, button_label="Choose a file", placeholder="or drop it"),
            data_limit=str(MAX_BYTES),
        ),
        ui.output_ui("contents"),
        ui.input_text(
            "table_truth", "Truth: a formula or a column", placeholder="such as sin(2*pi*x)"
        ),
        ui.input_text(
            "table_distribution",
            "Distribution of X, if known",
            placeholder="such as beta(2,2) or uniform",
        ),
        ui.tags.details(
            ui.tags.summary(COLUMNS_HEADING),
            ui.output_ui("columns"),
            ui.div(
                ui.input_numeric("table_lower", "Score from x", _BLANK),
                ui.input_numeric("table_upper", "To x", _BLANK),
                class_="pair",
            ),
            ui.input_checkbox("center", "Centre each curve under the distribution"),
        ),
    ]


class Uploads:
    """The visitor's latest file, what it holds, and the fields that say how to score it."""

    def __init__(self, input: Inputs, session: Session) -> None:
        self._input = input
        self._file: tuple[Path, str] | None = None
        self._trouble = reactive.value("", name="trouble")

        @reactive.extended_task
        async def reading(path: Path, name: str, sheet: str | None) -> Contents:
            return await job("contents", path, name, sheet)

        self._reading = reading

        def read(sheet: str | None) -> None:
            if self._file:
                reading.cancel()
                reading.invoke(*self._file, sheet)

        @reactive.effect
        @reactive.event(input.file)
        def receive() -> None:
            self._trouble.set("")
            try:
                earlier, self._file = self._file, uploaded_file(session, input.file())
            except FileError as error:
                self._trouble.set(str(error))
                return
            if earlier and earlier[0] != self._file[0]:
                earlier[0].unlink(missing_ok=True)
            read(None)

        @reactive.effect
        @reactive.event(input.too_large)
        def refuse() -> None:
            self._trouble.set(TOO_LARGE)

        @reactive.effect
        @reactive.event(input.sheet)
        def choose_sheet() -> None:
            found = self._contents()
            if found and input.sheet() in found.sheets and input.sheet() != found.sheet:
                read(input.sheet())

        @render.ui
        def contents() -> TagChild:
            failure = explanation_of(reading.error()) if reading.status() == "error" else ""
            if problem := self._trouble() or failure:
                return notice(problem, kind="error")
            if reading.status() == "initial":
                return None
            if (found := self._contents()) is None:
                return ui.p("Reading the table…", class_="muted", role="status")
            sheets = _choices("Choose one", found.sheets)
            return ui.div(
                found.sheets[1:]
                and ui.input_select("sheet", "Sheet", sheets, selected=found.sheet),
                ui.p(found.size, class_="muted", role="status"),
            )

        @render.ui
        def columns() -> TagChild:
            if not (found := self._contents()) or not found.columns:
                return None
            choices = _choices("By its name", found.columns)
            menus = [ui.input_select(f"{role}_column", _ROLES[role], choices) for role in _ROLES]
            return ui.div(*menus, class_="pair")

    def _contents(self) -> Contents | None:
        return self._reading.value() if self._reading.status() == "success" else None

    def stated(self, measures: list[str] | None) -> Upload:
        input, found = self._input, self._contents()
        if self._trouble() or self._file is None:
            raise StudyError("Choose a file first.")
        ends: Any = input.table_lower(), input.table_upper()
        if ends.count(None) == 1:
            raise StudyError("Give both ends of the range to score, or neither.")
        # A menu may still hold a column of the file before.
        menus = {role: input[f"{role}_column"] for role in _ROLES if found}
        named = {role: menu() for role, menu in menus.items() if menu.is_set()}
        return Upload(
            *self._file,
            sheet=found and found.sheet,
            columns={role: name for role, name in named.items() if found and name in found.columns},
            truth=str(input.table_truth()).strip() or None,
            distribution=str(input.table_distribution()).strip() or None,
            measures=measures,
            domain=None if None in ends else ends,
            center=bool(input.center()),
        )


def _choices(blank: str, names: tuple[str, ...]) -> dict[str, str]:
    return {"": blank} | {name: name for name in names}
