"""Read a table as users really save it: CSV, TSV, text or xlsx."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from measures.curves.tabulated_noise import LARGEST, Floats
from measures.errors import FileError
from measures.files import cells
from measures.files.layout import SEPARATORS, Layout, NoTable, find_layout
from measures.files.limits import Source, check_size, read_bytes
from measures.files.question import Question, listing
from measures.files.workbook import sheets_as_text

_HEAD_LINES = 200
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Named columns of floats or text, indexed by their line in the file."""

    frame: pd.DataFrame
    name: str = ""
    notes: tuple[str, ...] = ()
    unnamed: frozenset[str] = frozenset()
    # Why a column of numbers cannot be read. It matters only once that column is used.
    problems: Mapping[str, str] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def is_numeric(self, column: str) -> bool:
        return column in self.problems or self.frame[column].dtype.kind == "f"

    def find(self, name: str) -> str:
        """The column of this name, in any letter case."""
        name = cells.tidy(name)
        matches = [column for column in self.columns if column.casefold() == name.casefold()]
        if name not in self.frame and len(matches) != 1:
            raise FileError(f"There is no column '{name}'. The file has {listing(self.columns)}.")
        return name if name in self.frame else matches[0]

    def numbers(self, column: str) -> Floats:
        """A column's numbers, NaN where missing."""
        if column in self.problems:
            raise FileError(self.problems[column])
        if not self.is_numeric(column):
            examples = listing(self.frame[column].dropna().unique()[:2])
            raise FileError(f"Column '{column}' must hold numbers, but has text: {examples}.")
        values = self.frame[column]
        if (huge := np.isfinite(values) & (values.abs() > LARGEST)).any():
            raise FileError(
                f"Line {huge.idxmax()}, column '{column}': {values[huge].iloc[0]:g} is too large "
                "to compute with. If it stands for a missing value, leave the cell empty."
            )
        return values.to_numpy()

    def labels(self, column: str) -> pd.Series:
        """A column as text, with whole numbers written without a point."""
        codes, values = pd.factorize(self.frame[column])
        texts = [value if isinstance(value, str) else f"{value:.15g}" for value in values]
        if values.dtype.kind != "f":
            texts = cells.usual_spellings(texts, np.bincount(codes + 1)[1:].tolist())
        return pd.Series(np.array([*texts, "NA"], dtype=object)[codes], self.frame.index)


def read_table(
    source: Source | pd.DataFrame, name: str | None = None, sheet: str | None = None
) -> Table:
    """The table in a file, given by its path or its content. `sheet` picks one of a workbook's.

    >>> read_table(b"Results\\n\\nx;fit\\n0;1,5\\n1;2,5\\n").frame
         x  fit
    4  0.0  1.5
    5  1.0  2.5
    """
    if isinstance(source, pd.DataFrame):
        return replace(_from_frame(source), name=name or "")
    data = read_bytes(source)
    name = name or ("" if isinstance(source, bytes) else Path(source).name)
    if data.startswith(b"PK\x03\x04"):
        return replace(_read_workbook(data, sheet), name=name)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise FileError("This file is neither UTF-8 text nor xlsx. Save it as 'CSV UTF-8' or xlsx.")
    return replace(_read_text(text, SEPARATORS), name=name)


def _from_frame(frame: pd.DataFrame) -> Table:
    if frame.empty:
        raise NoTable("The table has no rows.")
    if any(frame.index.names):  # a named index is a column, often x
        frame = frame.reset_index(allow_duplicates=True)
    columns = {
        name: column.astype(float) if column.dtype.kind in "iuf" else _as_text(column)
        for name, (_, column) in zip(_distinct(list(map(str, frame))), frame.items(), strict=True)
    }
    return Table(pd.DataFrame(columns).reset_index(drop=True))


def _read_workbook(data: bytes, sheet: str | None) -> Table:
    texts = {}
    for title, text in sheets_as_text(data).items():
        try:
            layout = find_layout(_head(text), (",",))
        except NoTable:
            continue
        except FileError:
            texts[title] = text  # reported if this sheet is the one to read
        else:
            if len(layout.numbers) > 3:
                texts[title] = text
    if not texts:
        raise NoTable("No sheet of this workbook holds a table of numbers.")
    if sheet is None and len(texts) == 1:
        (sheet,) = texts
    if sheet not in texts:
        raise Question(f"Which sheet holds the data: {listing(texts, 'or')}?", "sheet", texts)
    return replace(_read_text(texts[sheet], (",",)), sheets=tuple(texts))


def _head(text: str) -> list[str]:
    return text[:2_000_000].split("\n", _HEAD_LINES)[:_HEAD_LINES]


