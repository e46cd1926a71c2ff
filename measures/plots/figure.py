"""The figure for a paper: each estimate against the truth, with its rank and value."""

import operator
import textwrap
from collections.abc import Sequence
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import plotnine as p9

from measures import wording
from measures.curve_set import CurveSet
from measures.errors import MeasuresError
from measures.measure import Measure
from measures.plots.geoms import layers
from measures.plots.palette import TRUTH
from measures.plots.scene import Panel, Scene, key
from measures.plots.shapes import Area, Dots, Line, Scale, Shape, tick_label
from measures.plots.theme import theme, to_bytes

FORMATS = ("png", "svg", "pdf")
MOST_MEASURES = 3
_CHARACTERS_PER_INCH = 15


def figure(curve_set: CurveSet, measures: Measure | str | Sequence[Measure | str]) -> Any:
    """A plotnine figure: a grid of panels for one measure, a column each for two or three.

    Of more than 12 estimates it shows the 12 that the first measure ranks best, and says so.
    """
    given = [measures] if isinstance(measures, Measure | str) else measures
    if not 1 <= len(given) <= MOST_MEASURES:
        raise MeasuresError(f"A figure shows 1 to {MOST_MEASURES} measures; got {len(given)}.")
    scenes = [Scene(curve_set, Measure.parse(m) if isinstance(m, str) else m) for m in given]
    names = scenes[0].names()
    across = min(3, len(names)) if len(scenes) == 1 else 1
    down = -(-len(names) // across)
    width = 7.2 / len(scenes)
    size = theme(7.2, 1.5 + down * (1.3 if len(scenes) > 1 else 5.4 / max(across, 1.6)), 8.5)
    return reduce(operator.or_, [_column(scene, names, across, width, size) for scene in scenes])


def figure_bytes(curve_set: CurveSet, measures: Any, file_format: str) -> bytes:
    """The `figure` as the contents of a PNG, SVG or PDF file."""
    if file_format not in FORMATS:
        raise MeasuresError(f"A figure is saved as .png, .svg or .pdf; got {file_format!r}.")
    return to_bytes(figure(curve_set, measures), file_format, dpi=300)


def save_figure(curve_set: CurveSet, measures: Any, path: str | PathLike[str]) -> None:
    """Write the `figure` to a file, in the format that its suffix names."""
    file = Path(path)
    file.write_bytes(figure_bytes(curve_set, measures, file.suffix.lower().removeprefix(".")))


def _column(scene: Scene, names: list[str], across: int, width: float, look: p9.theme) -> p9.ggplot:
    panels, curve_set, measure = scene.panels(names), scene.curve_set, scene.measure
    letters = round(width * _CHARACTERS_PER_INCH)
    corners = pd.DataFrame(
        {"panel": place, "x": [p.frame.x.low, p.frame.x.high][end], "y": y}
        for place, p in enumerate(panels)
        for end, y in enumerate((p.frame.y.low, p.frame.y.high))
    )
    placed = (
        (shape, panel.frame, place)
        for place, panel in enumerate(panels)
        for shape in (*panel.curves, *panel.marks)
    )
    headings = {str(place): _heading(p, letters // across) for place, p in enumerate(panels)}
    own_scales = any(panel.has_own_scale for panel in panels)
    settings = "; ".join(scene.in_force())
    return (
        p9.ggplot(corners, p9.aes("x"))
        + p9.geom_blank(p9.aes(y="y"))
        + layers(placed, pen=0.5)
        + p9.facet_wrap(
            "panel",
            ncol=across,
            scales="free_y" if own_scales else "fixed",
            labeller=lambda place: headings[place],
        )
        + p9.scale_x_continuous(expand=(0.01, 0), breaks=_breaks, labels=_labels)
        + p9.scale_y_continuous(expand=(0, 0), breaks=_breaks, labels=_labels)
        + p9.labs(
            title=_paragraph(wording.title(measure), round(0.72 * letters), lines=3 * (width < 7)),
            subtitle=_paragraph(
                f"{wording.direction(measure)} {settings}", letters, 2 * (width < 7)
            ),
            caption=_paragraph(_caption(scene, panels), round(1.1 * letters)),
            x=_shortened(curve_set.x_label, letters),
            y=_shortened(scene.y_title, 45),
        )
        + look
        + p9.theme(plot_caption=p9.element_text(ha="left", size=7), panel_spacing_x=0.03)
    )


def _breaks(limits: tuple[float, float]) -> list[float]:
    return list(Scale(*limits).ticks())


def _labels(breaks: Sequence[float]) -> list[str]:
    return [tick_label(value) for value in breaks]


def _heading(panel: Panel, letters: int) -> str:
    result = panel.result
    score = wording.format_value(result.value)
    if not pd.isna(result.rank):
        score = f"rank {wording.format_rank(result.rank)} ({score})"
    return f"{_shortened(panel.name, max(10, letters - len(score) - 4))}: {score}"


def _caption(scene: Scene, panels: list[Panel]) -> str:
    entries = [f"{_looks(shape, panels[0])}: {_lower(shape.meaning)}." for shape in key(panels)]
    if (count := len(scene.curve_set.estimates)) > len(panels):
        entries.append(f"{len(panels)} of {count} estimates are shown; ranks are among all.")
    return " ".join(entries)


def _looks(shape: Shape, panel: Panel) -> str:
    tone = {panel.colour: "coloured", TRUTH: "black"}.get(shape.colour, "grey")
    match shape:
        case Area():
            words = (
                "strip at the foot"
                if "weight" in shape.meaning
                else f"{tone} area".replace("black", "grey")
            )
        case Line():
            words = "dashed line" if shape.dashed else f"{'thick ' * (shape.width > 3)}{tone} line"
        case Dots():
            words = f"{tone} dot"
    return words.capitalize()


def _lower(text: str) -> str:
    return text[0].lower() + text[1:]


def _shortened(text: str, letters: int) -> str:
    text = "".join(c if c.isprintable() else " " for c in text)
    if len(text) <= letters:
        return text
    # Long names mostly differ at their ends.
    return f"{text[: letters // 2]}…{text[-(letters // 2 - 1) :]}"


def _paragraph(text: str, letters: int, lines: int = 0) -> str:
    """Wrapped text, padded to so many lines, so that neighbouring columns stay level."""
    wrapped = textwrap.wrap(text, letters)
    return "\n".join(wrapped + [" "] * (lines - len(wrapped)))
