"""Users' columns as checked arrays of complete rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from measures.curves.columns import as_floats
from measures.curves.polynomials import Floats
from measures.errors import FitError
from measures.fitting.families import GAUSSIAN, Family, family_named


@dataclass(frozen=True)
class Observations:
    predictors: dict[str, Floats]
    y: Floats
    family: Family
    notes: tuple[str, ...] = ()

    @classmethod
    def checked(cls, predictors: Mapping[str, Any], y: Any, family: str) -> "Observations":
        """Rows with a missing value are left out, and a note counts them."""
        kind, outcome = family_named(family), numbers(y, "y")
        columns = {name: numbers(values, name) for name, values in predictors.items()}
        missing = np.isnan(outcome)
        for name, column in columns.items():
            if len(column) != len(outcome):
                raise FitError(
                    f"{name} has {len(column):,} values and y has {len(outcome):,}. "
                    "Give one of each for every observation."
                )
            missing |= np.isnan(column)
        observed = cls(columns, outcome, kind)
        if missing.any():
            note = f"Left out {missing.sum():,} of {len(missing):,} rows for a missing value."
            observed = replace(observed.rows(~missing), notes=(note,))
        if not (allowed := kind.allows(observed.y)).all():
            raise FitError(
                f"The {kind.name} family needs y to be {kind.outcomes}; found "
                f"{observed.y[allowed.argmin()]:g}. Recode y, or choose another family."
            )
        return observed

    def rows(self, which: Any) -> "Observations":
        predictors = {name: column[which] for name, column in self.predictors.items()}
        return replace(self, predictors=predictors, y=self.y[which])

    def require_variation(self) -> None:
        for name, column in self.predictors.items():
            if column.min() == column.max():
                raise FitError(f"Every {name} is the same, so its effect cannot be estimated.")
        with np.errstate(divide="ignore"):
            if self.family is not GAUSSIAN and np.isinf(self.family.link(self.y.mean())):
                raise FitError(
                    f"Every y is {self.y[0]:g}, so the {self.family.scale} is infinite. "
                    "A fit needs other outcomes too."
                )


def numbers(values: Any, name: str) -> Floats:
    try:
        column = as_floats(values)
    except (TypeError, ValueError):
        raise FitError(f"{name} must be numbers. Recode any text or dates in it.") from None
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim != 1:
        raise FitError(f"{name} must be one column of numbers; its shape is {column.shape}.")
    if np.isinf(column).any():
        raise FitError(
            f"{name} is infinite in row {np.isinf(column).argmax() + 1}. Correct or remove it."
        )
    return column
