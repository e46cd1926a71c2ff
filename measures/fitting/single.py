"""Curves of one predictor: by one method, or by several as a curve set."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from measures.fitting.additive import FittedCurve, fit_observations
from measures.fitting.bootstrap import with_bootstrap_se
from measures.fitting.covariates import with_covariates
from measures.fitting.families import GAUSSIAN
from measures.fitting.terms import Methods, Term, named_terms

if TYPE_CHECKING:
    from measures.curve_set import CurveSet


def fit(
    x: Any,
    y: Any,
    method: str | Term,
    family: str = "gaussian",
    domain: tuple[float, float] | None = None,
    *,
    covariates: Any = None,
    adjust: Mapping[str, str | Term] | None = None,
    bootstrap: int = 0,
    seed: int = 0,
    **options: Any,
) -> FittedCurve:
    """Fit a curve to observations. It has exact derivatives, each with standard errors.

    Parameters
    ----------
    x, y
        The observations. Rows with a missing value are left out and counted in ``notes``.
    method, options
        A name from `METHODS` and its options, or both as text: ``"natural(df=3)"``.
    family
        ``gaussian``, ``binomial`` (the curve is the log odds) or ``poisson`` (the log mean).
    domain
        Where the curve is defined; by default, the range of x.
    covariates
        A DataFrame, or columns by name, to adjust for. Numbers enter linearly, text as a factor.
    adjust
        Another method for some covariates, as in ``{"age": "pspline(k=10)"}``.
    bootstrap, seed
        For a fractional polynomial, the number of resamples behind standard errors that include
        the choice of powers.

    Examples
    --------
    >>> curve = fit([0, 1, 2, 3, 4], [1, 0, 1, 4, 9], "polynomial", degree=2)
    >>> round(float(curve(3, derivative=1)), 9)
    4.0
    """
    term = Term(method, domain, **options)
    observed, others = with_covariates(x, y, family, covariates, adjust)
    curve = fit_observations(observed, [term, *others]).adjusted()
    if bootstrap:
        return with_bootstrap_se(curve, observed, [term, *others], bootstrap, seed)
    return curve


def fit_curve_set(
    x: Any,
    y: Any,
    methods: Methods,
    family: str = "gaussian",
    domain: tuple[float, float] | None = None,
    *,
    covariates: Any = None,
    adjust: Mapping[str, str | Term] | None = None,
    title: str = "",
    x_label: str = "x",
    y_label: str = "y",
) -> CurveSet:
    """Fit each method, as `fit` does. The set has no truth, and its X is the observed x.

    ``methods`` is a list of texts or terms, or a mapping from the curves' names to them.
    """
    from measures.curve_set import CurveSet

    terms = named_terms(methods, domain)
    observed, others = with_covariates(x, y, family, covariates, adjust)
    bare = replace(observed, notes=())  # the set says these once, for all its curves
    curves = {
        name: fit_observations(bare, [term, *others]).adjusted() for name, term in terms.items()
    }
    return CurveSet(
        None,
        curves,
        observed.predictors["x"],
        title=title,
        notes=(f"Fitted to {len(observed.y):,} observations.", *observed.notes),
        x_label=x_label,
        y_label=y_label if observed.family is GAUSSIAN else f"{y_label} ({observed.family.scale})",
        descriptions={name: _description(terms[name], curve) for name, curve in curves.items()},
    )


def _description(term: Term, curve: FittedCurve) -> str:
    if curve.powers:
        return f"{term.settings.label}, powers ({', '.join(f'{p:g}' for p in curve.powers)})"
    return f"{term.settings.label}, {round(curve.edf, 1):g} df"
