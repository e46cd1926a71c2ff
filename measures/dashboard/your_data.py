"""The Your data page."""

from htmltools import Tag
from shiny import Inputs, Outputs, Session, module, ui

from measures.dashboard.components import page_heading
from measures.dashboard.visitor import Visitor


@module.ui
def page_ui() -> Tag:
    return ui.div(page_heading("Your data"), class_="page-body")


@module.server
def page_server(input: Inputs, output: Outputs, session: Session, visitor: Visitor) -> None:
    """Runs once, when the visitor first opens the page."""
