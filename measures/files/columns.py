"""Group a table's columns into curves, or ask what is needed to do so."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from measures.files.question import Question, listing
from measures.files.roles import UNCERTAINTY, Roles, having, stacked_predictors, x_choices
from measures.files.table import Table
from measures.files.vocabulary import Role, read_name


@dataclass(frozen=True)
class CurveColumns:
    """The columns that make one curve, or one curve for each label in a long table."""

    name: str
    x: str
    y: str
    is_truth: bool = False
    se: str | None = None
    lower: str | None = None
    upper: str | None = None


def arrange(table: Table, roles: Roles) -> tuple[Table, list[CurveColumns]]:
    """The rows that belong to the chosen x, and the columns of each curve."""
    xs, estimates, truths = (having(roles, role) for role in (Role.X, Role.ESTIMATE, Role.TRUTH))
    if not xs:
        raise _which_x(table, x_choices(table, roles))
    if not estimates:
        choices = [name for name in having(roles, Role.IGNORE) if table.is_numeric(name)]
        ask = f"Which is an estimate: {listing(choices, 'or')}?" if choices else "Add one beside x."
        raise Question(f"No column is plainly an estimated curve. {ask}", "estimate", choices)
    if len(truths) > 1:
        raise Question(f"Which column is the truth: {listing(truths, 'or')}?", "truth", truths)

    values = [name for name in table.columns if name in estimates or name in truths]
    x_of = dict.fromkeys(values, xs[0])
    if len(xs) > 1:
        owners = _owners(table, xs, values, step=1)
        lone = [name for name in values if name not in owners.values()]
        if lone and None not in owners.values():
            message = f"The other curves have an x column each, but {listing(lone)} has none."
            raise Question(f"{message} Add one, or leave it unused.", "ignore", lone)
        if None in owners.values():
            raise _which_x(table, xs)
        x_of = {str(owner): x for x, owner in owners.items()}
    extras: dict[str, dict[str, str]] = {name: {} for name in values}
    for role in UNCERTAINTY:
        for column, owner in _owners(table, having(roles, role), estimates, step=-1).items():
            if owner is not None:
                extras[owner][role.value] = column
            elif not read_name(column).stem:
                raise Question(
                    f"Which estimate does '{column}' belong to? Put it just after that estimate, "
                    f"name it like '{estimates[0]} {role.value}', or leave it unused.",
                    "ignore",
                    [column],
                )
    curves = [
        CurveColumns(_curve_name(y, len(xs) > 1), x_of[y], y, y in truths, **extras[y])
        for y in values
    ]
    return _rows_of(table, xs[0]), curves


def unused_note(table: Table, roles: Roles) -> list[str]:
    """A note on the columns of numbers that were passed over without being known as clutter."""
    if stacked_predictors(table) is not None or "panel" in map(str.casefold, table.columns):
        return []
    unused = [
        name
        for name in having(roles, Role.IGNORE)
        if table.is_numeric(name) and name not in table.unnamed and name != "_predict"
        if read_name(name).role in (None, Role.X) and table.frame[name].nunique() > 1
    ]
    return [f"Columns not used: {listing(unused)}."] if unused else []


def _which_x(table: Table, choices: list[str]) -> Question:
    if stacked_predictors(table) is not None and len(choices) > 1:
        message = (
            f"This file stacks curves of different predictors, {listing(choices)}, "
            "which cannot be compared with each other. Which one is x?"
        )
    elif choices:
        message = f"No column is plainly x. Is it {listing(choices, 'or')}?"
        if len(choices) > len(table.frame):
            message += " If each curve is a row, transpose the table."
    else:
        message = (
            "This file has no x column: row numbers do not say where the curve was evaluated. "
            "Add the predictor's values as a column of plain numbers, and save it again."
        )
    return Question(message, "x", choices)


def _owners(
    table: Table, columns: list[str], candidates: list[str], step: int
) -> dict[str, str | None]:
    """For each column the curve it goes with: by name, or else its neighbour in this direction."""
    stems = [read_name(name).stem for name in candidates]
    position = {name: index for index, name in enumerate(table.columns)}
    owners: dict[str, str | None] = {}
    for column in columns:
        stem = read_name(column).stem
        beside = [
            name for name in candidates[::step] if (position[name] - position[column]) * step > 0
        ]
        others = (read_name(name).stem for name in table.columns if name != column)
        if stems.count(stem) == 1:
            owner = candidates[stems.index(stem)]
        elif stem and stem not in stems and stem in others:
            owner = None  # its curve was left out
        elif len(candidates) == 1:
            owner = candidates[0]
        else:
            owner = beside[0] if beside and (stem or len(columns) > 1) else None
        owners[column] = None if owner in owners.values() else owner
    return owners


def _curve_name(column: str, has_own_x: bool) -> str:
    return re.sub(r"(?<=.)[ _.][yY]$", "", column) if has_own_x else column


def _rows_of(table: Table, x: str) -> Table:
    stacked = stacked_predictors(table)
    if stacked is None or not (stacked == x).any():
        return table
    return replace(table, frame=table.frame[stacked == x])
