"""Numbers as people and programs spell them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from measures.errors import FileError

# Missing in any column. A method may well be called "none", so the rest count only among numbers.
ALWAYS_MISSING = ("NA", "NaN", "nan", "<NA>", ".")
_MISSING = re.compile(
    r"|n/?a|n\.a\.|<na>|-?nan|null|none|missing|\.[a-z]?|[-–—]+|#[a-z/0]+[!?]?", re.IGNORECASE
)
_NUMBER = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[iI]nf(?:inity)?|INF)"
# Also what is plainly meant as a number but cannot be read as one: (0.5), 0.5-, 12%, <0.001.
_NUMBER_LIKE = re.compile(
    r"[(<>~$€£]? ?[-+]?(?:[.,]?\d(?:[\d.,']| \d{3})*(?:e[-+]?\d+)?|inf(?:inity)?)(?<!,) ?[)%-]?",
    re.IGNORECASE,
)
_WITH_COMMA = re.compile(r"[-+]?[\d.]*,\d+(?:e[-+]?\d+)?", re.IGNORECASE)
_GROUPED = {
    ",": r"[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?",
    ".": r"[-+]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?",
}


def tidy(cell: str) -> str:
    """A cell without stray spaces, in one Unicode spelling."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def as_text(column: pd.Series) -> pd.Series:
    """Tidied text, NaN where missing. Labels repeat, so each is tidied once."""
    codes, values = pd.factorize(column)
    texts = np.array([*(tidy(str(value)) for value in values), np.nan], dtype=object)
    return pd.Series(texts[codes], column.index, object, column.name)


def usual_spellings(labels: list[str], counts: list[int]) -> list[str]:
    """Labels with slips corrected: a rare "Linear." among many "linear" is no other curve."""
    keys = [unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in labels]
    usual = {
        key: (count, label) for count, key, label in sorted(zip(counts, keys, labels, strict=True))
    }
    return [
        usual[key][1] if 10 * count <= usual[key][0] else label
        for count, key, label in zip(counts, keys, labels, strict=True)
    ]


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def is_number_like(cell: str) -> bool:
    return len(cell) < 400 and _NUMBER_LIKE.fullmatch(cell.replace("−", "-")) is not None


def holds_numbers(cells: Iterable[str]) -> bool:
    """Whether a column is meant to be numbers, though some cells may not be."""
    given = [cell for cell in cells if not is_missing(cell)]
    return bool(given) and 2 * sum(map(is_number_like, given)) >= len(given)


def decimal_mark(cells: list[str], separator: str) -> str:
    """The decimal mark that a sample of a table's numbers uses."""
    commas = [cell for cell in cells if _WITH_COMMA.fullmatch(cell.replace("−", "-"))]
    if not all(re.fullmatch(_GROUPED[","], cell) for cell in commas):
        return ","
    if not commas or any("." in cell and not re.fullmatch(_GROUPED["."], cell) for cell in cells):
        return "."
    if separator == ";":
        return ","
    raise FileError(
        f"'{commas[0]}' could be {commas[0].replace(',', '.')} or {commas[0].replace(',', '')}. "
        "Save the numbers with a decimal point and no thousands separator."
    )


def to_numbers(cells: pd.Series, decimal: str) -> tuple[pd.Series, pd.Series]:
    """Text as floats, and the cells that are neither a number nor missing."""
    text = cells.fillna("").str.normalize("NFKC").str.replace("−", "-").str.strip()
    group = "." if decimal == "," else ","
    text = text.mask(text.str.fullmatch(_GROUPED[group]), text.str.replace(group, ""))
    text = text.str.replace(r"([0-9])[ ']([0-9]{3})", r"\1\2", regex=True).str.replace(decimal, ".")
    valid = text.str.fullmatch(_NUMBER)
    numbers = pd.Series(np.nan, index=cells.index)
    numbers[valid] = text[valid].astype(float)
    rest = text[~valid]
    return numbers, cells[~valid][~rest.isin([cell for cell in rest.unique() if is_missing(cell)])]
