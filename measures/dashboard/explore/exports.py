"""A view as text to take away: its table, and the Python that reproduces it."""

import re
import textwrap
from collections.abc import Sequence
from itertools import compress

import numpy as np

from measures import wording
from measures.curve_set import CurveSet
from measures.dashboard.drawing import drawing_name
from measures.dashboard.explore.view import Choices
from measures.dashboard.link import OWN
from measures.files.export import to_csv, to_latex
from measures.measure import Measure
from measures.plots.remarks import Remarks

SAVED_CURVES = "curves.json"


def csv_table(curve_set: CurveSet, measures: Sequence[Measure]) -> str:
    return to_csv(curve_set.evaluate(measures))


def latex_table(curve_set: CurveSet, measures: Sequence[Measure]) -> str:
    """A row for each estimate; the caption names the measures and explains ∞ and undefined."""
    import pandas as pd

    scores = curve_set.score(measures)
    columns, captions = {"Estimate": list(scores.names)}, []
    for row, measure in enumerate(measures):
        tag = f"({row + 1})" if len(measures) > 1 else ""
        columns[f"Value {tag}".strip()] = scores.values[row]
        columns[f"Rank {tag}".strip()] = scores.ranks[row]
        captions.append(f"{tag} {wording.title(measure)}. {wording.direction(measure)}".strip())
        remarks = Remarks(curve_set, measure, curve_set.explain(measure))
        odd = compress(scores.names, ~np.isfinite(scores.values[row]))
        captions += [f"({', '.join(names)}) {why}" for why, names in remarks.reasons(odd).items()]
    return to_latex(pd.DataFrame(columns), caption=" ".join(captions))


def python_code(choices: Choices, example: str, distribution: str) -> str:
    """A script that gives the view's table and figure."""
    imports = ["import measures as ms"]
    if example == OWN:
        lines = [
            "# The file from the Curves button above.",
            f'curves = ms.open_curve_set("{SAVED_CURVES}")',
        ]
    else:
        lines = [f'curves = ms.example({example}, "{distribution}")']
    if example != OWN and choices.drawing:
        imports[:0] = [
            "from dataclasses import replace",
            "from scipy.interpolate import CubicSpline",
        ]
        for axis, values in zip("xy", zip(*choices.drawing, strict=True), strict=True):
            lines += textwrap.wrap(f"{axis} = {list(values)}", 80, subsequent_indent=" " * 5)
        name = drawing_name(choices.given)
        lines += [
            'drawing = ms.Curve.from_scipy(CubicSpline(x, y, bc_type="natural"))',
            f'curves = replace(curves, estimates={{**curves.estimates, "{name}": drawing}})',
        ]
    calls = [re.sub(r"\b[A-Z]\w+\(", r"ms.\g<0>", repr(m)) for m in choices.measures]
    lines += ["measures = [", *(f"    {call},".replace("'", '"') for call in calls), "]"]
    lines += [
        "table = curves.evaluate(measures)",
        'print(table[["estimate", "measure", "value", "rank"]])',
        'ms.save_figure(curves, measures, "figure.pdf")',
    ]
    return "\n".join([*imports, "", *lines])
