"""Write a table for a spreadsheet or a paper, with every label kept as text."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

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


def to_latex(table: pd.DataFrame, digits: int = 4, caption: str | None = None) -> str:
    """The table for LaTeX's booktabs package, without its index.

    Numbers have `digits` significant digits and NaN is a dash. With a caption the result is a
    floating `table`, otherwise a bare `tabular`.
    """
    alignment = "".join("r" if dtype.kind in "iuf" else "l" for dtype in table.dtypes)
    header, *body = (
        " & ".join(_latex_cell(cell, digits) for cell in row) + r" \\"
        for row in [table.columns, *table.astype(object).itertuples(index=False)]
    )
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if caption is not None:
        opening = [r"\begin{table}", r"\centering", rf"\caption{{{caption.translate(_LATEX)}}}"]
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


def _latex_cell(cell: object, digits: int) -> str:
    import pandas as pd

    if cell is None or cell is pd.NA:
        return "--"
    if isinstance(cell, bool) or not isinstance(cell, Real):
        return str(cell).translate(_LATEX)
    if isinstance(cell, Integral):
        return f"${cell}$"
    number = float(cell)
    if math.isnan(number):
        return "--"
    if math.isinf(number):
        return r"$\infty$" if number > 0 else r"$-\infty$"
    mantissa, _, exponent = f"{number:.{digits}g}".partition("e")
    return rf"${mantissa} \times 10^{{{int(exponent)}}}$" if exponent else f"${mantissa}$"
