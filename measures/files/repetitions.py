"""Read the fitted curves of a simulation study that was run elsewhere."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from measures.files.columns import arrange, unused_note
from measures.files.limits import Source
from measures.files.points import read_errors
from measures.files.question import Question, listing
from measures.files.roles import having, override, recognise
from measures.files.table import Table, read_table
from measures.files.vocabulary import METHOD, REPETITION, Role, read_name

_OWN_COLUMNS = ("method", "repetition", "x", "estimate", "se", "truth")


@dataclass(frozen=True)
class Repetitions:
    """`table` has the `factors`, method and repetition as text, then x, estimate, se and truth."""

    table: pd.DataFrame
    factors: tuple[str, ...]
    x_label: str
    notes: tuple[str, ...]


def study_command(table: Table) -> str:
    """The command that scores this table as a study, if it holds repetitions of curves."""
    roles = recognise(table)
    labels = having(roles, Role.LABEL)
    if not any(REPETITION.fullmatch(read_name(name).words) for name in labels):
        return ""
    if not having(roles, Role.X) or not having(roles, Role.ESTIMATE):
        return ""
    # A file's name is text from outside, and this is meant to be pasted into a shell.
    file = table.name if re.fullmatch(r"\w[\w-]*\.[\w.-]+", table.name) else "FILE"
    truth = "" if having(roles, Role.TRUTH) else ' --truth "FORMULA"'
    return f"curve-measures study {file} --out results{truth}"


def read_repetitions(
    source: Source | pd.DataFrame | Table,
    name: str | None = None,
    *,
    x: str | None = None,
    estimate: str | None = None,
    se: str | None = None,
    method: str | None = None,
    repetition: str | None = None,
    truth: str | None = None,
    sheet: str | None = None,
) -> Repetitions:
    """A long table, or one with a column for each method. Keywords name columns outright."""
    table = read_table(source, name, sheet)
    named = {Role.X: x, Role.ESTIMATE: estimate, Role.SE: se, Role.TRUTH: truth}
    chosen = {role: [column] for role, column in named.items() if column}
    method, repetition = (column and table.find(column) for column in (method, repetition))
    words = {column: read_name(column).words for column in table.columns}
    methods = [method] if method else [c for c in words if METHOD.fullmatch(words[c])]
    counters = [repetition] if repetition else [c for c in words if REPETITION.fullmatch(words[c])]
    counters = [c for c in counters if words[c] != "seed"] or counters
    known = dict.fromkeys([*methods, *counters], Role.LABEL)
    given = {table.find(column): role for role, (column,) in chosen.items()}
    labels = having(recognise(table, known | given), Role.LABEL)
    roles = override(table, chosen | {Role.LABEL: labels})
    rows, curves = arrange(table, roles)
    estimates = [columns for columns in curves if not columns.is_truth]
    if len(counters) != 1:
        others = counters or [column for column in labels if column not in methods]
        ask = f"Is it {listing(others, 'or')}?" if others else "Add one named 'rep'."
        raise Question(f"No column plainly numbers the repetitions. {ask}", "repetition", others)
    factors = [c for c in labels if c not in known and words[c] != "seed"]
    if not methods and len(estimates) == 1 and factors:
        raise Question(
            f"Which column names the method: {listing(factors, 'or')}?", "method", factors
        )

    shared = {f"{c}_" if c in _OWN_COLUMNS else c: rows.labels(c) for c in factors}
    truths = [rows.numbers(columns.y) for columns in curves if columns.is_truth]
    parts, notes = [], [*table.notes, *unused_note(table, roles)]
    for columns in estimates:
        errors, _, note = read_errors(rows, columns, level=None)
        notes += [note] if note else []
        names = [rows.labels(column) for column in methods]
        if len(estimates) > 1 or not names:
            names.append(pd.Series(columns.name, rows.frame.index))
        values = (
            names[0].str.cat(names[1:], sep=" · ") if names[1:] else names[0],
            rows.labels(counters[0]),
            rows.numbers(columns.x),
            rows.numbers(columns.y),
            np.nan if errors is None else errors,
            truths[0] if truths else np.nan,
        )
        parts.append(pd.DataFrame(shared | dict(zip(_OWN_COLUMNS, values, strict=True))))
    long = pd.concat(parts, ignore_index=True)
    return Repetitions(long, tuple(shared), estimates[0].x, tuple(dict.fromkeys(notes)))
