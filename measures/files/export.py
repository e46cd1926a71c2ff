"""Write a table for a spreadsheet or a paper, with every label kept as text."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from numbers import Integral, Real
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

_NUMBER = re.compile(r"([-−]?(?:∞|\d+(?:[.,]\d+)*(?:e[-+−]?\d+)?))")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row these would be read as an option of the line break before it.
        "[": "{[}",
        "*": "{*}",
        "\n": " ",
        "\r": " ",
    }
    # pdfLaTeX stops at these.
    | {
        character: f"${command}$"
        for character, command in {
            "′": "'",
            "″": "''",
            "−": "-",
            "±": r"\pm",
            "²": "^2",
            "·": r"\cdot",
            "∞": r"\infty",
            "≤": r"\leq",
            "≥": r"\geq",
            "≈": r"\approx",
            "α": r"\alpha",
            "β": r"\beta",
            "ε": r"\varepsilon",
            "λ": r"\lambda",
            "μ": r"\mu",
            "π": r"\pi",
            "σ": r"\sigma",
        }.items()
    }
)


class Rounded(str):
    """Numbers already rounded for show, such as "1.5e−7 ± 2.0e−8", to be typeset as mathematics."""


def to_csv(table: pd.DataFrame) -> str:
    """The table as CSV, numbers in full and without its index.

    Text that a spreadsheet would run gets a leading apostrophe.

    >>> import pandas as pd
    >>> print(to_csv(pd.DataFrame({"estimate": ["=A1"], "value": [-0.5]})), end="")
    estimate,value
    '=A1,-0.5
    """
    safe = table.rename(columns=_spreadsheet_cell)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(position, table.iloc[:, position].astype(object).map(_spreadsheet_cell))
    # With only "\n" ending a line, a label's own "\r" would be left unquoted and start a row.
    return safe.replace("\r", " ", regex=True).to_csv(index=False, lineterminator="\n")


def to_latex(
    table: pd.DataFrame, digits: int = 4, caption: str | None = None, sections: str | None = None
) -> str:
    """The table for LaTeX's booktabs package, without its index.

    Numbers have `digits` significant digits and NaN is a dash. With a caption the result is a
    floating `table`, otherwise a bare `tabular`. The column named by `sections` is not printed:
    each of its values becomes a heading over its rows.
    """

    def line(cells: Iterable[object]) -> str:
        return " & ".join(_latex_cell(cell, digits) for cell in cells) + r" \\"

    shown = table.drop(columns=sections or [])
    alignment = "".join("r" if _holds_numbers(column) else "l" for _, column in shown.items())
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(shown.columns)]
    for title, rows in shown.groupby(table[sections], sort=False) if sections else [("", shown)]:
        lines.append(r"\midrule")
        if title:
            heading = rf"\textbf{{{str(title).translate(_LATEX)}}}"
            lines.append(rf"\multicolumn{{{len(alignment)}}}{{l}}{{{heading}}} \\")
        lines += map(line, rows.astype(object).itertuples(index=False))
    lines += [r"\bottomrule", r"\end{tabular}"]
    if caption is not None:
        opening = [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{caption.translate(_LATEX)}}}",
        ]
        lines = [*opening, *lines, r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{booktabs}", *lines, ""])


def _spreadsheet_cell(cell: object) -> object:
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return cell
    try:
        float(cell)
    except ValueError:
        return f"'{cell}"
    return cell


def _holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" or any(isinstance(cell, Rounded) for cell in column)


def _latex_cell(cell: object, digits: int) -> str:
    import pandas as pd

    if cell is None or cell is pd.NA:
        return "--"
    if isinstance(cell, Rounded):
        return _mathematics(cell)
    if isinstance(cell, bool) or not isinstance(cell, Real):
        return str(cell).translate(_LATEX)
    if math.isnan(cell):
        return "--"
    text = str(cell) if isinstance(cell, Integral) else f"{float(cell):.{digits}g}"
    return _mathematics(text.replace("inf", "∞"))


def _mathematics(text: str) -> str:
    """Each number is set as mathematics, and any words beside it as text."""
    pieces = _NUMBER.split(text)
    pieces[::2] = [words.translate(_LATEX) for words in pieces[::2]]
    for place in range(1, len(pieces), 2):
        number = pieces[place].replace("−", "-").replace("∞", r"\infty")
        mantissa, _, exponent = number.partition("e")
        pieces[place] = (
            rf"${mantissa} \times 10^{{{int(exponent)}}}$" if exponent else f"${number}$"
        )
    return "".join(pieces).replace(r"$ $\pm$ $", r" \pm ")
