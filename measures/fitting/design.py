"""The model matrix, a block of rows at a time, and its reduction to one small triangle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

import numpy as np
from scipy.linalg import lapack

from measures.curves.polynomials import Floats
from measures.fitting.basis import Basis

_BLOCK_ROWS = 4096
_MOST_KEPT_VALUES = 30_000_000


def triangle(rows: Floats) -> Floats:
    """The square R of the QR decomposition."""
    size = rows.shape[1]
    if len(rows) < size:
        rows = np.vstack([rows, np.zeros((size - len(rows), size))])
    return lapack.dgeqrf(rows)[0][:size] * _upper_ones(size)


@lru_cache(maxsize=16)
def _upper_ones(size: int) -> Floats:
    return np.tri(size).T


def solve_triangle(upper: Floats, right: Floats, transposed: bool = False) -> Floats:
    return lapack.dtrtrs(upper, right, trans=int(transposed))[0]


@dataclass(frozen=True)
class Design:
    """The intercept's column, then those of each basis at its predictor's observations."""

    bases: Sequence[Basis]
    predictors: Sequence[Floats]
    # Fitters that pass over the rows many times keep them, up to a limit.
    keep: bool = False

    @cached_property
    def places(self) -> list[slice]:
        """Each basis's columns."""
        ends = accumulate((basis.size for basis in self.bases), initial=1)
        return [slice(*pair) for pair in pairwise(ends)]

    @property
    def size(self) -> int:
        return self.places[-1].stop

    @property
    def n(self) -> int:
        return len(self.predictors[0])

    @cached_property
    def penalties(self) -> list[Floats]:
        """Each penalised basis's penalty, as rows to stack under a reduced problem."""
        stacked = []
        for basis, place in zip(self.bases, self.places, strict=True):
            if basis.penalty is not None:
                stacked.append(np.zeros((len(basis.penalty), self.size + 1)))
                stacked[-1][:, place] = basis.penalty
        return stacked

    @cached_property
    def _kept(self) -> dict[int, Floats]:
        return {}

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, self.n, _BLOCK_ROWS):
            rows = slice(start, min(start + _BLOCK_ROWS, self.n))
            if (block := self._kept.get(start)) is None:
                block = np.empty((rows.stop - start, self.size), order="F")
                block[:, 0] = 1
                for basis, x, place in zip(self.bases, self.predictors, self.places, strict=True):
                    block[:, place] = basis.columns(x[rows])
                if self.keep and rows.stop * self.size <= _MOST_KEPT_VALUES:
                    self._kept[start] = block
            yield rows, block

    def times(self, coefficients: Floats) -> Floats:
        return np.concatenate([block @ coefficients for _, block in self.blocks()])

    def reduce(self, response: Floats, weights: Floats | None = None) -> Floats:
        """The triangle T for which |T @ [b, -1]|^2 is the weighted sum of squared residuals.

        QR, unlike the normal equations, loses no digits to a close fit or to similar columns.
        """
        reduced = np.empty((0, self.size + 1))
        for rows, block in self.blocks():
            stack = np.empty((len(block) + len(reduced), self.size + 1), order="F")
            stack[: len(reduced)] = reduced
            new = stack[len(reduced) :]
            new[:, :-1], new[:, -1] = block, response[rows]
            if weights is not None:
                new *= np.sqrt(weights[rows, None])
            reduced = triangle(stack)
        return reduced
