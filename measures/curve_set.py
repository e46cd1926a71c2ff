"""A truth (or none), named estimates and a distribution of X: what every view works on."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from measures.curves.curve import Curve
from measures.curves.shape import Domain
from measures.curves.sketch import paragraphs, sketch
from measures.engine.evidence import Explanation, explain
from measures.engine.scoring import Measures, Scores, score
from measures.engine.setting import shared_domain
from measures.errors import CurveError
from measures.measure import Measure

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class CurveSet:
    """``notes`` are sentences about the whole set; ``descriptions`` say what each estimate is."""

    truth: Curve | None
    estimates: Mapping[str, Curve]
    distribution: Any = None
    title: str = ""
    notes: tuple[str, ...] = ()
    x_label: str = "x"
    y_label: str = "y"
    descriptions: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.estimates:
            raise CurveError("A curve set needs at least one estimate.")
        shared_domain(self._curves)

    @property
    def _curves(self) -> list[Curve]:
        return [*([] if self.truth is None else [self.truth]), *self.estimates.values()]

    @property
    def _truth(self) -> Curve:
        if self.truth is None:
            raise CurveError(
                "This curve set has no truth to score against. Give it one, or compare its "
                "estimates pairwise."
            )
        return self.truth

    @property
    def domain(self) -> Domain:
        """The range that all the curves share."""
        return shared_domain(self._curves)

    def score(self, measures: Measures = None) -> Scores:
        return score(self.estimates, self._truth, measures, self.distribution)

    def evaluate(self, measures: Measures = None) -> pd.DataFrame:
        return self.score(measures).table()

    def explain(self, measure: Measure | str) -> Explanation:
        return explain(self.estimates, self._truth, measure, self.distribution)

    def centered(self) -> CurveSet:
        """Each curve, the truth included, minus its mean under the distribution of X."""
        return self._aligned(
            Measure("expectation", "difference"), "mean under the distribution of X"
        )

    def anchored(self, x: float) -> CurveSet:
        """Each curve, the truth included, minus its value at x."""
        return self._aligned(Measure("point", "difference", at=x), f"value at x = {x:g}")

    def _aligned(self, level: Measure, words: str) -> CurveSet:
        curves = {str(number): curve for number, curve in enumerate(self._curves)}
        zero = Curve.from_formula("0", self.domain)
        levels = score(curves, zero, level, self.distribution).values[0].tolist()
        if not all(map(math.isfinite, levels)):
            raise CurveError(f"A curve has no finite {words}. Align the curves another way.")
        moved = [curve.shift(-by) for curve, by in zip(curves.values(), levels, strict=True)]
        return replace(
            self,
            truth=None if self.truth is None else moved.pop(0),
            estimates=dict(zip(self.estimates, moved, strict=True)),
            notes=(*self.notes, f"Aligned: each curve has had its {words} subtracted."),
        )

    def _repr_html_(self) -> str:
        cell = Markup('<div style="width:200px;margin:0 16px 8px 0"><b>{}</b> {}<br>{}</div>')
        names = list(self.estimates)[:_MOST_SHOWN]
        shown = [self.estimates[name].restrict(self.domain) for name in names]
        cells = (
            cell.format(name, self.descriptions.get(name, ""), sketch(curve, self.truth, shown))
            for name, curve in zip(names, shown, strict=True)
        )
        row = Markup('<div style="display:flex;flex-wrap:wrap">{}</div>').format(
            Markup().join(cells)
        )
        return str(paragraphs(repr(self).strip("<>")) + row + paragraphs(*self.notes))

    def __repr__(self) -> str:
        lo, hi = self.domain
        names = ", ".join(list(self.estimates)[:_MOST_SHOWN])
        names += ", …" * (len(self.estimates) > _MOST_SHOWN)
        truth = "no truth" if self.truth is None else "a truth"
        return f"<CurveSet {self.title!r}: {names} and {truth} on [{lo:g}, {hi:g}]>"
