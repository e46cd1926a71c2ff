"""From a visitor's choices to all that the page shows of them, in one message."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from shiny import ui

from measures.aspects import Aggregation
from measures.curve_set import CurveSet
from measures.dashboard import board
from measures.dashboard.components import empty_state, explanation_of, template
from measures.dashboard.drawing import MOST_POINTS, Drawing, drawing_name, with_drawing
from measures.dashboard.explore.controls import check_within
from measures.dashboard.link import MOST_PINS
from measures.errors import DistributionError, MeasureError
from measures.measure import Measure
from measures.plots import traces
from measures.plots.palette import TRUTH, colours
from measures.plots.scene import MOST_PANELS, Scene
from measures.plots.shapes import Line, Shape

_STARTING_POINTS = 9
_MOST_STANDINGS = 8


@dataclass(frozen=True)
class Choices:
    """``fault`` is set while a field holds something that spells no measure."""

    given: CurveSet
    drawing: Drawing
    view: str
    measure: Measure
    pins: tuple[Measure, ...]
    start: int = 0
    fault: MeasureError | None = None

    @property
    def curve_set(self) -> CurveSet:
        return with_drawing(self.given, self.drawing)

    @property
    def measures(self) -> tuple[Measure, ...]:
        """The measures on show: side by side, the current one follows the pins if it has room."""
        if self.view != "compare":
            return (self.measure,)
        return tuple(dict.fromkeys((*self.pins, self.measure)))[:MOST_PINS]


def compose(choices: Choices) -> dict[str, Any]:
    """The message for www/explore.js."""
    message: dict[str, Any] = {
        "view": choices.view,
        "measure": str(choices.measure),
        "pins": len(choices.pins),
        "pinned": choices.measure in choices.pins,
        "full": len(choices.pins) >= MOST_PINS,
        "needsDistribution": any(
            m.needs_distribution or m.aggregation is Aggregation.PRECISION for m in choices.measures
        ),
    }
    try:
        return message | _results(choices)
    except Exception as error:
        text = explanation_of(error)
        field = getattr(error, "field", None)
        if isinstance(error, DistributionError):
            field = "distribution"
        html = empty_state("No ranks yet", ui.p(text))
        return message | {"heading": "", "html": str(html), "fault": {"field": field, "text": text}}


def _results(choices: Choices) -> dict[str, Any]:
    if choices.fault:
        raise MeasureError(str(choices.fault), choices.fault.field)
    curve_set, yours = choices.curve_set, drawing_name(choices.given)
    if choices.measure.needs_distribution and curve_set.distribution is None:
        raise DistributionError(
            "This measure needs the distribution of X, and these curves came without: choose one."
        )
    check_within(choices.measure, curve_set.domain)
    scene = Scene(curve_set, choices.measure, [yours])
    epsilon, count = scene.explanation.epsilon, len(curve_set.estimates)
    start = min(max(choices.start, 0), (count - 1) // MOST_PANELS * MOST_PANELS)
    pager = template("pager.html", count=count, start=start, page_size=MOST_PANELS)
    heading = template("measure.html", measure=choices.measure, in_force=scene.remarks.in_force())
    results: dict[str, Any] = {
        "heading": str(heading),
        "epsilon": f"{epsilon:.4g}" if epsilon else "",
    }
    if choices.view == "draw":
        return results | {"html": _standings(scene, yours), "editor": _editor(choices, scene)}
    if choices.view == "compare":
        columns = board.columns(curve_set, choices.measures, [yours])
        table = board.comparison(columns, start, pins=choices.pins)
        return results | {"heading": _advice(choices), "html": f"{pager}{table}"}
    return results | {"html": f"{pager}{board.cards(scene, start)}"}


def _advice(choices: Choices) -> str:
    if not choices.pins:
        text = "Pin this measure, then choose another: the two appear side by side."
    elif len(choices.measures) == 1:
        text = "Now choose another measure, and it appears beside this one."
    elif choices.measure not in choices.measures:
        text = f"{MOST_PINS} measures are pinned. Unpin one to see the measure you have chosen."
    else:
        return ""
    return str(ui.p(text, class_="advice"))


def _standings(scene: Scene, yours: str) -> str:
    ranked = enumerate(scene.by_rank())
    names = [name for place, name in ranked if place < _MOST_STANDINGS or name == yours]
    panel = scene.panels([yours])[0] if yours in names else None
    values = {"scene": scene, "names": names, "yours": yours, "panel": panel}
    return str(template("standings.html", **values, **board.TOOLS))


def _editor(choices: Choices, scene: Scene) -> dict[str, Any]:
    """The drawing's canvas. It shows the function, whichever derivative is measured."""
    given, yours, domain = choices.given, drawing_name(choices.given), choices.given.domain
    frame = traces.frames(scene.truth, given.estimates, domain, 0)[0]
    colour = colours([*given.estimates, yours])[yours]
    x = traces.grid(domain, scene.truth)
    curves = [Line(x, traces.heights(scene.truth, x, 0), TRUTH, 2)]
    marks: list[Shape] = []
    if choices.drawing:
        points = np.array(choices.drawing)
        curves.append(Line(x, scene.curve_set.estimates[yours](x), colour, 2.6))
        if not choices.measure.derivative:
            marks = scene.panels([yours], own_scales=False)[0].marks
    else:
        level = np.full(_STARTING_POINTS, (frame.y.low + frame.y.high) / 2)
        points = np.column_stack([np.linspace(*domain, _STARTING_POINTS), level])
        curves.append(Line(points[:, 0], level, colour, 1.5, dashed=True))
    return {
        "html": str(
            template("canvas.html", frame=frame, curves=curves, marks=marks, **board.TOOLS)
        ),
        "points": points.tolist(),
        "x": domain,
        "y": (frame.y.low, frame.y.high),
        "colour": colour,
        "mostPoints": MOST_POINTS,
        "drawn": bool(choices.drawing),
    }
