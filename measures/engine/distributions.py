"""The distribution of X truncated to a domain: a density, or atoms."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from measures.curves import approximation
from measures.curves.panels import SAME_X, Panels
from measures.curves.polynomials import Floats, Indices
from measures.curves.series import Series
from measures.curves.shape import Domain, Tail
from measures.engine.families import describe_distribution, parse_distribution, scipy_settings
from measures.errors import CurveError, DistributionError

__all__ = ["Atoms", "Density", "describe_distribution", "parse_distribution", "truncated"]

MOST_ATOMS = 5_000_000
# A probability this close to a level, in relative terms, has reached it.
SAME_PROBABILITY = 1e-11
_TOLERANCE = 1e-12
_MOST_SEARCHES = 5


@dataclass(frozen=True, eq=False)
class Atoms:
    """Observed x or a discrete distribution: sorted distinct values, with masses that sum to 1."""

    atoms: Floats
    masses: Floats
    note: str = ""
    is_discrete = True

    def quantile(self, p: ArrayLike) -> Any:
        return weighted_quantile(self.atoms, self.masses, p)

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        return self.quantile(rng.random(n))

    def between(self, lo: float, hi: float) -> slice:
        return slice(
            np.searchsorted(self.atoms, lo - SAME_X * abs(lo), "left"),
            np.searchsorted(self.atoms, hi + SAME_X * abs(hi), "right"),
        )


def weighted_quantile(ordered: NDArray[Any], masses: Floats, p: ArrayLike) -> Any:
    """The smallest of the sorted values at which the share of the mass reaches p."""
    # Summing deviations from the mean mass keeps the rounding small over millions of equal ones.
    mean = masses.mean()
    reached = np.arange(1, len(masses) + 1) + np.cumsum(masses / mean - 1)
    return ordered[np.searchsorted(reached, np.multiply(p, reached[-1] * (1 - SAME_PROBABILITY)))]


class Density:
    """A continuous SciPy distribution, of the classic or the newer kind."""

    is_discrete = False
    note = ""

    def __init__(self, distribution: Any, domain: Domain) -> None:
        self._distribution = distribution
        names = ("sf", "ppf", "isf") if hasattr(distribution, "ppf") else ("ccdf", "icdf", "iccdf")
        self._sf, self._ppf, self._isf = (getattr(distribution, name) for name in names)
        lowest, highest = map(float, distribution.support())
        self._lo, self._hi = max(domain[0], lowest), min(domain[1], highest)
        # SciPy measures x from the lower end of a support that has one.
        self._origin = lowest if math.isfinite(lowest) else 0.0
        self._total = float(self._mass(self._lo, self._hi)) if self._lo < self._hi else 0.0
        if not (self._total > 1e-290 and lowest < highest):
            raise _no_mass(domain)
        self._below, self._above = float(distribution.cdf(self._lo)), float(self._sf(self._hi))
        if self._total < 1e-9 * min(self._below, self._above):
            raise _irregular()
        # Probes at quantiles find a narrow peak.
        self._landmarks = self.quantile(np.linspace(0.001, 0.999, 41))
        self.panels = lru_cache(maxsize=32)(self._panels)

    def _mass(self, lo: ArrayLike, hi: ArrayLike) -> Any:
        below, above = self._distribution.cdf([lo, hi]), self._sf([lo, hi])
        return np.where(below[0] < 0.5, below[1] - below[0], above[0] - above[1])

    def pdf(self, x: ArrayLike) -> Any:
        x = np.asarray(x, dtype=float)
        with np.errstate(all="ignore"):
            density = self._distribution.pdf(x) / self._total
        return np.where((x >= self._lo) & (x <= self._hi), density, 0.0)

    def cdf(self, x: ArrayLike) -> Any:
        upto = np.clip(np.asarray(x, dtype=float), self._lo, self._hi)
        return self._mass(np.full_like(upto, self._lo), upto) / self._total

    def quantile(self, p: ArrayLike) -> Any:
        p = np.asarray(p, dtype=float)
        below = self._below + p * self._total
        low, x = below <= 0.5, np.empty(p.shape)
        if low.any():
            x[low] = self._ppf(below[low])
        if not low.all():
            x[~low] = self._isf(self._above + (1 - p[~low]) * self._total)
        inside = np.clip(x, self._lo, self._hi)
        return np.select([p == 0, p == 1], [self._lo, self._hi], inside)[()]

    def sample(self, n: int, rng: np.random.Generator) -> Floats:
        return self.quantile(rng.random(n))

    def next_to(self, tail: Tail) -> Tail:
        """The density in a tail's sliver, as the power of t that it goes like there."""
        x = tail.end + (tail.edge - tail.end) * np.array([1, 2, 4, 8])
        t = (x - tail.end) / tail.per_t
        with np.errstate(all="ignore"):
            logs = self._distribution.logpdf(x) - math.log(self._total)
        if not np.isfinite(logs).all():
            return replace(tail, series=Series({}))
        # A smooth factor is fitted too: a trace of it would decide divergence at a whole power.
        fit = np.linalg.solve(np.column_stack([np.log(t), np.vander(t / t[0], 3)]), logs)
        power = round(fit[0], 2) if abs(fit[0] - round(fit[0], 2)) < 1e-4 else fit[0]
        # However faint the density is, a divergent integral stays so.
        scale = math.exp(np.clip(logs[0] - power * math.log(t[0]) - fit[1:3].sum(), -400, 400))
        series = Series.monomial(scale, power) + Series.monomial(scale * fit[2] / t[0], power + 1)
        return replace(tail, series=series)

    def _panels(self, lo: float, hi: float, slivers: tuple[tuple[float, float], ...]) -> Panels:
        """The density on [lo, hi]; right in relative terms up to each sliver's (end, edge)."""
        a, b = max(lo, self._lo), min(hi, self._hi)
        if a >= b:
            return Panels.constant(lo, hi, 0.0)
        edges, faint = [a, b], 1e-3 * float(self._mass(a, b)) / self._total / (b - a)
        for end, edge in slivers:
            edges += [*approximation.graded(end, lo + hi - end, abs(edge - end)), edge]
        inner = np.unique(np.clip(edges, a, b))

        def sample(x: Floats) -> tuple[Floats, Floats]:
            values, floor = self.pdf(x), faint
            for end, _ in slivers:
                floor = floor * np.abs((x - end) / (hi - lo)) ** 16
            accepted = _TOLERANCE * np.maximum(values, floor) + 1e-300
            return values, accepted + approximation.rounding_of_x(x, values, self._origin)

        # A bound just short of a pole of the density needs panels as fine as the gap.
        length = min(hi - lo, *(2.0**24 * gap or np.inf for gap in (a - self._lo, self._hi - b)))
        probes = np.append(self._landmarks, approximation.probe_grid(a, b)[::4])
        for _ in range(_MOST_SEARCHES):
            try:
                panels = approximation.approximate(
                    sample, inner, lambda x: 1.001 * approximation.end_width(x, length), probes
                )
            except (CurveError, OverflowError):
                raise _irregular() from None
            if not len(missed := self._missed(panels)):
                break
            inner = np.union1d(inner, np.linspace(panels.lo[missed], panels.hi[missed], 33))
        # A jump or a pole of the density is left in a sliver; that gets its mass from the CDF.
        unknown = np.flatnonzero(np.isinf(panels.noise))
        if len(unknown):
            coef, left, right = panels.coef.copy(), panels.lo[unknown], panels.hi[unknown]
            coef[:, unknown] = 0
            coef[0, unknown] = self._mass(left, right) / self._total / (right - left)
            panels = replace(panels, coef=coef)
        if not abs(_masses(panels).sum() - self._mass(a, b) / self._total) < 1e-6:
            raise _irregular()
        empty = [Panels.constant(u, v, 0.0) for u, v in ((lo, a), (b, hi)) if u < v]
        return Panels.join([panels, *empty]) if empty else panels

    def _missed(self, panels: Panels) -> Indices:
        """The panels that hold less than the CDF says, as a narrow peak lies between nodes."""
        lacking = self._mass(panels.lo, panels.hi) / self._total - _masses(panels)
        return np.flatnonzero((lacking > 1e-7) & np.isfinite(panels.noise))


