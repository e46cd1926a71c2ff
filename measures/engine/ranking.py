"""Ranks from values."""

import numpy as np
from numpy.typing import ArrayLike

from measures.curves.polynomials import Floats


def rank(values: ArrayLike, errors: ArrayLike = 0.0, larger_is_better: ArrayLike = False) -> Floats:
    """Ranks along the last axis: 1 is the best, infinite is last, and NaN gets none.

    Smaller magnitudes are better, except in the rows where ``larger_is_better``. Values that are
    equal within their errors share their average rank.

    >>> rank([0.2, -0.1, float("inf"), 0.1, float("nan")])
    array([3. , 1.5, 4. , 1.5, nan])
    """
    values = np.asarray(values, dtype=float)
    badness = np.where(np.asarray(larger_is_better)[..., None], -values, np.abs(values))
    order = np.argsort(badness, axis=-1)
    badness = np.take_along_axis(badness, order, -1)
    errors = np.take_along_axis(np.broadcast_to(errors, values.shape), order, -1)
    better, worse = badness[..., :-1], badness[..., 1:]
    with np.errstate(invalid="ignore"):
        tied = (worse == better) | (worse - better <= errors[..., :-1] + errors[..., 1:])
    place = np.arange(1, values.shape[-1] + 1)
    first, last = (
        np.broadcast_to(place, values.shape).copy(),
        np.broadcast_to(place, values.shape).copy(),
    )
    first[..., 1:][tied], last[..., :-1][tied] = 0, len(place)
    first = np.maximum.accumulate(first, axis=-1)
    last = np.minimum.accumulate(last[..., ::-1], axis=-1)[..., ::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + last) / 2, -1)
    return np.where(np.isnan(values), np.nan, ranks)
