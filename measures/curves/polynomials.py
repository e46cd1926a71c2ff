"""Many polynomials at once, each in its own variable t on [-1, 1].

``coef[j, i]`` multiplies t^j in polynomial i.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

EPS = float(np.finfo(float).eps)


def horner(coef: Floats, t: Floats) -> Floats:
    value = coef[-1] + np.zeros_like(t)
    for row in coef[-2::-1]:
        value *= t
        value += row
    return value


def end_values(coef: Floats) -> tuple[Floats, Floats]:
    even, odd = coef[::2].sum(axis=0), coef[1::2].sum(axis=0)
    return even - odd, even + odd


def degree(coef: Floats) -> Indices:
    return ((coef != 0) * np.arange(len(coef))[:, None]).max(axis=0)


def mean(coef: Floats) -> Floats:
    return 1 / np.arange(1, len(coef) + 1, 2) @ coef[::2]


def derivative(coef: Floats) -> Floats:
    if len(coef) == 1:
        return np.zeros_like(coef)
    return coef[1:] * np.arange(1.0, len(coef))[:, None]


def substitute(coef: Floats, shift: Floats, scale: Floats) -> Floats:
    """The coefficients of p(shift + scale t)."""
    result = np.zeros_like(coef, order="C")
    result[0] = coef[-1]
    for degree, row in enumerate(coef[-2::-1], start=1):
        raised = result[:degree] * scale
        result[:degree] *= shift
        result[1 : degree + 1] += raised
        result[0] += row
    return result


def solve(
    residual: Callable[[Floats, Indices], tuple[Floats, Floats]], start: Floats, step: float
) -> Floats:
    """The zeros in [-1, 1] of increasing functions, by Newton's method inside a bracket.

    ``residual(t, which)`` gives the values and slopes of the functions numbered ``which``.
    A function is solved once Newton moves less than ``step``, which leaves about its square.
    """
    result, t, which = start.copy(), start, np.arange(len(start))
    lo, hi = np.full(len(t), -1.0), np.ones(len(t))
    for iteration in range(200):
        if not len(which):
            break
        value, slope = residual(t, which)
        lo, hi = np.where(value <= 0, t, lo), np.where(value >= 0, t, hi)
        with np.errstate(all="ignore"):
            newton = t - value / slope
        # Newton can zigzag; late in the search every other step halves the bracket.
        trusted = (newton >= lo) & (newton <= hi) & (iteration < 10 or iteration % 2 == 1)
        moved = np.where(trusted, newton, (lo + hi) / 2)
        result[which] = moved
        going = np.abs(moved - t) > np.where(trusted, step, 4 * EPS)
        t, lo, hi, which = moved[going], lo[going], hi[going], which[going]
    return result


def invert(coef: Floats, level: Floats) -> Floats:
    """Where each increasing polynomial reaches its level, which lies between its end values."""
    left, right = end_values(coef)
    rise, bend, gap = (right - left) / 2, (right + left) / 2 - coef[0], level - coef[0]
    with np.errstate(all="ignore"):
        # The parabola through the ends and the middle starts well even next to a turning point.
        start = 2 * (gap / rise) / (1 + np.sqrt(np.abs(1 + 4 * (bend / rise) * (gap / rise))))

    def residual(t: Floats, which: Indices) -> tuple[Floats, Floats]:
        rows = coef if len(which) == len(level) else coef.take(which, axis=1)
        value, slope = rows[-1].copy(), np.zeros(len(t))
        for row in rows[-2::-1]:
            slope *= t
            slope += value
            value *= t
            value += row
        return value - level[which], slope

    return solve(residual, np.fmin(np.fmax(start, -1), 1), step=1e-8)


def stretches(count: int, index: Indices, t: Floats) -> tuple[Indices, Floats, Floats]:
    """The (polynomial, left, right) stretches that sorted cuts at (index, t) make of [-1, 1]."""
    parent = np.repeat(np.arange(count), np.bincount(index, minlength=count) + 1)
    left, right = np.full(len(parent), -1.0), np.ones(len(parent))
    place = index + np.arange(len(index))
    right[place], left[place + 1] = t, t
    return parent, left, right


def sign_changes(coef: Floats, noise: Floats) -> tuple[Indices, Floats]:
    """The (index, t) at which monotone polynomials cross zero by more than their noise."""
    left, right = end_values(coef)
    index = np.flatnonzero((np.minimum(left, right) < -noise) & (np.maximum(left, right) > noise))
    rising = coef.take(index, axis=1) * np.sign(right[index])
    return index, invert(rising, np.zeros(len(index)))


def turning_points(coef: Floats, noise: Floats) -> tuple[Indices, Floats]:
    """The sorted (index, t) of the zeros of each polynomial's slope inside (-1, 1).

    The slope is monotone between its own turning points, so recursion brackets every zero,
    and a multiple zero is placed by the derivative in which it is simple.
    """
    nothing = np.empty(0, np.intp), np.empty(0)
    if len(coef) < 3:
        return nothing
    slope = derivative(coef)
    reach = np.abs(slope[1:]).sum(axis=0)
    suspects = np.flatnonzero((np.abs(slope[0]) <= reach + noise) & (reach > noise))
    if not len(suspects):
        return nothing
    slope, noise = slope.take(suspects, axis=1), noise[suspects]
    parent, left, right = stretches(len(suspects), *turning_points(slope, 2 * noise))
    middle, half = (left + right) / 2, (right - left) / 2
    if len(parent) > len(suspects):
        slope, noise = substitute(slope.take(parent, axis=1), middle, half), noise[parent]
    place = np.where((right < 1) & (np.abs(slope.sum(axis=0)) <= noise), right, np.nan)
    index, t = sign_changes(slope, noise)
    place[index] = middle[index] + half[index] * t
    found = ~np.isnan(place)
    return suspects[parent[found]], place[found]
