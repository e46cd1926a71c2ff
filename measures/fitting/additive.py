"""The one fitter: an intercept plus a sum of terms, each with its own basis and penalty."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from measures.curves.curve import Curve
from measures.curves.polynomials import Floats
from measures.curves.shape import Domain
from measures.errors import FitError
from measures.fitting.basis import Basis
from measures.fitting.design import Design
from measures.fitting.families import GAUSSIAN, family_named
from measures.fitting.observations import Observations, numbers
from measures.fitting.selection import selected
from measures.fitting.solver import NoMaximumError, UnidentifiedError, solve
from measures.fitting.terms import Term

MAX_COEFFICIENTS = 1000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FittedCurve(Curve):
    """A curve on the link scale, with what its method found.

    Attributes
    ----------
    method
        The method and its options, as text.
    edf
        The term's effective degrees of freedom, without the intercept's.
    coefficients
        Of the B-splines, for ``pspline``, ``monotone``, ``cyclic``, ``bspline`` and polynomials;
        the heights of steps; a natural spline's values at its knots; or a fractional
        polynomial's constant and then a weight for each power of (x + x_shift) / x_scale.
    knots
        A spline's knots, the cuts between groups, or an ordinal x's levels.
    """

    method: str
    edf: float
    coefficients: Floats
    knots: tuple[float, ...] = ()
    powers: tuple[float, ...] | None = None
    x_shift: float = 0.0
    x_scale: float = 1.0


@dataclass(frozen=True)
class _FittedTerm:
    term: Term
    basis: Basis
    place: slice
    domain: Domain
    edf: float
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class AdditiveFit:
    """A fitted model: on the link scale, ``intercept`` plus the sum of ``curves``.

    ``edf`` counts the intercept. ``dispersion`` is a Gaussian outcome's residual variance, else 1.
    """

    family: str
    n: int
    edf: float
    dispersion: float
    _terms: Sequence[_FittedTerm] = field(repr=False)
    _coefficients: Floats = field(repr=False)
    _covariance_root: Floats = field(repr=False)
    _column_means: Floats = field(repr=False)

    @property
    def intercept(self) -> float:
        return float(self._column_means @ self._coefficients)

    @cached_property
    def curves(self) -> tuple[FittedCurve, ...]:
        """Each term's curve, centred to average zero over the observations."""
        return tuple(self._curve(term, centred=True) for term in self._terms)

    def adjusted(self, index: int = 0) -> FittedCurve:
        """The prediction along one predictor, with every other term at its average."""
        return self._curve(self._terms[index], centred=False)

    def predict(self, columns: Sequence[Any], response: bool = False) -> Floats:
        """The prediction on the link scale, or of the mean. It is NaN outside a term's domain."""
        if len(columns) != len(self._terms):
            raise FitError(f"The model has {len(self._terms)} terms; give a column for each.")
        eta: Any = self.intercept
        for fitted, curve, column in zip(self._terms, self.curves, columns, strict=True):
            eta = eta + curve(_wrapped(numbers(column, "x"), fitted.term, fitted.domain))
        return family_named(self.family).mean(eta) if response else eta

    def _curve(self, fitted: _FittedTerm, centred: bool) -> FittedCurve:
        basis, place = fitted.basis, fitted.place
        mixing = np.zeros((basis.size + 1, len(self._coefficients)))
        mixing[1:, place] = np.eye(basis.size)
        if not centred:
            mixing[0] = self._column_means
        mixing[0, place] -= self._column_means[place]
        weights, root = mixing @ self._coefficients, mixing @ self._covariance_root
        curve = Curve.from_basis(basis.functions, weights, root @ root.T, fitted.domain)
        return FittedCurve(
            **curve_fields(curve, fitted.notes),
            method=str(fitted.term),
            edf=fitted.edf,
            coefficients=weights if basis.report is None else basis.report @ weights,
            **basis.details,
        )


def curve_fields(curve: Curve, notes: tuple[str, ...]) -> dict[str, Any]:
    return {part.name: getattr(curve, part.name) for part in fields(Curve)} | {"notes": notes}


def least_observations(terms: Sequence[Term | str]) -> int:
    """The fewest observations that a model with these terms accepts: one over its coefficients.

    >>> least_observations(["linear", "pspline(k=10)"])
    12
    """
    return 2 + sum(Term(term).settings.size for term in terms)