def _read_text(text: str, separators: tuple[str, ...]) -> Table:
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    if not text:
        raise FileError("The file is empty.")
    layout = find_layout(_head(text), separators)
    check_size(text.count("\n") + 1 - layout.start, len(layout.names))
    decimal = cells.decimal_mark(layout.numbers, layout.separator)
    frame = _parse(text.split("\n", layout.start)[-1], layout, decimal)
    names = _distinct(layout.names)
    frame, footer = _trim(frame.set_axis(names, axis="columns"), layout)

    columns, problems = {}, {}
    for name, column in frame.items():
        columns[name], problem = _typed(column, decimal)
        if problem:
            problems[name] = problem
    unnamed = frozenset(new for new, old in zip(names, layout.names, strict=True) if not old)
    blank = [name for name in unnamed if columns[name].isna().all()]
    skipped = [*layout.skipped, *footer]
    notes = (f"Skipped text outside the table: {listing(skipped, most=3)}.",) if skipped else ()
    frame = pd.DataFrame(columns).drop(columns=blank)
    if frame.empty:
        raise NoTable("Found no rows of numbers under the header.")
    return Table(frame, notes=notes, unnamed=unnamed.difference(blank), problems=problems)


def _parse(body: str, layout: Layout, decimal: str) -> pd.DataFrame:
    spaced = layout.separator == " "
    try:
        frame = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if spaced else layout.separator,
            names=range(len(layout.names)),
            header=None,
            index_col=False,
            decimal=decimal,
            keep_default_na=False,
            na_values=cells.ALWAYS_MISSING if spaced else ("", *cells.ALWAYS_MISSING),
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
    except (ValueError, OverflowError) as error:
        if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            expected, line, seen = map(int, found.groups())
            raise FileError(
                f"Line {line + layout.start} has {seen} cells, but the table has {expected} "
                "columns. Correct that line."
            ) from None
        raise FileError("The table is damaged. Is a quotation mark left open?") from error
    frame.index += layout.start + 1
    return frame


def _trim(frame: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, list[str]]:
    """Drop blank rows, repeats of the header and notes under the table. Return the notes' text."""
    words = [name for name in frame if frame[name].dtype.kind not in "iuf"]
    for name in words:
        frame[name] = _as_text(frame[name])
    absent = frame.isna() | (frame == "")
    named = [(new, old) for new, old in zip(frame, layout.names, strict=True) if old]
    is_header = np.all([frame[new] == old for new, old in named], axis=0) if named else False
    frame = frame[~(absent.all(axis=1) | is_header)]

    footer: list[str] = []
    for _, row in frame.iloc[:0:-1].head(50).iterrows():
        texts = [str(cell) for cell in row.dropna() if cell != ""]
        totals = [name for name in words if _TOTAL.fullmatch(str(row[name]))]
        is_total = any((frame[name] == row[name]).sum() == 1 for name in totals)
        if any(map(cells.is_number_like, texts)) and not is_total and layout.separator != " ":
            break
        if layout.separator == " " and cells.holds_numbers(texts) | (len(texts) == row.size):
            break
        footer.insert(0, " ".join(texts))
    frame = frame.iloc[: len(frame) - len(footer)]
    if layout.separator == " " and (short := frame.iloc[:, -1] == "").any():
        raise FileError(
            f"Line {short.idxmax()} has fewer than {frame.shape[1]} cells, and spaces do not show "
            "which is missing. Write NA for a missing value, and no spaces in a column's name."
        )
    return frame, footer


def _as_text(column: pd.Series) -> pd.Series:
    """Tidied text, NaN where missing. Labels repeat, so each is tidied once."""
    codes, values = pd.factorize(column)
    texts = np.array([*(cells.tidy(str(value)) for value in values), np.nan], dtype=object)
    return pd.Series(texts[codes], column.index, object, column.name)


def _typed(column: pd.Series, decimal: str) -> tuple[pd.Series, str | None]:
    """A column as floats if it can be, and otherwise as text with any reason why not."""
    if column.dtype.kind in "iuf":
        return column.astype(float), None
    column = column.mask(column == "")
    given = column.dropna()
    sample = given.iloc[:: len(given) // 200 + 1].tolist()
    is_blank = len(set(sample)) <= 1 and all(map(cells.is_missing, sample))
    if not (cells.holds_numbers(sample) or is_blank):
        return column, None
    numbers, bad = cells.to_numbers(column, decimal)
    if bad.empty:
        return numbers, None
    return column, (
        f"Line {bad.index[0]}, column '{column.name}': {listing(bad.iloc[:1])} is not a number. "
        "Write a plain number such as -1.5, or leave the cell empty."
    )


def _distinct(names: list[str]) -> list[str]:
    """Names for all columns, with the nameless and the repeated ones numbered."""
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name[:200] or f"column {position}"
        while name in taken:
            name = f"{name} [column {position}]"
        taken[name] = None
    return list(taken)