def _masses(density: Panels) -> Floats:
    mean = 1 / np.arange(1, len(density.coef) + 1, 2) @ density.coef[::2]
    return mean * (density.hi - density.lo)


def _irregular() -> DistributionError:
    return DistributionError(
        "The density is too narrow, wide or irregular to integrate on the curves' range. "
        "Check its parameters, or pass a sample of x instead."
    )


def truncated(distribution: Any, domain: Domain) -> Atoms | Density:
    """A SciPy distribution, its text, or observed x, on the domain alone."""
    if isinstance(distribution, str):
        return _named(distribution, domain)
    if settings := scipy_settings(distribution):
        return _standard(*settings, domain)
    if hasattr(distribution, "cdf"):
        return _of_scipy(distribution, domain)
    return _observed(distribution, domain)


@lru_cache(maxsize=64)
def _named(text: str, domain: Domain) -> Atoms | Density:
    return truncated(parse_distribution(text), domain)


@lru_cache(maxsize=64)
def _standard(name: str, settings: tuple[float, ...], domain: Domain) -> Atoms | Density:
    from scipy import stats

    return _of_scipy(getattr(stats, name)(*settings), domain)


def _of_scipy(distribution: Any, domain: Domain) -> Atoms | Density:
    try:
        lowest, highest = map(float, distribution.support())
    except TypeError:
        raise DistributionError(
            "Give the distribution one set of parameters, as in stats.beta(2, 2)."
        ) from None
    if math.isnan(lowest):
        raise DistributionError("The distribution's parameters are not valid. Check their ranges.")
    # SciPy's newer distributions all have both a pdf and a pmf.
    if hasattr(distribution, "pdf") and not (
        hasattr(distribution, "pmf") and distribution.pmf(distribution.median()) > 0
    ):
        return Density(distribution, domain)
    listed = getattr(getattr(distribution, "dist", distribution), "xk", None)
    if listed is None:
        centre = float(distribution.median())
        if not math.isfinite(centre):
            raise _irregular()
        first = math.ceil(max(domain[0], lowest) - centre)
        last = math.floor(min(domain[1], highest) - centre)
        if last - first >= MOST_ATOMS:
            raise DistributionError(
                f"A discrete distribution may take {MOST_ATOMS:,} values in the domain; this one "
                "takes more. Use a continuous one."
            )
        atoms = centre + np.arange(first, max(last + 1, first), dtype=float)
        masses = distribution.pmf(atoms)
    else:
        atoms = np.asarray(listed, dtype=float) + (lowest - min(listed))
        masses = getattr(distribution, "dist", distribution).pk
    return _inside(Atoms(atoms[masses > 0], masses[masses > 0]), domain)[0]


