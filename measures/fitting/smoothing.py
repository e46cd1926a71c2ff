"""Smoothing parameters by restricted maximum likelihood (REML).

With the others held still, one singular value decomposition makes the criterion a sum of
simple terms in one smoothing parameter. It can then be searched over its whole range at once,
so a local minimum does not trap it. The parameters take turns until none moves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from measures.curves.polynomials import Floats
from measures.fitting.design import solve_triangle, triangle

# The search ends where a term is within this many degrees of freedom of its limit.
_EDF_MARGIN = 1e-6
_TO_INFINITY = 18
_MOST_TURNS = 100


def penalised(reduced: Floats, penalties: Sequence[Floats], log_smoothing: Floats) -> Floats:
    """The reduced problem with the penalties added."""
    if not penalties:
        return reduced
    rows = [np.exp(log / 2) * root for root, log in zip(penalties, log_smoothing, strict=True)]
    return triangle(np.vstack([*rows, reduced]))


def balanced(reduced: Floats, penalties: Sequence[Floats]) -> Floats:
    """Log smoothing parameters that make each penalty about as large as its term's data."""
    sizes = (reduced[1:] ** 2).sum(axis=0)
    return np.log([sizes[root.any(axis=0)].mean() / (root**2).sum() for root in penalties])


def without_remnants(whole: Floats, penalties: Sequence[Floats], logs: Floats) -> Floats | None:
    """The parameters with those at the search's upper end made as good as infinite, if any are.

    A curve that REML makes straight would otherwise keep faint wiggles, whose roots would count.
    """
    roots = (root[:, :-1] * np.exp(log / 2) for root, log in zip(penalties, logs, strict=True))
    left = [len(r) - (solve_triangle(whole[:-1, :-1], r.T, True) ** 2).sum() for r in roots]
    spent = np.array(left) < 100 * _EDF_MARGIN
    return logs + _TO_INFINITY * spent if spent.any() else None


@dataclass(frozen=True)
class Reml:
    """The criterion for one reduced problem.

    ``n`` is given if the variance is unknown. ``tilt`` is the gradient, in the coefficients, of
    the log determinant through the weights of a generalised model: with it, the fixed point
    maximises the Laplace approximation, as in mgcv's ``gam``.
    """

    reduced: Floats
    penalties: Sequence[Floats]
    n: int | None = None
    tilt: Floats | None = None

    def best(self, start: Floats | None = None, reach: float = np.inf) -> Floats:
        """The best log smoothing parameters, within ``reach`` of ``start`` if those are given."""
        centres = balanced(self.reduced, self.penalties)
        start = centres if start is None else start
        logs = start.copy()
        for _ in range(_MOST_TURNS):
            before = logs.copy()
            for index, centre in enumerate(centres):
                logs[index] = centre
                around = start[index] - centre
                logs[index] += self._best_offset(logs, index, around - reach, around + reach)
            if len(logs) < 2 or np.abs(logs - before).max() < 1e-4:
                break
        return logs

    def _best_offset(self, logs: Floats, index: int, lowest: float, highest: float) -> float:
        whole = penalised(self.reduced, self.penalties, logs)
        upper, root = whole[:-1, :-1], self.penalties[index][:, :-1] * np.exp(logs[index] / 2)
        axes, sines, _ = np.linalg.svd(solve_triangle(upper, root.T, True), full_matrices=False)
        share = np.clip(sines**2, 1e-24, 1)  # the penalty's share of the curvature on each axis
        # A share within rounding of 1 is a direction that the data say nothing about.
        informed = share < 1 - 1e-11
        if not informed.any():
            return 0.0
        axes, share = axes[:, informed], share[informed]
        turning = np.log1p(-share) - np.log(share)  # where each axis is shrunk by half
        effects = whole[:-1, -1] @ axes
        cost = effects**2 / (1 - share)  # the squares added by shrinking an axis to nothing
        floor = max(whole[-1, -1] ** 2 - share @ cost, 1e-14 * whole[-1, -1] ** 2, 1e-300)
        pull = np.zeros_like(cost)
        if self.tilt is not None:
            pull = solve_triangle(upper, self.tilt, True) @ axes * effects / (1 - share)
        df = self.n and self.n - len(upper) + sum(map(len, self.penalties))

        def criterion(offsets: Floats) -> Floats:
            odds = np.exp(turning - offsets[:, None])
            shrunk = 1 / (1 + odds)
            squares = floor + shrunk @ cost
            fit = df * np.log(squares) if df else squares
            return fit + np.log1p(odds).sum(axis=1) - shrunk @ pull

        margin = -np.log(_EDF_MARGIN)
        limits = turning.min() - margin, turning.max() + margin
        lower, higher = np.clip([lowest, highest], *limits)
        for count in (64, 24, 24):
            grid = lower + (higher - lower) * (np.arange(count) / (count - 1))
            values = criterion(grid)
            at = int(values.argmin())
            lower, higher = grid[max(at - 1, 0)], grid[min(at + 1, count - 1)]
        if 0 < at < count - 1:
            left, right = values[at - 1] - values[at], values[at + 1] - values[at]
            return grid[at] + (higher - lower) / 4 * (left - right) / (left + right)
        return grid[at]
