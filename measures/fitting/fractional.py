"""Fractional polynomials of Royston and Altman, and the choice of their powers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from typing import ClassVar

import numpy as np
from scipy.special import chdtrc

from measures.curves.polynomials import Floats
from measures.curves.shape import Domain
from measures.fitting.basis import Basis, BestOf
from measures.fitting.method import Method, is_number

POWERS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
# A column is x^power, or log x for power 0; a repeated power multiplies that by log x.
Column = tuple[float, bool]
COLUMNS: tuple[Column, ...] = tuple((p, repeat) for repeat in (False, True) for p in POWERS)
Powers = tuple[float, ...]
# Over a narrower share of its distance from zero, the powers of x are too alike to tell apart.
_LEAST_SPREAD = 0.005
CONDITIONAL = "Standard errors are conditional on the powers."


def columns_of(powers: Powers) -> list[Column]:
    return [(power, power in powers[:place]) for place, power in enumerate(powers)]


@dataclass(frozen=True)
class Origin:
    """Powers are taken of (x + shift) / scale. The scale changes no fit; it keeps sizes near 1."""

    shift: float
    scale: float

    def basis(self, columns: Sequence[Column]) -> Basis:
        formulas = ["1", *map(self._formula, columns)]
        return Basis(formulas, partial(self._evaluate, columns), len(columns))

    def _formula(self, column: Column) -> str:
        power, repeat = column
        shifted = f"(x {'-' if self.shift < 0 else '+'} {abs(self.shift)!r})" if self.shift else "x"
        base = f"({shifted} / {self.scale!r})"
        return (f"{base}^({power:g})" if power else f"log{base}") + repeat * f" * log{base}"

    def _evaluate(self, columns: Sequence[Column], x: Floats) -> Floats:
        base = (x + self.shift) / self.scale
        values = np.empty((len(columns), len(x)))
        with np.errstate(divide="ignore", invalid="ignore"):
            log = np.log(base)
            for row, (power, repeat) in zip(values, columns, strict=True):
                row[:] = (base**power if power else log) * (log if repeat else 1)
        return values.T


class FractionalPolynomial(Method):
    """What the three methods share. Without a ``shift``, one is chosen only if x needs it."""

    shift: float | None = None
    degree: ClassVar[int] = 2

    def check(self) -> None:
        self.require("shift", self.shift is None or is_number(self.shift), "a number")

    @property
    def size(self) -> int:
        return self.degree

    def origin(self, x: Floats, domain: Domain) -> Origin:
        lower, upper = domain
        if self.shift is not None:
            holds = x.min() + self.shift > 0 and lower + self.shift >= 0
            self.require("shift", holds, f"above {0 - lower:g}, to make every x positive")
            shift = float(self.shift)
        elif x.min() > 0 and lower >= 0 and np.ptp(x) > _LEAST_SPREAD * x.max():
            shift = 0.0
        else:
            # Counts start at 1. A continuous x has tiny gaps, which would put a pole beside it.
            shift = max(float(np.diff(np.unique(x)).min()), (upper - lower) / 100) - lower
        return Origin(shift, float(upper) + shift)

    def basis(self, x: Floats, domain: Domain) -> Basis:
        origin = self.origin(x, domain)
        is_binary = not ((x > x.min()) & (x < x.max())).any()

        return replace(
            origin.basis(COLUMNS),
            # Two different x are fitted alike by every power.
            select=lambda best_of: _places((1.0,) if is_binary else self.choose(best_of)),
            narrow=lambda places: _chosen(origin, tuple(COLUMNS[place][0] for place in places)),
        )

    def choose(self, best_of: BestOf) -> Powers:
        return _best(best_of, self.degree)[0]


class FirstDegree(FractionalPolynomial, name="fp1", label="FP1"):
    """The best of the eight fractional polynomials with one power."""

    degree = 1


class SecondDegree(FractionalPolynomial, name="fp2", label="FP2"):
    """The best of the 36 fractional polynomials with two powers."""


class ClosedTest(FractionalPolynomial, name="fp", label="FP by closed test"):
    """The simplest of a line, fp1 and fp2 that a closed test at level alpha does not reject."""

    alpha: float = 0.05
    keep: bool = True

    def check(self) -> None:
        super().check()
        self.require("alpha", is_number(self.alpha) and 0 < self.alpha < 1, "between 0 and 1")
        self.require_choice("keep", True, False)

    def choose(self, best_of: BestOf) -> Powers:
        fullest, deviance = _best(best_of, self.degree)
        simpler: list[tuple[Powers, int]] = [((), 4), ((1.0,), 3), (_best(best_of, 1)[0], 2)]
        for powers, df in simpler[self.keep :]:
            if chdtrc(df, max(best_of([_places(powers)])[1] - deviance, 0)) >= self.alpha:
                return powers
        return fullest


def _places(powers: Powers) -> list[int]:
    return [COLUMNS.index(column) for column in columns_of(powers)]


def _best(best_of: BestOf, degree: int) -> tuple[Powers, float]:
    # Equal fits go to the earlier candidate, so the ordinary polynomial comes first.
    ordinary = (1.0, 2.0)[:degree]
    candidates = sorted(combinations_with_replacement(POWERS, degree), key=ordinary.__ne__)
    index, deviance = best_of([_places(powers) for powers in candidates])
    return candidates[index], deviance


def _chosen(origin: Origin, powers: Powers) -> Basis:
    spelled = ", ".join(f"{power:g}" for power in powers)
    notes = [f"Powers ({spelled}) were chosen." if powers else "The test found no effect of x."]
    if origin.shift:
        notes.append(
            f"Powers are of x {'-' if origin.shift < 0 else '+'} {abs(origin.shift):.12g}."
        )
    return replace(
        origin.basis(columns_of(powers)),
        details={"powers": powers, "x_shift": origin.shift, "x_scale": origin.scale},
        notes=(*notes, CONDITIONAL),
    )
