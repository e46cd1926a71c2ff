"""Distributions of the outcome, each with its canonical link."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit, xlogy

from measures.curves.polynomials import Floats
from measures.errors import FitError


@dataclass(frozen=True)
class Family:
    """What the fitter needs to know of an outcome. ``eta`` is the mean on the link scale."""

    name: str
    scale: str
    outcomes: str
    allows: Callable[[Floats], Any]
    link: Callable[[Any], Any]
    mean: Callable[[Floats], Floats]
    # The variance at eta, and the derivative of its logarithm.
    weight: Callable[[Floats], Floats]
    weight_slope: Callable[[Floats], Floats]
    deviance: Callable[[Floats, Floats], float]

    def __reduce__(self) -> tuple[Any, ...]:
        return family_named, (self.name,)


def _capped_exp(eta: Floats) -> Floats:
    return np.exp(np.minimum(eta, 300))


GAUSSIAN = Family(
    "gaussian",
    "mean",
    "numbers",
    allows=np.isfinite,
    link=np.asarray,
    mean=np.asarray,
    weight=np.ones_like,
    weight_slope=np.zeros_like,
    deviance=lambda y, eta: float(np.sum((y - eta) ** 2)),
)
BINOMIAL = Family(
    "binomial",
    "log odds",
    "0 or 1",
    allows=lambda y: (y == 0) | (y == 1),
    link=logit,
    mean=expit,
    weight=lambda eta: (odds := np.exp(-np.abs(eta))) / (1 + odds) ** 2,
    weight_slope=lambda eta: -np.tanh(eta / 2),
    deviance=lambda y, eta: 2 * float(np.sum(np.logaddexp(0, (1 - 2 * y) * eta))),
)
POISSON = Family(
    "poisson",
    "log mean",
    "counts: whole numbers from 0",
    allows=lambda y: (y >= 0) & (y == np.round(y)),
    link=np.log,
    mean=_capped_exp,
    weight=_capped_exp,
    weight_slope=np.ones_like,
    deviance=lambda y, eta: 2 * float(np.sum(xlogy(y, y) - y * eta - y + _capped_exp(eta))),
)
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON)}


def family_named(name: str) -> Family:
    if not isinstance(name, str) or name.lower() not in FAMILIES:
        raise FitError(f"The family must be one of {', '.join(FAMILIES)}; got {name!r}.")
    return FAMILIES[name.lower()]
