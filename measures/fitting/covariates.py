"""A model of y on x and on covariates, from the arguments that users give."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from measures.errors import FitError
from measures.fitting.method import MAX_BASIS_SIZE
from measures.fitting.observations import Observations
from measures.fitting.terms import Term


def with_covariates(
    x: Any, y: Any, family: str, covariates: Any, adjust: Mapping[str, str | Term] | None
) -> tuple[Observations, list[Term]]:
    """The observations, with x first, and a term for each covariate."""
    covariates, adjust = {} if covariates is None else covariates, adjust or {}
    if not hasattr(covariates, "columns") and not isinstance(covariates, Mapping):
        raise FitError('Give covariates as a DataFrame, or by name, as in {"age": age}.')
    if unknown := [name for name in adjust if name not in covariates]:
        raise FitError(f"adjust names {unknown[0]!r}, which is not among the covariates.")
    predictors, terms = {"x": x}, []
    for name, values in covariates.items():
        codes = _factor_codes(values, name)
        predictors[f"covariate {name}"] = values if codes is None else codes
        terms.append(Term(adjust.get(name, "linear" if codes is None else "ordinal(smooth=False)")))
    observed = Observations.checked(predictors, y, family)
    if terms:
        names = ", ".join(map(str, covariates))
        note = f"Adjusted for {names}, with each one's effect held at its average."
        observed = replace(observed, notes=(*observed.notes, note))
    return observed, terms


def _factor_codes(values: Any, name: str) -> Any:
    """A number for each level of a text or categorical column; None for any other column."""
    import pandas as pd

    if np.ndim(values) != 1:
        return None
    column = pd.Series(values).infer_objects()
    if column.dtype.kind in "biufmM":
        return None
    if pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float"):
        return None
    factor = pd.Categorical(column).remove_unused_categories()
    if len(factor.categories) > MAX_BASIS_SIZE:
        raise FitError(
            f"The covariate {name} is text with {len(factor.categories):,} different values, and "
            f"a factor may have {MAX_BASIS_SIZE}. Recode it as numbers, or leave it out."
        )
    return np.where(factor.codes < 0, np.nan, factor.codes)
