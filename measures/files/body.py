"""The rows under a table's header, read a block at a time so that only their values are kept."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from math import ceil

import numpy as np
import pandas as pd

from measures.errors import FileError
from measures.files import cells
from measures.files.layout import Layout, NoTable, distinct
from measures.files.limits import check_size
from measures.files.question import listing

_BLOCK_CELLS = 250_000
_LEAST_BLOCK_ROWS = 1_000
_TOTAL = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)


def as_lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")


def read_rows(
    data: bytes, layout: Layout, text: frozenset[str] = frozenset()
) -> tuple[pd.DataFrame, list[str]]:
    """The rows by line, and the notes under them. Columns are floats if they can be, or text."""
    parts: dict[str, list[pd.Series]] = {name: [] for name in distinct(layout.names)}
    lines: list[pd.Index] = []
    footer: list[str] = []
    blocks = (_without_gaps(block, layout) for block in _parse(data, layout, text))
    for block, following in pairwise(chain((one for one in blocks if len(one)), [None])):
        assert block is not None
        if following is None:
            block, footer = _without_footer(block, layout)
        _check_complete(block, layout)
        lines.append(block.index)
        for name, column in block.items():
            parts[name].append(_typed(column, layout.decimal, name in text))
    if not lines:
        raise NoTable("Found no rows of numbers under the header.")
    if mixed := {name for name in parts if len({part.dtype.kind for part in parts[name]}) > 1}:
        parts.clear()
        return read_rows(data, layout, text | mixed)  # a label 1.50 must be spelt alike throughout
    columns = {name: pd.concat(parts.pop(name), ignore_index=True) for name in list(parts)}
    return pd.DataFrame(columns, copy=False).set_axis(lines[0].append(lines[1:])), footer


def problem_in(column: pd.Series, decimal: str) -> str | None:
    """Why a column that is meant to be numbers was read as text."""
    if column.dtype.kind == "f" or not _is_meant_as_numbers(column):
        return None
    for start in range(0, len(column), _BLOCK_CELLS):
        _, bad = cells.to_numbers(column.iloc[start : start + _BLOCK_CELLS].astype(object), decimal)
        if not bad.empty:
            return (
                f"Line {bad.index[0]}, column '{column.name}': {listing(bad.iloc[:1])} is not a "
                "number. Write a plain number such as -1.5, or leave the cell empty."
            )
    return None


def _parse(data: bytes, layout: Layout, text: frozenset[str]) -> Iterator[pd.DataFrame]:
    rows = max(data.count(b"\n", 0, -2), data.count(b"\r", 0, -2)) + 1 - layout.start
    check_size(rows, len(layout.names))
    # Blocks are of one size, so that the last has all of any footer.
    count = max(min(rows * len(layout.names) // _BLOCK_CELLS, rows // _LEAST_BLOCK_ROWS), 1)
    stream, spaced, decimal = as_lines(data), layout.separator == " ", layout.decimal
    for _ in range(layout.start):
        stream.readline()
    try:
        for block in pd.read_csv(
            stream,
            sep=r"\s+" if spaced else layout.separator,
            names=distinct(layout.names),
            header=None,
            index_col=False,
            dtype=dict.fromkeys(text, object),
            decimal=decimal,
            keep_default_na=False,
            na_values=cells.ALWAYS_MISSING if spaced else ("", *cells.ALWAYS_MISSING),
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            chunksize=ceil(rows / count) + 2,
        ):
            block.index += layout.start + 1
            yield block
    except UnicodeDecodeError:
        raise
    except (ValueError, OverflowError) as error:
        if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            expected, line, seen = map(int, found.groups())
            raise FileError(
                f"Line {line + layout.start} has {seen} cells, but the table has {expected} "
                "columns. Correct that line."
            ) from None
        raise FileError("The table is damaged. Is a quotation mark left open?") from error


def _words(block: pd.DataFrame) -> list[str]:
    return [name for name, dtype in block.dtypes.items() if dtype.kind not in "iuf"]


def _without_gaps(block: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Tidied, and without blank rows and repeats of the header."""
    words = _words(block)
    for name in words:
        block[name] = cells.as_text(block[name])
    is_gap = (block.isna() | (block == "") if words else block.isna()).all(axis=1)
    named = {new: old for new, old in zip(block, layout.names, strict=True) if old}
    if named and named.keys() <= set(words):
        is_gap |= np.all([block[new] == old for new, old in named.items()], axis=0)
    return block[~is_gap]


def _without_footer(block: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, list[str]]:
    """The rows above any notes and totals, and the text of those."""
    footer: list[str] = []
    words, width = _words(block), _width(block.iloc[0])
    for _, row in block.iloc[:0:-1].head(50).iterrows():
        texts = [str(cell) for cell in row.dropna() if cell != ""]
        totals = [name for name in words if _TOTAL.fullmatch(str(row[name]))]
        is_data = any(map(cells.is_number_like, texts))
        if layout.separator == " ":  # here a note's numbers are cells of their own
            is_data = cells.holds_numbers(texts) or (is_data and _width(row) == width)
        elif any((block[name] == row[name]).sum() == 1 for name in totals):
            is_data = False
        if is_data:
            break
        footer.insert(0, " ".join(texts))
    return block.iloc[: len(block) - len(footer)], footer


def _width(row: pd.Series) -> int:
    return int((row != "").sum())


def _check_complete(block: pd.DataFrame, layout: Layout) -> None:
    if layout.separator != " ":
        return
    filled = block != ""
    width = max(filled.any().sum(), sum(map(bool, layout.names)))
    if (short := ~filled.iloc[:, width - 1]).any():
        raise FileError(
            f"Line {short.idxmax()} has fewer than {width} cells, and spaces do not show "
            "which is missing. Write NA for a missing value, and no spaces in a column's name."
        )


def _typed(column: pd.Series, decimal: str, is_text: bool) -> pd.Series:
    if column.dtype.kind in "iuf":
        return column.astype(float)
    column = column.mask(column == "")
    if not is_text and _is_meant_as_numbers(column):
        numbers, bad = cells.to_numbers(column, decimal)
        if bad.empty:
            return numbers
    return column.astype("str")


def _is_meant_as_numbers(column: pd.Series) -> bool:
    given = column.dropna()
    sample = given.iloc[:: len(given) // 200 + 1].tolist()
    is_blank = len(set(sample)) <= 1 and all(map(cells.is_missing, sample))
    return is_blank or cells.holds_numbers(sample)
