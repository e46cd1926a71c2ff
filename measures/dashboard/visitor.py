"""One visitor's state, which the pages share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shiny import reactive, ui

from measures.curve_set import CurveSet
from measures.dashboard.drawing import Drawing, with_drawing
from measures.dashboard.link import DISTRIBUTIONS, MOST_PINS, OWN, Link
from measures.engine.families import parse_distribution
from measures.examples import example
from measures.measure import Measure


def stretched(distribution: str, domain: tuple[float, float]) -> Any:
    """One of the offered distributions, moved from [0, 1] to another range."""
    unit = parse_distribution(distribution)
    return unit.dist(*unit.args[:2], loc=domain[0], scale=domain[1] - domain[0])


def assign(value: reactive.Value[Any], new: Any) -> None:
    """Set a reactive value, and wake its readers only if it differs from the old one."""
    with reactive.isolate():
        if value() != new:
            value.set(new)


class Visitor:
    """Everything here is reactive: read it by calling it."""

    def __init__(self, link: Link) -> None:
        # Shiny searches the call stack to name an unnamed value, which would slow every arrival.
        self.page = reactive.value(link.page, name="page")
        self.example = reactive.value(link.example, name="example")
        self.distribution = reactive.value(link.distribution, name="distribution")
        self.view = reactive.value(link.view, name="view")
        self.measure = reactive.value(link.measure, name="measure")
        self.pins = reactive.value(link.pins, name="pins")
        self.own_set: reactive.Value[CurveSet | None] = reactive.value(None, name="own_set")
        self.reference = reactive.value(0, name="reference")
        # These count the server's own changes of page and of settings, which the browser follows.
        self.redirects = reactive.value(0, name="redirects")
        self.jumps = reactive.value(0, name="jumps")
        self._drawings = reactive.value({link.example: link.drawing}, name="drawings")
        self._slots = reactive.value(dict(link.slots), name="slots")
        self._link = link

        self.given_set = reactive.calc(self._given_set)
        self.curve_set = reactive.calc(self._curve_set)

    def _given_set(self) -> CurveSet:
        """The chosen curves without the drawing; an estimate stands in for a missing truth."""
        own, distribution = self.own_set(), self.distribution()
        if self.example() != OWN or own is None:
            offered = distribution if distribution in DISTRIBUTIONS else DISTRIBUTIONS[0]
            return example(int(self.example()), offered)
        if distribution != OWN:
            own = replace(own, distribution=stretched(distribution, own.domain))
        if own.truth is not None or len(own.estimates) == 1:
            return own
        others = dict(own.estimates)
        name = list(others)[self.reference() % len(others)]
        note = f"There is no truth: {name} stands in for it, so values measure agreement with it."
        return replace(own, truth=others.pop(name), estimates=others, notes=(note, *own.notes))

    def _curve_set(self) -> CurveSet:
        """The curves that Explore ranks, drawing included."""
        return with_drawing(self.given_set(), self.drawing())

    def drawing(self) -> Drawing:
        return self._drawings().get(self.example(), ())

    def draw(self, drawing: Drawing) -> None:
        with reactive.isolate():
            assign(self._drawings, {**self._drawings(), self.example(): drawing})

    def use(self, curve_set: CurveSet) -> None:
        """Make these the current curves, without leaving the page."""
        with reactive.isolate():
            self.own_set.set(curve_set)
            self.example.set(OWN)
            self.distribution.set(OWN)
            self.reference.set(0)
            self.draw(())
        self._jump()

    def choose_example(self, number: int | str, distribution: str = DISTRIBUTIONS[0]) -> None:
        """Make an example the current curves, without leaving the page."""
        assign(self.example, str(number))
        assign(self.distribution, distribution)
        self._jump()

    def go_to(self, page: str) -> None:
        with reactive.isolate():
            self.page.set(page)
            self.redirects.set(self.redirects() + 1)

    def open_in_explore(
        self,
        curve_set: CurveSet | None = None,
        *,
        example: int | None = None,
        distribution: str = DISTRIBUTIONS[0],
        measure: Measure | None = None,
        pins: Sequence[Measure] = (),
    ) -> None:
        """Show Explore, with whatever is given changed. Pins open side by side."""
        if curve_set is not None:
            self.use(curve_set)
        elif example is not None:
            self.choose_example(example, distribution)
        if pins:
            self.pins.set(tuple(pins[:MOST_PINS]))
        if measure or pins:
            self.measure.set(measure or pins[0])
        self.view.set("compare" if pins else "panels")
        self.go_to("explore")
        self._jump()

    def _jump(self) -> None:
        with reactive.isolate():
            self.jumps.set(self.jumps() + 1)

    def remember(self, key: str, text: str | None) -> None:
        """Keep a page's state in the URL; None takes it out."""
        with reactive.isolate():
            assign(self._slots, {**self._slots(), key: text or ""})

    def recalled(self, key: str) -> str | None:
        """What the opening link held under this key. It is a stranger's text: check it."""
        return self._link.slots.get(key) or None

    def link(self) -> Link:
        return Link(
            self.page(),
            self.example(),
            self.distribution(),
            self.view(),
            self.measure(),
            self.pins(),
            self.drawing(),
            self._slots(),
        )

    def tell(self, message: str) -> None:
        """Show a message, as plain text, until it is dismissed."""
        ui.notification_show(ui.div(message, role="alert"), duration=None, id="message")
