"""Measures between estimates when there is no truth (Ullmann et al. 2025, section 2.6)."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from measures import wording
from measures.aspects import Aggregation
from measures.curve_set import CurveSet
from measures.curves.curve import Curve
from measures.curves.polynomials import Floats
from measures.engine.evidence import explain
from measures.engine.scoring import score
from measures.errors import CurveError
from measures.measure import Measure

Replicates = Mapping[str, Sequence[Curve]]
Cell = tuple[float, str]

# Swapping the two curves changes more than the sign of these, if the loss is signed.
_DIRECTED = (Aggregation.QUANTILE, Aggregation.MAXIMUM, Aggregation.MINIMUM)
_SE_POINTS = 401
_NEEDS_REPLICATES = (
    "The precision of a difference between fits needs a paired bootstrap of their observations."
)


@dataclass(frozen=True, eq=False)
class Pairwise:
    """A symmetric matrix of ``values``, with ``notes`` that explain any that are not finite.

    ``epsilon`` is the one threshold of the whole matrix, and ``domain`` the range compared.
    """

    measure: Measure
    values: pd.DataFrame
    notes: pd.DataFrame
    epsilon: float | None
    domain: tuple[float, float]

    def table(self) -> pd.DataFrame:
        """A row for each pair: first, second, value, note."""
        rows = [
            (*pair, self.values.at[pair], self.notes.at[pair])
            for pair in combinations(self.values.index, 2)
        ]
        return pd.DataFrame(rows, columns=["first", "second", "value", "note"])

    def _remarks(self) -> list[str]:
        heading = "{}, for x from {:g} to {:g}".format(wording.title(self.measure), *self.domain)
        return [heading, *dict.fromkeys(filter(None, self.table()["note"]))]

    def __repr__(self) -> str:
        heading, *notes = self._remarks()
        return "\n".join([heading, self.values.map(wording.format_value).to_string(), *notes])

    def _repr_html_(self) -> str:
        heading, *notes = (f"<p>{escape(text)}</p>" for text in self._remarks())
        return "".join([heading, self.values.map(wording.format_value).to_html(), *notes])


def compare_pairs(
    estimates: Mapping[str, Curve] | CurveSet,
    measure: Measure | str,
    distribution: Any = None,
    replicates: Replicates | None = None,
) -> Pairwise:
    """The measure between every two estimates, on the range that all of them share.

    A signed value is reported by its size, the larger of the two directions if they differ. The
    default epsilon is the median of those that the estimates would give as the truth.

    Parameters
    ----------
    estimates
        Curves by name, or a curve set, which also supplies the distribution of X.
    replicates
        Each estimate refitted to the same resamples, as from `paired_bootstrap`. Precision
        weights need them: fits to the same data are correlated, so their variances do not add.

    Examples
    --------
    >>> curves = {text: Curve.from_formula(text, (0, 1)) for text in ("x", "x^2")}
    >>> compare_pairs(curves, "minimum:difference:0").values.round(9)
            x   x^2
    x    0.00  0.25
    x^2  0.25  0.00
    """
    measure = Measure.parse(measure) if isinstance(measure, str) else measure
    if isinstance(estimates, CurveSet):
        distribution = estimates.distribution if distribution is None else distribution
        estimates = estimates.estimates
    if len(estimates) < 2:
        raise CurveError(f"A comparison needs at least two estimates; got {len(estimates)}.")
    domain = CurveSet(None, estimates).domain
    curves = {name: curve.restrict(domain) for name, curve in estimates.items()}
    measure = _with_one_epsilon(measure, curves)
    if measure.aggregation is Aggregation.PRECISION:
        cells = _precision_cells(curves, measure, distribution, replicates)
    else:
        cells = _cells(curves, measure, distribution)

    names = list(curves)
    values, notes = (
        pd.DataFrame([[_larger(cells, a, b)[part] for b in names] for a in names], names, names)
        for part in (0, 1)
    )
    return Pairwise(measure, values.abs(), notes, measure.epsilon, domain)


def _with_one_epsilon(measure: Measure, curves: Mapping[str, Curve]) -> Measure:
    if not measure.loss.is_threshold or measure.epsilon is not None:
        return measure
    # The default depends on the axis and the derivative alone, so no distribution is needed.
    kind = measure.aggregation if measure.aggregation.axis == "x" else Aggregation.MAXIMUM
    probe = Measure(kind, measure.loss, measure.derivative)
    own = [explain({name: curve}, curve, probe).epsilon for name, curve in curves.items()]
    usable = [epsilon for epsilon in own if epsilon and np.isfinite(epsilon)]
    return replace(measure, epsilon=float(np.median(usable))) if usable else measure


def _cells(
    curves: Mapping[str, Curve], measure: Measure, distribution: Any
) -> dict[tuple[str, str], Cell]:
    both_ways = measure.loss.signed and measure.aggregation in _DIRECTED
    cells: dict[tuple[str, str], Cell] = {}
    rest = dict(curves)
    for name, curve in curves.items():
        cells |= _against(curves if both_ways else rest, name, curve, measure, distribution)
        del rest[name]
    return cells


def _against(
    others: Mapping[str, Curve], name: str, curve: Curve, measure: Measure, distribution: Any
) -> dict[tuple[str, str], Cell]:
    scores = score(others, curve, [measure], distribution)
    cells = zip(others, scores.values[0], scores.notes[0], strict=True)
    return {
        (other, name): (float(value), _named(note, other, name)) for other, value, note in cells
    }


def _named(note: str, estimate: str, truth: str) -> str:
    """The engine's note, with the curves' names in place of their roles."""
    return re.sub(
        "the (estimate|truth)", lambda role: truth if role[1] == "truth" else estimate, note
    )


def _larger(cells: Mapping[tuple[str, str], Cell], first: str, second: str) -> Cell:
    directions = [cells[pair] for pair in ((first, second), (second, first)) if pair in cells]
    return max(
        directions, key=lambda cell: (np.isnan(cell[0]), np.nan_to_num(abs(cell[0])), cell[1])
    )


def _precision_cells(
    curves: Mapping[str, Curve], measure: Measure, distribution: Any, replicates: Replicates | None
) -> dict[tuple[str, str], Cell]:
    at_zero = float(measure.loss.is_threshold)
    itself = (at_zero, "") if measure.normalize or not at_zero else (np.inf, "No error at all.")
    cells = {(name, name): itself for name in curves}
    if replicates is None:
        return cells | dict.fromkeys(combinations(curves, 2), (np.nan, _NEEDS_REPLICATES))
    counts = {len(replicates.get(name, ())) for name in curves}
    if len(counts) > 1 or min(counts) < 2:
        raise CurveError("Give every estimate the same number of replicates, two or more.")

    # The grid spans the scope alone, so that a pole outside it does no harm.
    name, curve = next(iter(curves.items()))
    probe = Measure(Aggregation.MAXIMUM, scope=measure.scope)
    grid = np.linspace(*explain({name: curve}, curve, probe, distribution).scope, _SE_POINTS)
    draws = {
        name: np.array([refit(grid, measure.derivative) for refit in replicates[name]])
        for name in curves
    }
    for first, second in combinations(curves, 2):
        if not np.isfinite([draws[first], draws[second]]).all():
            cells[first, second] = (np.nan, "Some refits are not finite on the scope; narrow it.")
            continue
        se = _se_of_difference(draws[first], draws[second], grid, curve.domain)
        weighted = {first: curves[first].with_se(se, se, se)}
        cells |= _against(weighted, second, curves[second], measure, distribution)
    return cells


def _se_of_difference(first: Floats, second: Floats, grid: Floats, domain: Any) -> Any:
    se = np.std(first - second, axis=0, ddof=1)
    # Methods that agree but for rounding have no error in their difference.
    se[se < 1e-11 * np.abs(first).max()] = 0
    x = np.union1d(grid, domain)
    return PchipInterpolator(x, np.interp(x, grid, se))