def fit_additive(
    columns: Sequence[Any], y: Any, terms: Sequence[Term | str], family: str = "gaussian"
) -> AdditiveFit:
    """Fit y to a sum of terms, one for each column of predictors."""
    if isinstance(terms, str | Term) or len(columns) != len(terms) or not len(terms):
        raise FitError("Give a list of columns and a list of terms, one term for each column.")
    names = [f"x{number + 1}" for number in range(len(terms))] if len(terms) > 1 else ["x"]
    checked = [Term(term) for term in terms]
    predictors = dict(zip(names, columns, strict=True))
    return fit_observations(Observations.checked(predictors, y, family), checked)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def fit_observations(observed: Observations, terms: Sequence[Term]) -> AdditiveFit:
    _require_enough(len(observed.y), least_observations(terms), terms)
    observed.require_variation()
    # On matrices this narrow, BLAS threads spend far longer waiting for each other than working.
    with _thread_pools().limit(limits=1, user_api="blas"):
        return _fit(observed, terms)


def _fit(observed: Observations, terms: Sequence[Term]) -> AdditiveFit:
    family, y = observed.family, observed.y
    bases, predictors, domains = [], [], []
    for term, x in zip(terms, observed.predictors.values(), strict=True):
        domains.append(domain := term.domain or (float(x.min()), float(x.max())))
        predictors.append(x := _wrapped(x, term, domain))
        span = min(domain[0], float(x.min())), max(domain[1], float(x.max()))
        bases.append(term.settings.basis(x, span))
    centre, unit = 0.0, 1.0
    if family is GAUSSIAN:
        centre, unit = (y.min() + y.max()) / 2, float(np.ptp(y)) or 1.0
        y = (y - centre) / unit
    design = Design(bases, predictors, keep=family is not GAUSSIAN)
    try:
        design = selected(design, y, family)
        _require_enough(len(y), design.size + 1, terms)
        solution = solve(design, y, family)
    except UnidentifiedError as error:
        raise _unidentified(error.term, observed, terms) from None
    except NoMaximumError as error:
        cause = str(error).format(x=list(observed.predictors)[error.term])
        raise FitError(f"{' + '.join(map(str, terms))} cannot be fitted. {cause}") from None

    root, upper = solution.inverse_root(), solution.reduced[:-1, :-1]
    edfs = (root * (upper.T @ (upper @ root))).sum(axis=1)
    coefficients, dispersion = solution.coefficients * unit, 1.0
    coefficients[0] += centre
    if family is GAUSSIAN:
        residuals = solution.reduced @ np.append(solution.coefficients, -1)
        dispersion = float(residuals @ residuals / (len(y) - edfs.sum()) * unit**2)
        means = upper[0] / upper[0, 0]
    else:
        means = sum(block.sum(axis=0) for _, block in design.blocks()) / len(y)
    fitted = [
        _FittedTerm(
            term,
            basis,
            place,
            domain,
            float(edfs[place].sum()),
            observed.notes + basis.notes + _constraint_notes(solution.signs.get(index)),
        )
        for index, (term, basis, place, domain) in enumerate(
            zip(terms, design.bases, design.places, domains, strict=True)
        )
    ]
    root *= np.sqrt(dispersion)
    return AdditiveFit(
        family.name, len(y), float(edfs.sum()), dispersion, fitted, coefficients, root, means
    )


def _wrapped(x: Floats, term: Term, domain: Domain) -> Floats:
    if not term.settings.periodic:
        return x
    lower, upper = domain
    return np.where((x < lower) | (x > upper), lower + (x - lower) % (upper - lower), x)


def _require_enough(n: int, least: int, terms: Sequence[Term]) -> None:
    if least - 1 > MAX_COEFFICIENTS:
        raise FitError(
            f"A model may have {MAX_COEFFICIENTS:,} coefficients; this one has {least - 1:,}. "
            "Use fewer or smaller terms."
        )
    if n < least:
        raise FitError(
            f"{' + '.join(map(str, terms))} needs at least {least} complete observations; "
            f"there are {n}. Use a method with fewer coefficients, or more observations."
        )


def _unidentified(index: int, observed: Observations, terms: Sequence[Term]) -> FitError:
    name, x = list(observed.predictors.items())[index]
    distinct = len(np.unique(x))
    if distinct <= terms[index].settings.size:
        cause = f"{name} takes only {distinct} different values. Use fewer degrees of freedom"
    elif index:
        cause = f"{name} repeats what the other predictors say. Leave one out, or simplify it"
    else:
        cause = f"too few different {name} lie between its knots. Use fewer, or use pspline"
    return FitError(f"{terms[index]} cannot be fitted: {cause}.")


def _constraint_notes(sign: int | None) -> tuple[str, ...]:
    if sign is None:
        return ()
    return (
        f"Constrained to be {'increasing' if sign > 0 else 'decreasing'}; smoothness and "
        "standard errors are those of the fit without the constraint.",
    )
