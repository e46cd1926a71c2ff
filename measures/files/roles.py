"""Recognise what each column of a table is for, where that is plain."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from measures.files.table import Table
from measures.files.vocabulary import (
    FITTING_METHOD,
    GGPLOT_STYLE,
    PREDICTOR,
    VAGUE_ESTIMATE,
    Role,
    read_name,
)

Roles: TypeAlias = dict[str, Role]

UNCERTAINTY = (Role.SE, Role.LOWER, Role.UPPER)


def recognise(table: Table, given: Mapping[str, Role] | None = None) -> Roles:
    """A role for every column, around those that are `given`. No role is made up.

    Where x or the estimate is not plain, no column gets that role.
    """
    given = dict(given or {})
    roles = _by_position(table) if table.unnamed.issuperset(table.columns) else _by_name(table)
    roles |= given
    open_columns = [name for name in table.columns if name not in roles]
    if not having(roles, Role.X) and (x := _plain_x(table, roles, open_columns)):
        roles[x] = Role.X
    if len(having(roles, Role.X)) == 1:
        roles |= dict.fromkeys(_further_labels(table, roles), Role.LABEL)
    if having(roles, Role.X):
        roles |= dict.fromkeys(_further_estimates(table, roles), Role.ESTIMATE)
    return {name: roles.get(name, Role.IGNORE) for name in table.columns}


def override(table: Table, chosen: Mapping[Role, list[str]]) -> Roles:
    """The roles when some are named outright: those named are then the only ones of their kind."""
    given = {table.find(name): role for role, names in chosen.items() for name in names}
    exclusive = set(given.values()) - {Role.IGNORE}
    if Role.X in exclusive:  # a rival x may yet be a label, so it is only set aside afterwards
        rivals = set(having(_by_name(table), Role.X)) - set(given)
        given |= {name: _rival_role(table, name, given) for name in rivals}
    return {
        name: Role.IGNORE if role in exclusive and name not in given else role
        for name, role in recognise(table, given).items()
    }


def having(roles: Mapping[str, Role], role: Role) -> list[str]:
    """The columns with this role."""
    return [name for name, its_role in roles.items() if its_role is role]


def stacked_predictors(table: Table) -> pd.Series | None:
    """For each row, the column that holds its x, in exports that stack several terms."""
    columns = {name.casefold(): name for name in table.columns}
    for name in table.columns:
        if read_name(name).words in ("smooth", "predictor", "term") and not table.is_numeric(name):
            labels = table.labels(name)
            terms = {term: re.sub(r"^\w+\((.*?)\).*", r"\1", term) for term in labels.unique()}
            named = {term: columns.get(inner.casefold()) for term, inner in terms.items()}
            if any(named.values()):
                return labels.map(named)
    return None


def x_choices(table: Table, roles: Roles) -> list[str]:
    """The columns that could be x."""
    if (stacked := stacked_predictors(table)) is not None:
        return list(stacked.dropna().unique())
    return [
        name
        for name, role in roles.items()
        if role in (Role.X, Role.IGNORE)
        and read_name(name).role in (Role.X, None)
        and _varies(table, name)
        and not (name in table.unnamed and _counts_rows(table, name))
    ]


def is_grid(x: np.ndarray) -> bool:
    """Whether values are evenly spaced, within rounding, and each is as frequent as the next."""
    values, counts = np.unique(x[np.isfinite(x)], return_counts=True)
    if values.size < 3 or counts.min() != counts.max():
        return False
    even = np.linspace(values[0], values[-1], values.size)
    return bool(np.abs(values - even).max() <= 0.3 * (even[1] - even[0]))


def _by_position(table: Table) -> Roles:
    """Without a header: x and a curve, then perhaps limits that enclose it."""
    numeric = [name for name in table.columns if table.is_numeric(name)]
    if len(numeric) < 2:
        return {}
    x, y, *rest = (table.numbers(name) for name in numeric[:4])
    order: list[Role] = [] if rest else [Role.X, Role.ESTIMATE]
    if len(numeric) == 4 and not np.any((rest[0] > y) | (y > rest[1])) and _ordered(x):
        order = [Role.X, Role.ESTIMATE, Role.LOWER, Role.UPPER]
    elif rest and _ordered(x) and not _counts_rows(table, numeric[0]):
        order = [Role.X]  # a third column could be a curve, the truth or a standard error
    return dict(zip(numeric, order, strict=False))


def _by_name(table: Table) -> Roles:
    names = {name: read_name(name) for name in table.columns}
    words = {name.words for name in names.values()}
    stems = {name.stem for name in names.values() if name.role not in (*UNCERTAINTY, Role.X)}
    stacked = stacked_predictors(table)
    roles: Roles = {}
    for column, (text, role, stem) in names.items():
        numeric = table.is_numeric(column)
        if (
            (column in table.unnamed and numeric)
            or not text
            or ("panel" in words and GGPLOT_STYLE.fullmatch(text))
            # SAS's limits for a new observation, and emmeans' null hypothesis
            or ("predicted" in words and text in ("lcl", "ucl"))
            or (text == "null" and words & {"z ratio", "t ratio"})
            # marginaleffects keeps the predictions that a contrast came from
            or (text.startswith("predicted") and {"term", "estimate"} <= words)
            or (text == "predict" and "margin" in words)
        ):
            roles[column] = Role.IGNORE
        elif role is Role.LABEL:
            levels = table.frame[column].nunique()
            if not numeric or 2 * levels <= len(table.frame):
                roles[column] = Role.LABEL if levels > 1 else Role.IGNORE
        elif role is Role.IGNORE:
            if text not in ("df", "sigma", "type", "id", "sd"):  # these may tell curves apart
                roles[column] = role
        elif role is Role.X:
            is_plain = not _is_old_row_name(table, column) and (not stem or stem in stems)
            if stacked is None and is_plain and _varies(table, column):
                roles[column] = role
        elif numeric and role and (role not in UNCERTAINTY or not stem or stem in stems):
            roles[column] = role

    if stacked is not None:
        predictors = list(stacked.dropna().unique())
        roles |= dict.fromkeys(predictors, Role.X if len(predictors) == 1 else Role.IGNORE)
    return roles


def _rival_role(table: Table, rival: str, given: Roles) -> Role:
    roles = {name: role for name, role in (_by_name(table) | given).items() if name != rival}
    roles = {name: role for name, role in roles.items() if role is not Role.X or name in given}
    return Role.LABEL if rival in _further_labels(table, roles) else Role.IGNORE


def _plain_x(table: Table, roles: Roles, open_columns: list[str]) -> str | None:
    if stacked_predictors(table) is not None or table.unnamed.issuperset(table.columns):
        return None
    names = {name: read_name(name) for name in open_columns if _varies(table, name)}
    candidates = [
        column
        for column, (words, role, _) in names.items()
        if role in (None, Role.X)
        and not FITTING_METHOD.search(words)
        and not VAGUE_ESTIMATE.fullmatch(words)
    ]
    has_own_estimate = any(not read_name(name).stem for name in having(roles, Role.ESTIMATE))
    if has_own_estimate:  # one model's export: any other column that varies is a predictor
        return candidates[0] if len(candidates) == 1 else None
    usual = [name for name in candidates if PREDICTOR.search(names[name].words)]
    if usual and any(_is_old_row_name(table, name) for name in candidates):
        return None
    if len(usual) == 1:
        return usual[0]
    if table.problems.keys() & candidates:  # the column with a bad cell may be the grid
        return None
    grids = [name for name in candidates if is_grid(table.numbers(name))]
    return grids[0] if len(grids) == 1 else None


def _further_labels(table: Table, roles: Roles) -> list[str]:
    """Columns of unfamiliar name that sort the rows into curves over much the same x."""
    x = pd.Series(table.numbers(having(roles, Role.X)[0]), table.frame.index)
    keys = [x, *map(table.filled_down, having(roles, Role.LABEL))]
    found = []
    for name in (name for name in table.columns if name not in roles):
        levels = table.frame[name].nunique()
        if not 1 < levels <= len(x) / 2:
            continue
        column = table.filled_down(name)
        spans = x.groupby(column).agg(["min", "max", "nunique"])
        if (
            spans["nunique"].min() < 2
            or (spans["max"] - spans["min"]).median() < np.ptp(x.dropna()) / 2
        ):
            continue
        in_blocks = (column != column.shift()).sum() == levels and not table.is_numeric(name)
        if in_blocks or _count_groups([*keys, column]) > _count_groups(keys):
            found.append(name)
    return found


def _further_estimates(table: Table, roles: Roles) -> list[str]:
    """In a wide table, every other column of numbers is a curve."""
    if table.unnamed.issuperset(table.columns) and not having(roles, Role.ESTIMATE):
        return []
    names = {
        column: read_name(column)
        for column in table.columns
        if column not in roles and column not in table.unnamed and table.is_numeric(column)
        if not _is_old_row_name(table, column)
    }
    methods = [column for column, name in names.items() if FITTING_METHOD.search(name.words)]
    estimates = having(roles, Role.ESTIMATE)
    if len(having(roles, Role.X)) == 1 and any(not read_name(name).stem for name in estimates):
        return methods
    vague = [column for column, name in names.items() if VAGUE_ESTIMATE.fullmatch(name.words)]
    if vague and not estimates and not methods:
        return vague
    return [
        column
        for column, name in names.items()
        if column in methods
        or (name.role is not Role.IGNORE and name.words != "y" and _varies(table, column))
    ]


def _count_groups(keys: list[pd.Series]) -> int:
    return int(keys[0].groupby(keys, dropna=False, sort=False).ngroups)


def _varies(table: Table, column: str) -> bool:
    values = table.frame[column]
    return table.is_numeric(column) and (column in table.problems or values.min() < values.max())


def _ordered(x: np.ndarray) -> bool:
    return bool(np.all(x[1:] >= x[:-1]) or np.all(x[1:] <= x[:-1]))


def _is_old_row_name(table: Table, column: str) -> bool:
    """Whether this may be what R makes of row numbers that were saved and read again."""
    return bool(re.fullmatch(r"X(\.\d+)?|\.{3}\d+", column)) and _counts_rows(table, column)


def _counts_rows(table: Table, column: str) -> bool:
    values = table.frame[column].to_numpy()
    return values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(values.size))
