"""The Python that reproduces a view."""

import re
import textwrap

from measures.dashboard.drawing import drawing_name
from measures.dashboard.explore.view import Choices
from measures.dashboard.link import OWN

SAVED_CURVES = "curves.json"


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
