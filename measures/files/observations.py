"""Observations in a table: a predictor, an outcome and perhaps covariates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from measures.curves.polynomials import Floats
from measures.errors import FileError
from measures.files.question import Question, listing
from measures.files.roles import having, is_grid, recognise
from measures.files.table import Table
from measures.files.vocabulary import FITTING_METHOD, Role, read_name

_YES_OR_NO = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def looks_like_observations(table: Table) -> bool:
    """Whether nothing in a table speaks for curves: no telling name, and no grid."""
    numeric = [name for name in _candidates(table) if name not in table.problems]
    names = [read_name(name) for name in table.columns]
    telling = (Role.ESTIMATE, Role.TRUTH, Role.SE, Role.LOWER, Role.UPPER)
    if any(name.role in telling or FITTING_METHOD.search(name.words) for name in names):
        return False
    if len(having(recognise(table), Role.X)) > 1:
        return False
    steps = (np.diff(table.numbers(name)) for name in numeric)
    in_order = any(
        np.mean(step > 0) > 0.9 or np.mean(step < 0) > 0.9 for step in steps if step.size
    )
    on_grid = any(is_grid(table.numbers(name)) for name in numeric)
    return len(numeric) > 1 and len(table.frame) >= 20 and not in_order and not on_grid


def observed_columns(
    table: Table, x: str | None = None, y: str | None = None
) -> tuple[str | None, str | None]:
    """The predictor and the outcome: as given, by name, or in order if there are just two."""
    x, y = (name and table.find(name) for name in (x, y))
    free = [name for name in _candidates(table) if name not in (x, y)]
    x = x or next((name for name in free if read_name(name).words == "x"), None)
    outcomes = ("y", "outcome", "response")
    y = y or next((name for name in table.columns if read_name(name).words in outcomes), None)
    free = [name for name in free if name not in (x, y) and not name.startswith(".")]
    if len(free) == (x is None) + (y is None):
        x = x or free.pop(0)
        y = y or free.pop(0)
    return x, y


def fit_arguments(
    table: Table, x: str | None, y: str | None, covariates: Sequence[str] = ()
) -> dict[str, Any]:
    """The data that `fit_curve_set` takes, from the named columns."""
    choices = [name for name in _candidates(table) if name not in (x, y)]
    for option, name, what in (("x", x, "predictor"), ("y", y, "outcome")):
        if name is None:
            ask = f": {listing(choices, 'or')}?" if choices else "? No other one holds numbers."
            raise Question(f"Which column is the {what}{ask}", option, choices)
    assert x is not None
    assert y is not None
    covariates = [table.find(name) for name in covariates]
    if len({x, y, *covariates}) < 2 + len(covariates):
        raise FileError("The predictor, the outcome and each covariate must be different columns.")
    return {
        "x": table.numbers(x),
        "y": _outcome(table, y),
        "covariates": {
            name: table.numbers(name) if table.is_numeric(name) else table.frame[name]
            for name in covariates
        },
    }


def read_sample(table: Table, x_label: str) -> Floats:
    """Observed values of X: a table's only column of numbers, or the one named like x."""
    numeric = _candidates(table)
    named = [name for name in numeric if name.casefold() == x_label.casefold()]
    if len(named or numeric) != 1:
        raise FileError(
            f"Give the observed values as one column, or in a column named '{x_label}'."
        )
    values = table.numbers((named or numeric)[0])
    return values[~np.isnan(values)]


def _candidates(table: Table) -> list[str]:
    has_header = not table.unnamed.issuperset(table.columns)
    return [
        name
        for name in table.columns
        if table.is_numeric(name) and not (has_header and name in table.unnamed)
        if read_name(name).words not in ("id", "row", "rowid", "index")
    ]


def _outcome(table: Table, name: str) -> Floats:
    column = table.frame[name]
    if not table.is_numeric(name) and all(
        v.casefold() in _YES_OR_NO for v in column.dropna().unique()
    ):
        return column.str.casefold().map(_YES_OR_NO).to_numpy(dtype=float)
    return table.numbers(name)
