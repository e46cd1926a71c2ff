"""The pieces that pages are built from; www/components.css styles them."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from htmltools import HTML, Tag, TagChild
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from shiny import ui

from measures import wording
from measures.aspects import Aggregation, Localization
from measures.errors import MeasuresError
from measures.measure import Measure

OVER_A_RANGE = [a for a in Aggregation if a.localization is Localization.RANGE]

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=StrictUndefined,
)


def subscripted(label: str) -> Markup:
    """One of the aspects' labels, with its capital X set as a subscript, which Unicode lacks."""
    return escape(label).replace("Fₓ", Markup("<i>F<sub>X</sub></i>"))


_templates.globals["wording"] = wording
_templates.filters["subscripted"] = subscripted


def template(name: str, /, **values: Any) -> HTML:
    """A file of templates/ filled in, with every value escaped."""
    return HTML(_templates.get_template(name).render(values))


def page_heading(title: str, lead: TagChild = None, *actions: TagChild) -> Tag:
    return ui.div(
        ui.div(ui.h1(title), ui.p(lead, class_="lead") if lead else None),
        ui.div(*actions, class_="cluster") if actions else None,
        class_="page-heading",
    )


def card(title: TagChild, *children: TagChild, **attributes: Any) -> Tag:
    return ui.tags.section(
        {"class": "sheet"}, ui.h2(title) if title else None, *children, **attributes
    )


def options_of(aspect: Iterable[Any]) -> dict[str, str]:
    """An aspect's options as the choices of an input."""
    return {str(option.value): option.label for option in aspect}


def chips(id: str, label: TagChild, choices: Mapping[str, Any], selected: str | None = None) -> Tag:
    """Shiny radio buttons, as a row of chips."""
    group = ui.input_radio_buttons(id, label, dict(choices), selected=selected, inline=True)
    return group.add_class("chips")


def button(id: str, label: TagChild, *, primary: bool = False, **attributes: Any) -> Tag:
    return ui.input_action_button(id, label, class_="primary" if primary else None, **attributes)


def notice(*children: TagChild, kind: Literal["info", "warning", "error"] = "info") -> Tag:
    return ui.div(*children, class_=f"notice {kind}", role="alert" if kind == "error" else "status")


def empty_state(title: str, *children: TagChild) -> Tag:
    return ui.div(ui.h2(title), *children, class_="empty-state")


def explanation_of(error: BaseException) -> str:
    """What a visitor may be told of an error. Anything unforeseen goes to the log alone."""
    if isinstance(error, MeasuresError):
        return str(error)
    logging.getLogger(__name__).error("Unforeseen error", exc_info=error)
    return "Something went wrong on the server. Your curves and settings are unchanged."


def measure_summary(measure: Measure) -> HTML:
    """A measure's title, formula, sentence and direction."""
    return template("measure.html", measure=measure, in_force=[])
