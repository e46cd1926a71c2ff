"""A view's table for download. A worker makes it, so that the server need not load pandas."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from measures import wording
from measures.curve_set import CurveSet
from measures.files.export import to_csv, to_latex
from measures.measure import Measure
from measures.plots.remarks import Remarks


def csv_table(curve_set: CurveSet, measures: Sequence[Measure]) -> str:
    return to_csv(curve_set.evaluate(measures))


def latex_table(curve_set: CurveSet, measures: Sequence[Measure]) -> str:
    """A row for each estimate; the caption names the measures and explains ∞ and undefined."""
    columns: dict[str, list[str] | list[float]] = {"Estimate": list(curve_set.estimates)}
    captions = []
    for row, measure in enumerate(measures):
        tag = f"({row + 1})" if len(measures) > 1 else ""
        explanation = curve_set.explain(measure)
        results = explanation.results
        columns[f"Value {tag}".strip()] = [result.value for result in results.values()]
        columns[f"Rank {tag}".strip()] = [result.rank for result in results.values()]
        captions.append(f"{tag} {wording.title(measure)}. {wording.direction(measure)}".strip())
        remarks = Remarks(curve_set, measure, explanation)
        odd = (name for name, result in results.items() if not np.isfinite(result.value))
        captions += [f"({', '.join(names)}) {why}" for why, names in remarks.reasons(odd).items()]
    return to_latex(pd.DataFrame(columns), caption=" ".join(captions))
