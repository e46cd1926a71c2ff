"""The Lessons page: a question, a pick, then the measures side by side."""

from dataclasses import replace

from htmltools import HTML, Tag
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from measures.aspects import Derivative
from measures.dashboard.board import cards, columns, comparison
from measures.dashboard.components import measure_summary, template
from measures.dashboard.visitor import Visitor, assign
from measures.lessons import lessons
from measures.plots.palette import colours
from measures.plots.scene import Scene

# What stands for the pick when the answer is shown without one.
NO_PICK = "none"


@module.ui
def page_ui() -> Tag:
    return ui.output_ui("view")


@module.server
def page_server(input: Inputs, output: Outputs, session: Session, visitor: Visitor) -> None:
    start, answered = _recall(visitor)
    place, picks = reactive.value(start), reactive.value(answered)

    @reactive.effect
    @reactive.event(input.go)
    def go() -> None:
        targets = {lesson.key: number for number, lesson in enumerate(lessons())}
        targets |= {"previous": max(place() - 1, 0), "next": min(place() + 1, len(lessons()) - 1)}
        assign(place, targets.get(str(input.go()), place()))

    @reactive.effect
    @reactive.event(input.pick)
    def pick() -> None:
        if place() not in picks() and _can_be_picked(place(), name := str(input.pick())):
            picks.set({**picks(), place(): name})

    @reactive.effect
    @reactive.event(input.again)
    def ask_again() -> None:
        picks.set({number: name for number, name in picks().items() if number != place()})

    @reactive.effect
    @reactive.event(input.explore)
    def explore() -> None:
        lesson = lessons()[place()]
        visitor.open_in_explore(
            example=lesson.example,
            distribution=lesson.distribution,
            measure=lesson.asks,
            pins=lesson.measures,
        )

    @reactive.effect
    def keep_in_link() -> None:
        visitor.remember("lesson", lessons()[place()].key)
        visitor.remember("lesson.pick", picks().get(place()))

    @render.ui
    def view() -> HTML:
        lesson, picked = lessons()[place()], picks().get(place())
        curves = lesson.curve_set
        if picked:
            stage = comparison(columns(curves, lesson.measures), asked=lesson.asks)
        else:
            # Students guess from the curves themselves; a derivative's plot would give it away.
            heights = replace(lesson.asks, derivative=Derivative.FUNCTION)
            stage = measure_summary(lesson.asks) + cards(Scene(curves, heights), reveal=False)
        return template(
            "lesson.html",
            lessons=lessons(),
            place=place(),
            picks=picks(),
            no_pick=NO_PICK,
            colours=colours(curves.estimates),
            stage=stage,
        )


def _can_be_picked(place: int, name: str) -> bool:
    return name == NO_PICK or name in lessons()[place].curve_set.estimates


def _recall(visitor: Visitor) -> tuple[int, dict[int, str]]:
    """The lesson that the opening link names, and its pick if it was answered."""
    keys = [lesson.key for lesson in lessons()]
    key, pick = visitor.recalled("lesson") or keys[0], visitor.recalled("lesson.pick")
    if key not in keys:
        visitor.tell("This link names a lesson that is not here, so the first one is shown.")
        return 0, {}
    place = keys.index(key)
    if pick and not _can_be_picked(place, pick):
        visitor.tell("This link’s pick is not one of the estimates, so the question is shown.")
        pick = None
    return place, {place: pick} if pick else {}
