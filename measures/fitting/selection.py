"""Choosing among a term's columns, as fractional polynomials do, within the whole model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from measures.curves.polynomials import Floats
from measures.fitting.basis import Basis
from measures.fitting.design import Design, triangle
from measures.fitting.families import GAUSSIAN, Family
from measures.fitting.smoothing import penalised
from measures.fitting.solver import (
    NoMaximumError,
    UnidentifiedError,
    dependent_columns,
    reweighted,
    solve,
    working_problem,
)

_MOST_CYCLES = 5
# With this many observations the quadratic approximation of the deviance is close, and
# candidates that it puts this far behind the best are not fitted.
_SCREENING_FROM, _SCREENING_MARGIN = 10_000, 50


def selected(design: Design, y: Floats, family: Family) -> Design:
    """The design after each selecting term has chosen, in turn, until no choice changes."""
    choosers = [
        (index, basis, basis.select, basis.narrow)
        for index, basis in enumerate(design.bases)
        if basis.select and basis.narrow
    ]
    if not choosers:
        return design
    bases = list(design.bases)
    chosen: dict[int, Sequence[int]] = {}
    for index, _, select, narrow in choosers:
        bases[index] = narrow(select(lambda candidates: (0, 0.0)))  # its plainest candidate
    for _cycle in range(_MOST_CYCLES):
        before = dict(chosen)
        for index, wide, select, narrow in choosers:
            contest = _Contest(replace(design, bases=list(bases)), index, wide, y, family)
            chosen[index] = select(contest.best_of)
            bases[index] = narrow(chosen[index])
        if chosen == before or (len(choosers) == 1 and not design.penalties):
            break
    return replace(design, bases=bases)


class _Contest:
    """Compares sets of one term's columns. The other terms keep their bases and smoothness."""

    def __init__(self, current: Design, index: int, wide: Basis, y: Floats, family: Family) -> None:
        self.current, self.index, self.wide, self.y, self.family = current, index, wide, y, family
        self.logs = solve(current, y, family).log_smoothing if current.penalties else np.zeros(0)
        self.design = self._with(wide)
        self.fitted: dict[tuple[int, ...], tuple[float, Floats | None]] = {}

    def best_of(self, candidates: Sequence[Sequence[int]]) -> tuple[int, float]:
        if self.family is GAUSSIAN:
            squares = self._squares(self._gaussian, candidates)
            # Fits that differ only by rounding count as equal.
            floor = 1e-20 * np.sum(self._gaussian[:, -1] ** 2) + 1e-300
            deviances = self.design.n * np.log(np.maximum(squares, floor))
        elif self.design.n < _SCREENING_FROM or len(candidates) == 1:
            deviances = np.array([self._fit(columns)[0] for columns in candidates])
        else:
            deviances = self._screened(candidates)
        best = int(np.argmax(deviances <= deviances.min() + 1e-7))
        return best, float(deviances[best])

    def _with(self, basis: Basis) -> Design:
        bases = list(self.current.bases)
        bases[self.index] = basis
        return replace(self.current, bases=bases)

    @cached_property
    def _gaussian(self) -> Floats:
        return penalised(self.design.reduce(self.y), self.design.penalties, self.logs)

    def _squares(self, whole: Floats, candidates: Sequence[Sequence[int]]) -> Floats:
        place = self.design.places[self.index]
        others = [*range(place.start), *range(place.stop, self.design.size)]
        fits = [
            triangle(whole[:, [*others, *(place.start + c for c in columns), -1]])
            for columns in candidates
        ]
        return np.array([np.inf if dependent_columns(f).any() else f[-1, -1] ** 2 for f in fits])

    def _narrowed(self, columns: Sequence[int]) -> Design:
        assert self.wide.narrow
        return self._with(self.wide.narrow(columns))

    def _fit(self, columns: Sequence[int]) -> tuple[float, Floats | None]:
        if (key := tuple(columns)) not in self.fitted:
            design = self._narrowed(columns)
            try:
                fit = reweighted(design, self.y, self.family, self.logs, unbounded_ok=True)
                self.fitted[key] = fit.deviance, fit.coefficients
            except (UnidentifiedError, NoMaximumError):
                self.fitted[key] = np.inf, None
        return self.fitted[key]

    def _screened(self, candidates: Sequence[Sequence[int]]) -> Floats:
        """Deviances of the best candidates; infinity for those that clearly cannot win."""
        deviances = np.full(len(candidates), np.inf)
        eta = np.full(self.design.n, self.family.link(self.y.mean()))
        tried: set[int] = set()
        while True:
            problem = working_problem(self.design, self.y, self.family, eta)
            whole = penalised(problem, self.design.penalties, self.logs)
            guesses = self._squares(whole, candidates)
            if (favourite := int(guesses.argmin())) in tried:
                break
            tried.add(favourite)
            deviances[favourite] = self._fit(candidates[favourite])[0]
            leader = candidates[int(deviances.argmin())]
            if (coefficients := self._fit(leader)[1]) is not None:
                eta = self._narrowed(leader).times(coefficients)
        for index in np.flatnonzero(guesses < guesses.min() + _SCREENING_MARGIN).tolist():
            deviances[index] = self._fit(candidates[index])[0]
        return deviances
