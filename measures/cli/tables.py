"""The `score` command's results as text."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from measures import wording
from measures.curve_set import CurveSet
from measures.files.export import Rounded, to_latex
from measures.files.remarks import all_notes
from measures.measure import Measure


def remarks(curve_set: CurveSet) -> list[str]:
    lo, hi = curve_set.domain
    count = len(curve_set.estimates)
    opening = f"{count} estimate{'s' * (count > 1)}, for {curve_set.x_label} from {lo:g} to {hi:g}."
    return [wording.printable(line) for line in (opening, *all_notes(curve_set))]


def readable(table: pd.DataFrame) -> str:
    """A block for each measure: the ranked estimates, or the pairs if there is no truth."""
    blocks = []
    for text, rows in table.groupby("measure", sort=False):
        if "rank" in rows:
            rows = rows.sort_values("rank", kind="stable")
            columns = {"rank": rows["rank"].map(wording.format_rank), "estimate": rows["estimate"]}
        else:
            columns = {"estimate": rows["first"], "against": rows["second"]}
        columns["value"] = rows["value"].map(wording.format_value)
        if (notes := rows["note"].fillna("")).any():
            columns["note"] = notes
        lines = _aligned(
            [[name, *map(wording.printable, cells)] for name, cells in columns.items()]
        )
        blocks.append("\n".join([f"{wording.title(Measure.parse(text))}  [{text}]", *lines, ""]))
    return "\n".join(blocks)


def latex(table: pd.DataFrame) -> str:
    """The same blocks for a paper, under the measures' names."""
    names = {"estimate": "Estimate", "first": "Estimate", "second": "Against"}
    shown = table[[column for column in names if column in table]].rename(columns=names)
    values = [Rounded(wording.format_value(value)) for value in table["value"]]
    shown["Value"] = pd.Series(values, table.index, object)
    if "rank" in table:
        shown["Rank"] = table["rank"]
    shown["measure"] = table["measure"].map(lambda text: wording.title(Measure.parse(text)))
    return to_latex(shown, sections="measure")


def _aligned(columns: Sequence[Sequence[str]]) -> list[str]:
    padded = []
    for cells in columns:
        pad = str.rjust if cells[0] in ("rank", "value") else str.ljust
        width = max(map(len, cells))
        padded.append([pad(cell, width) for cell in cells])
    return ["  " + "  ".join(row).rstrip() for row in zip(*padded, strict=True)]
