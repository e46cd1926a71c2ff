"""How differences are spread under a weight on x: their moments, shares and quantiles."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from measures.curves.panels import Panels
from measures.curves.polynomials import Floats
from measures.curves.series import Series, mean_near_zero
from measures.curves.shape import Tail
from measures.engine.bundle import Bundle
from measures.engine.levels import Levels

# The relative error of a weighted sum, which is mostly that of approximating the weight.
_SUM_ERROR = 1e-11

# For an owner and its tail, the (p, k) with which the weight goes like t^p L^k; None if it is 0.
WeightAtEnd = Callable[[int, Tail], tuple[float, float] | None]


class Spread(Protocol):
    """Each method gives one value for each owner, then the values' numerical errors."""

    @property
    def total(self) -> Floats:
        """The weight on each owner's scope."""

    def moment(self, power: int, signed: bool) -> tuple[Floats, Floats]:
        """The weighted integral of the difference, or of its size, to a power."""

    def within(self, epsilon: Floats) -> tuple[Floats, Floats]:
        """The weight on the x at which the size of the difference is at most epsilon."""

    def quantile(self, q: float, signed: bool) -> tuple[Floats, Floats]:
        """The smallest t that the difference, or its size, stays within on a share q."""


@cache
def _gauss(nodes: int, terms: int) -> tuple[Floats, Floats]:
    t, weights = np.polynomial.legendre.leggauss(nodes)
    return np.vander(t, terms, increasing=True), weights


class ContinuousSpread:
    """Under a weight given as panels, or under dx. Gauss rules are exact for their products."""

    def __init__(
        self,
        difference: Bundle,
        weight: Panels | None = None,
        weight_at_end: WeightAtEnd = lambda owner, tail: (0, 0),
    ) -> None:
        self._tails, self._weight_at_end = difference.tails, weight_at_end
        segments = difference.signed
        if weight is None:
            density = np.ones((1, len(segments)))
        else:
            segments, weight = segments.align(weight)
            density = weight.coef
        self._segments = segments
        self._density = density * ((segments.hi - segments.lo) / 2)
        self._mass = 2 / np.arange(1, len(density) + 1, 2) @ self._density[::2]
        self._sign = np.sign(segments.coef[0])
        self._moments: dict[int, tuple[Floats, Floats]] = {}
        self.total = self._sum(self._mass)

    def _sum(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._segments.starts)

    def _segment_moments(self, power: int) -> tuple[Floats, Floats]:
        if power not in self._moments:
            coef, density = self._segments.coef, self._density
            nodes = (power * (len(coef) - 1) + len(density) + 1) // 2
            powers, weights = _gauss(nodes, max(len(coef), len(density)))
            values = powers[:, : len(coef)] @ coef
            parts = weights @ (values**power * (powers[:, : len(density)] @ density))
            size, noise = np.abs(coef).sum(axis=0), self._segments.noise
            errors = power * size ** (power - 1) * noise * np.abs(self._mass)
            self._moments[power] = parts, self._sum(errors + _SUM_ERROR * np.abs(parts))
        return self._moments[power]

    def moment(self, power: int, signed: bool) -> tuple[Floats, Floats]:
        parts, errors = self._segment_moments(power)
        values = self._sum(parts if signed else np.abs(parts))
        for owner, tail in self._tails:
            try:
                values[owner] += self._beyond_edge(owner, tail, power, signed)
            except ArithmeticError:
                values[owner] = np.nan
        return values, errors

    def _beyond_edge(self, owner: int, tail: Tail, power: int, signed: bool) -> float:
        """What a tail adds to the constant that stands in for it among the segments."""
        segments, weight = self._segments, self._weight_at_end(owner, tail)
        own = np.arange(segments.starts[owner], segments.ends[owner] + 1)
        if weight is None or segments.lo[own[0]] == segments.hi[own[-1]]:
            return 0.0
        middle = (segments.lo[own] + segments.hi[own]) / 2
        sliver = own[(middle - tail.end) * (tail.edge - middle) > 0]
        width = (tail.edge - tail.end) / tail.per_t
        at_edge = float(segments.coef[0, sliver[0]]) if len(sliver) else 0.0
        offset = at_edge - float(tail.series.evaluate(np.array([width]))[0][0])
        series = tail.series + Series.constant(offset)
        sign = 1 if signed else math.copysign(1, tail.series.limit) ** power
        mean = sign * mean_near_zero(series.power(float(power)), width, weight)
        if math.isinf(mean):
            return mean
        return float(self._mass[sliver].sum()) * (mean - sign * at_edge**power)

    @cached_property
    def _sizes(self) -> Levels:
        return Levels(self._segments, self._sign, self._density, self._mass)

    def within(self, epsilon: Floats) -> tuple[Floats, Floats]:
        return self._sizes.weight_within(epsilon), 10 * _SUM_ERROR * self.total

    def quantile(self, q: float, signed: bool) -> tuple[Floats, Floats]:
        if not signed:
            return self._sizes.quantile(q)
        ones = np.ones(len(self._segments))
        return Levels(self._segments, ones, self._density, self._mass).quantile(q)
