"""Explore's layout, and the outputs that fill it."""

import asyncio
from collections import defaultdict
from functools import cache
from typing import Any

from htmltools import HTML, Tag
from shiny import Inputs, Outputs, Session, module, reactive, render, ui
from shiny.render.renderer import Renderer
from shiny.types import SilentException

from measures.dashboard.components import chips, template
from measures.dashboard.explore import controls, wiring
from measures.dashboard.explore.share import share_server, share_ui
from measures.dashboard.explore.view import Choices, compose
from measures.dashboard.link import OWN, VIEWS
from measures.dashboard.visitor import Visitor
from measures.engine.families import describe_distribution
from measures.errors import MeasureError


class render_message(Renderer[dict[str, Any]]):
    """Hands a message as it is to the output binding in www/explore.js."""

    async def transform(self, value: dict[str, Any]) -> dict[str, Any]:
        return value


@module.ui
def page_ui() -> Tag:
    return ui.div(
        ui.h1("Explore the measures", class_="visually-hidden"),
        controls.controls_ui(),
        ui.div(
            ui.div(
                chips("view", "View", VIEWS).add_class("views"),
                template("explore_actions.html"),
                class_="toolbar",
            ),
            template("explore_stage.html", id=module.resolve_id("stage")),
            ui.output_ui("about"),
            class_="results",
        ),
        share_ui(),
        class_="explore",
    )


@module.server
def page_server(input: Inputs, output: Outputs, session: Session, visitor: Visitor) -> None:
    fault: reactive.Value[MeasureError | None] = reactive.value(None, name="fault")
    start = reactive.value(0, name="start")
    # The number of the last stroke received; the editor sends no other until it is answered.
    stroke = reactive.value(0, name="stroke")
    wiring.follow_controls(input, visitor, fault)
    wiring.follow_buttons(input, visitor, start, stroke)

    @reactive.calc
    def choices() -> Choices:
        return Choices(
            visitor.given_set(),
            visitor.drawing(),
            visitor.view(),
            visitor.measure(),
            visitor.pins(),
            start(),
            fault(),
        )

    @reactive.calc
    def circumstances() -> dict[str, Any]:
        own = visitor.own_set()
        if own is None or own.distribution is None:
            given = "Not given"
        else:
            given = "As given: " + (describe_distribution(own.distribution) or "observed x")
        return {
            "hasOwn": own is not None,
            "isOwn": visitor.example() == OWN,
            "given": given,
            "stroke": stroke(),
        }

    background = cache(_Background)

    # The examples take milliseconds; a visitor's own curves may be of any size.
    @reactive.effect(priority=1)
    def compose_own_curves() -> None:
        if visitor.example() == OWN and visitor.page() == "explore":
            background().ask(choices(), circumstances())

    @render_message
    def stage() -> dict[str, Any]:
        if visitor.example() == OWN:
            return background().task.result()
        return compose(choices()) | circumstances()

    @render.ui
    def reference_choice() -> Tag:
        own = visitor.own_set()
        if visitor.example() != OWN or own is None or own.truth or len(own.estimates) < 2:
            raise SilentException
        with reactive.isolate():
            selected = str(visitor.reference())
        names = {str(place): name for place, name in enumerate(own.estimates)}
        return ui.input_select("reference", "Reference", names, selected=selected).add_class(
            "inline"
        )

    @render.ui
    def about() -> HTML:
        curves, curve_notes = visitor.given_set(), defaultdict(list)
        for name, curve in [("Truth", curves.truth), *curves.estimates.items()]:
            for note in curve.notes if curve else ():
                curve_notes[note].append(name)
        return template("about_curves.html", curves=curves, curve_notes=curve_notes)

    share_server(visitor, choices)


class _Background:
    """Composes in a thread. Of the clicks made meanwhile, only the last is worked out."""

    def __init__(self) -> None:
        self.task = reactive.ExtendedTask(self._compose)
        self._latest: tuple[Any, Any] = (None, None)

    async def _compose(self, choices: Choices, circumstances: dict[str, Any]) -> dict[str, Any]:
        return await asyncio.to_thread(compose, choices) | circumstances

    def ask(self, choices: Choices, circumstances: dict[str, Any]) -> None:
        if self.task.status() != "running" and self._latest != (choices, circumstances):
            self._latest = choices, circumstances
            self.task.invoke(choices, circumstances)
