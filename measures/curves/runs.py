"""Unbroken runs of marked entries in an array."""

import numpy as np

from measures.curves.polynomials import Indices, Mask


def runs(marked: Mask, owner: Indices | None = None) -> tuple[Indices, Indices]:
    """The first and last index of each run of marks, which stops where the owner changes.

    >>> runs(np.array([True, True, False, True]))
    (array([0, 3]), array([1, 3]))
    """
    continues = marked[1:] & marked[:-1]
    if owner is not None:
        continues &= owner[1:] == owner[:-1]
    first = np.flatnonzero(marked & ~np.append(False, continues))
    return first, np.flatnonzero(marked & ~np.append(continues, False))
