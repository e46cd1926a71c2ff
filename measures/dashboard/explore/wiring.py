"""The wiring between Explore's controls and buttons and the visitor's state."""

from shiny import Inputs, reactive, req, ui

from measures.dashboard.drawing import read_drawing
from measures.dashboard.explore import controls
from measures.dashboard.link import DISTRIBUTIONS, EXAMPLES, MOST_PINS, OWN, VIEWS
from measures.dashboard.visitor import Visitor, assign
from measures.errors import CurveError, MeasureError
from measures.examples import DOMAIN


def follow_controls(
    input: Inputs, visitor: Visitor, fault: reactive.Value[MeasureError | None]
) -> None:
    """The visitor's state leads at the start and after a jump; otherwise the controls do."""
    fields = [input[id] for id in (*controls.RADIOS, *controls.BOXES, *controls.NUMBERS)]

    @reactive.effect(priority=2)
    @reactive.event(*fields, ignore_none=False, ignore_init=True)
    def read_measure() -> None:
        try:
            assign(visitor.measure, controls.read_measure(input))
            fault.set(None)
        except MeasureError as error:
            fault.set(error)

    @reactive.effect(priority=2)
    @reactive.event(input.example, input.distribution, input.view, ignore_init=True)
    def read_curves() -> None:
        own = (OWN,) if visitor.own_set() is not None else ()
        example, distribution = input.example(), input.distribution()
        req(example in EXAMPLES + own, distribution in DISTRIBUTIONS + own, input.view() in VIEWS)
        if (example == OWN) != (visitor.example() == OWN):
            distribution = OWN if example == OWN else DISTRIBUTIONS[0]
            ui.update_radio_buttons("distribution", selected=distribution)
        assign(visitor.example, example)
        assign(visitor.distribution, distribution)
        assign(visitor.view, input.view())

    @reactive.effect(priority=2)
    def read_reference() -> None:
        req(str(input.reference()).isdecimal())
        assign(visitor.reference, int(input.reference()))

    @reactive.effect(priority=2)
    @reactive.event(visitor.jumps)
    def show_state() -> None:
        fault.set(None)
        controls.show_measure(visitor.measure())
        for id in ("example", "distribution", "view"):
            ui.update_radio_buttons(id, selected=getattr(visitor, id)())

    domain = reactive.value(DOMAIN, name="domain")

    @reactive.effect(priority=2)
    def follow_domain() -> None:
        own = visitor.own_set()
        assign(domain, own.domain if own and visitor.example() == OWN else DOMAIN)

    @reactive.effect
    @reactive.event(domain)
    def suggest_places() -> None:
        controls.suggest_places(domain(), visitor.measure())


def follow_buttons(
    input: Inputs, visitor: Visitor, start: reactive.Value[int], stroke: reactive.Value[int]
) -> None:
    @reactive.effect(priority=2)
    @reactive.event(input.pin)
    def pin() -> None:
        visitor.pins.set(tuple(dict.fromkeys((*visitor.pins(), visitor.measure())))[:MOST_PINS])

    @reactive.effect(priority=2)
    @reactive.event(input.unpin)
    def unpin() -> None:
        visitor.pins.set(tuple(pin for pin in visitor.pins() if str(pin) != input.unpin()))

    @reactive.effect(priority=2)
    @reactive.event(input.start)
    def turn_page() -> None:
        req(str(input.start()).isdecimal())
        start.set(int(input.start()))

    @reactive.effect(priority=2)
    @reactive.event(visitor.measure, visitor.given_set)
    def back_to_the_best() -> None:
        assign(start, 0)

    @reactive.effect(priority=2)
    @reactive.event(input.drawing)
    def draw() -> None:
        number, points = input.drawing()
        stroke.set(number)
        try:
            visitor.draw(read_drawing(points, visitor.given_set().domain) if points else ())
        except CurveError as error:
            visitor.tell(str(error))
