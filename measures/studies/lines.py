"""A scenario's stored curves, as lines to draw."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measures.studies.folder import StudyFolder

CURVES_DRAWN = 15


def fitted_lines(folder: StudyFolder, scenario: int) -> pd.DataFrame:
    """The truth, each method's mean curve and its first few fits, point by point."""
    layout = folder.layout
    terms = list(layout.scenarios[scenario].domains)

    def column(block: Any, name: str) -> NDArray:
        points = folder.read("curves", block, [name])[0].combine_chunks().flatten().to_numpy()
        return points.reshape(len(terms), len(layout.methods), block.size, -1)

    first = next(layout.blocks(scenario))
    x, truth = (column(first, name)[:, :, :1] for name in ("x", "true_value"))
    total, count, fits = np.zeros_like(x), np.zeros_like(x), []
    with np.errstate(invalid="ignore"):
        for block in layout.blocks(scenario):
            estimates = column(block, "estimate")
            total += np.nansum(estimates, axis=2, keepdims=True)
            count += np.sum(~np.isnan(estimates), axis=2, keepdims=True)
            if block.start < CURVES_DRAWN:
                fits.append(estimates[:, :, : CURVES_DRAWN - block.start])
        y = np.concatenate([truth, total / count, *fits], axis=2)
    lines = ["truth", "mean", *map(str, range(1, y.shape[2] - 1))]
    index = pd.MultiIndex.from_product(
        [terms, layout.methods, lines, range(y.shape[3])], names=["term", "method", "line", "point"]
    )
    points = {"x": np.broadcast_to(x, y.shape).ravel(), "y": y.ravel()}
    return pd.DataFrame(points, index).reset_index()
