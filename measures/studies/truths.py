"""True functions: how a design declares them, and what follows from them under F_X."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, field_serializer, field_validator, model_validator
from scipy.interpolate import BSpline, PPoly

from measures.curves.curve import Curve
from measures.engine.distributions import truncated
from measures.engine.families import (
    UNIFORM,
    describe_distribution,
    distribution_over,
    parse_distribution,
)
from measures.engine.scoring import score
from measures.errors import StudyError
from measures.measure import Measure
from measures.studies.specification import Name, Specification

WHOLE_MODEL = "model"
_SOURCES = ("formula", "example", "levels", "spline", "curve")


def distribution_text(distribution: Any) -> str:
    """The checked text of a distribution that is given as text or as a SciPy object."""
    if isinstance(distribution, str):
        if distribution.strip().casefold() == UNIFORM:
            return UNIFORM
        distribution = parse_distribution(distribution)
    text = describe_distribution(distribution) if hasattr(distribution, "cdf") else None
    if text is None:
        raise ValueError(
            'Name a distribution, such as "beta(2,2)", or give a term observed = [...].'
        )
    parse_distribution(text)
    return text


class Spline(Specification):
    """A B-spline, as SciPy's ``BSpline`` takes it."""

    knots: list[float] = Field(max_length=1000)
    coefficients: list[float] = Field(max_length=1000)
    degree: int = Field(3, ge=0, le=10)


class TrueTerm(Specification):
    """One true function of one predictor."""

    formula: str | None = None
    example: int | None = Field(None, ge=1, le=4)
    levels: list[float] | None = Field(None, min_length=2, max_length=100)
    spline: Spline | None = None
    curve: Any = None
    domain: tuple[float, float] | None = None
    cyclic: bool = False
    distribution: str | None = None
    observed: list[float] | None = Field(None, min_length=2)

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_curve(cls, given: Any) -> Any:
        return {"curve": given} if isinstance(given, Curve) else given

    @field_validator("curve", mode="plain")
    @classmethod
    def _read_curve(cls, given: Any) -> Curve:
        return given if isinstance(given, Curve) else Curve.from_dict(json.loads(str(given)))

    @field_serializer("curve")
    def _write_curve(self, curve: Curve | None) -> str | None:
        return None if curve is None else json.dumps(curve.to_dict())

    _read_distribution = field_validator("distribution", mode="before")(distribution_text)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, source) is not None for source in _SOURCES) != 1:
            raise ValueError(f"Give exactly one of {', '.join(_SOURCES)}.")
        if self.distribution and self.observed:
            raise ValueError("Give distribution or observed, not both.")
        if self.formula is not None and self.domain is None:
            raise ValueError("A formula needs its domain, such as domain = [0, 1].")
        if self.levels and self.domain:
            raise ValueError("The levels stand at x = 1, 2, 3 and so on; leave out the domain.")
        function = self.function
        if self.cyclic:
            y = function(np.linspace(*function.domain, 101))
            if not np.isfinite(y).all() or abs(y[-1] - y[0]) > 1e-4 * np.ptp(y):
                raise ValueError(
                    f"A cyclic function ends where it starts, but this one goes from {y[0]:.4g} "
                    f"to {y[-1]:.4g}. Correct the domain, or leave out cyclic."
                )
        return self

    @cached_property
    def function(self) -> Curve:
        if self.formula is not None and self.domain is not None:
            return Curve.from_formula(self.formula, self.domain)
        if self.levels:
            edges = np.r_[1, np.arange(1.5, len(self.levels)), len(self.levels)]
            return Curve.from_scipy(PPoly([self.levels], edges))
        if self.spline:
            parts = self.spline.knots, self.spline.coefficients, self.spline.degree
            return Curve.from_scipy(BSpline(*parts), self.domain)
        whole = self.curve
        if self.example:
            from measures.examples import example

            whole = example(self.example).truth
        assert whole is not None
        return whole.restrict(self.domain) if self.domain else whole

    @property
    def own_distribution(self) -> Any:
        """The distribution of X that this term has in every scenario, if any."""
        if self.observed:
            return np.array(self.observed)
        return self.distribution or (f"integers(1,{len(self.levels)})" if self.levels else None)

    def target(self, name: str, distribution: str | None) -> Target:
        """The term in a scenario with this distribution, which yields to the term's own."""
        chosen = distribution if self.own_distribution is None else self.own_distribution
        return Target(name, self.function, distribution_over(chosen, self.function.domain))


class Truth(Specification):
    """A true model: an intercept and one or more additive terms."""

    intercept: float = 0.0
    terms: dict[Name, TrueTerm] = Field(min_length=1, max_length=20)

    @model_validator(mode="before")
    @classmethod
    def _accept_a_single_term(cls, given: Any) -> Any:
        if isinstance(given, Curve):
            return {"terms": {"f": given}}
        if isinstance(given, dict) and "terms" not in given:
            term = {key: value for key, value in given.items() if key != "intercept"}
            return {"intercept": given.get("intercept", 0.0), "terms": {"f": term}}
        return given

    @field_validator("terms")
    @classmethod
    def _keep_the_reserved_name_free(cls, terms: dict[str, TrueTerm]) -> dict[str, TrueTerm]:
        if WHOLE_MODEL in terms:
            raise ValueError(f"{WHOLE_MODEL!r} stands for all terms together; rename that term.")
        return terms


@dataclass(frozen=True)
class Target:
    """What the estimates of one term are scored against."""

    name: str
    curve: Curve
    distribution: Any

    @property
    def predictor(self) -> Any:
        """The distribution of X on the curve's domain, to sample from."""
        return truncated(self.distribution, self.curve.domain)

    @cached_property
    def mean(self) -> float:
        return float(self.expectations({"truth": self.curve}, "difference")[0])

    def centered(self) -> Target:
        if not np.isfinite(self.mean):
            raise StudyError(f"{self.name} has no finite mean under its distribution of X.")
        return replace(self, curve=self.curve.shift(-self.mean))

    def variance(self) -> float:
        return float(self.expectations({"truth": self.centered().curve}, "squared")[0])

    def expectations(self, curves: Mapping[str, Curve], loss: str) -> np.ndarray:
        """E f(X) or E f(X)² of each curve."""
        zero = Curve.from_scipy(PPoly([[0.0]], self.curve.domain))
        return score(curves, zero, [Measure("expectation", loss)], self.distribution).values[0]