def _observed(observations: Any, domain: Domain) -> Atoms:
    try:
        x = np.atleast_1d(np.asarray(observations, dtype=float).squeeze())
    except (TypeError, ValueError):
        x = np.empty((0, 0))
    if x.ndim != 1 or np.ndim(observations) == 0:
        raise DistributionError(
            "The distribution must be a SciPy distribution, a text such as 'beta(2,2)', "
            "or one column of observed x."
        )
    atoms, counts = np.unique(x, return_counts=True)
    kept, used = _inside(Atoms(atoms, counts.astype(float)), domain)
    if used == len(x):
        return kept
    missing = int(np.isnan(x).sum())
    causes = [(len(x) - int(used) - missing, "outside the domain"), (missing, "missing")]
    told = " and ".join(f"{count:,} {cause}" for count, cause in causes if count)
    return replace(kept, note=f"Of {len(x):,} observed x, left out: {told}.")


def _inside(everywhere: Atoms, domain: Domain) -> tuple[Atoms, float]:
    part = everywhere.between(*domain)
    total = float(everywhere.masses[part].sum())
    if not total > 0:
        raise _no_mass(domain)
    return Atoms(np.clip(everywhere.atoms[part], *domain), everywhere.masses[part] / total), total


def _no_mass(domain: Domain) -> DistributionError:
    return DistributionError(
        f"The distribution puts no mass between {domain[0]:g} and {domain[1]:g}, where the curves "
        "are. Give it in the units of x."
    )
