"""Means, Monte Carlo errors, medians and paired differences over a study's repetitions."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measures.curves.polynomials import Floats
from measures.studies.folder import StudyFolder

VALUES_AT_ONCE = 100_000
_LAYERS = ["value", "rank", "failed"]


class Summary(NamedTuple):
    """Tables indexed by scenario number: one row per method, and one per pair of methods."""

    methods: pd.DataFrame
    pairs: pd.DataFrame


def summarize(folder: StudyFolder) -> Summary:
    scenarios = range(len(folder.layout.scenarios))
    methods, pairs = zip(*(_summarize(folder, index) for index in scenarios), strict=True)
    return Summary(pd.concat(methods), pd.concat(pairs))


def _summarize(folder: StudyFolder, index: int) -> Summary:
    scenario, names = folder.layout.scenarios[index], np.array(folder.layout.methods, object)
    first, second = np.array(list(combinations(range(len(names)), 2)), int).reshape(-1, 2).T
    notes = np.full((len(scenario.rows), len(names)), "", object)
    by_method, by_pair = [], []
    for values, ranks, failed in _row_groups(folder, index, notes):
        by_method.append(_describe(values, ranks, failed > 0))
        by_pair.append(_compare(values, ranks, first, second))

    def table(parts: list[dict[str, NDArray]], **who: NDArray) -> pd.DataFrame:
        terms, measures = np.array(scenario.rows, object).T
        count = len(who["method"])
        columns = {name: np.repeat(labels, len(terms)) for name, labels in who.items()}
        columns |= {"term": np.tile(terms, count), "measure": np.tile(measures, count)}
        columns |= {name: np.concatenate([p[name] for p in parts]).T.ravel() for name in parts[0]}
        return pd.DataFrame(scenario.factors | columns, index=np.full(len(terms) * count, index))

    return Summary(
        table(by_method, method=names).assign(note=notes.T.ravel()),
        table(by_pair, method=names[first], versus=names[second]),
    )


def _row_groups(folder: StudyFolder, index: int, notes: NDArray) -> Iterator[Floats]:
    """All repetitions of a few rows at a time, shaped (layer, row, method, repetition).

    A median needs every repetition at once, so the blocks pass through a scratch file, from
    which any rows can be read alone. ``notes`` gets the first reason why a value is not finite.
    """
    layout = folder.layout
    blocks = list(layout.blocks(index))
    rows, methods = notes.shape
    explained = np.zeros(notes.shape, int)
    with tempfile.TemporaryFile() as scratch:
        for block in blocks:
            table = folder.read("values", block, _LAYERS)
            layers = [table[name].to_numpy().reshape(layout.shape(block)) for name in _LAYERS]
            scratch.write(np.stack(layers, axis=1, dtype=float).tobytes())
            # A failure's reason takes the place of any other.
            gravity = ~np.isfinite(layers[0]) + layers[2].astype(int)
            if (graver := gravity.max(axis=2) > explained).any():
                cells = np.flatnonzero(graver) * block.size + gravity.argmax(axis=2)[graver]
                notes[graver] = folder.read("values", block, ["note"])[0].take(cells).to_pylist()
                explained[graver] = gravity.max(axis=2)[graver]
        step = max(1, VALUES_AT_ONCE // (methods * blocks[-1].stop))
        cell_bytes = len(_LAYERS) * methods * np.dtype(float).itemsize
        for low in range(0, rows, step):
            count = min(step, rows - low)
            group = np.empty((count, len(_LAYERS), methods, blocks[-1].stop))
            for block in blocks:
                scratch.seek((block.start * rows + low * block.size) * cell_bytes)
                part = np.frombuffer(scratch.read(count * block.size * cell_bytes))
                group[..., block.start : block.stop] = part.reshape(*group.shape[:3], block.size)
            yield group.swapaxes(0, 1)


def _finite_mean(values: Floats) -> tuple[Floats, Floats, NDArray[np.int64]]:
    """The mean of the finite values, its Monte Carlo standard error, and their number."""
    finite = np.isfinite(values)
    count = finite.sum(axis=-1)
    with np.errstate(all="ignore"):
        mean = values.sum(axis=-1, where=finite) / count
        squares = ((values - mean[..., None]) ** 2).sum(axis=-1, where=finite)
        return mean, np.where(count > 1, np.sqrt(squares / (count - 1) / count), np.nan), count


def _describe(values: Floats, ranks: Floats, failed: NDArray[np.bool_]) -> dict[str, NDArray]:
    finite_mean, finite_mcse, _ = _finite_mean(values)
    infinite = np.isinf(values).sum(axis=-1)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        mean, median = np.nanmean(values, axis=-1), np.nanmedian(values, axis=-1)
    return {
        "mean": mean,
        "mcse": np.where(infinite, np.nan, finite_mcse),
        "median": median,
        "mean_rank": _finite_mean(ranks)[0],
        "repetitions": np.full(mean.shape, values.shape[-1]),
        "failed": failed.sum(axis=-1),
        "infinite": infinite,
        "undefined": (np.isnan(values) & ~failed).sum(axis=-1),
        "finite_mean": finite_mean,
        "finite_mcse": finite_mcse,
    }


def _compare(values: Floats, ranks: Floats, first: NDArray, second: NDArray) -> dict[str, NDArray]:
    with np.errstate(all="ignore"):
        mean, mcse, count = _finite_mean(values[:, first] - values[:, second])
    return {
        "difference": mean,
        "mcse": mcse,
        "pairs": count,
        "left_out": values.shape[-1] - count,
        "wins": (ranks[:, first] < ranks[:, second]).sum(axis=-1),
        "ties": (ranks[:, first] == ranks[:, second]).sum(axis=-1),
        "losses": (ranks[:, first] > ranks[:, second]).sum(axis=-1),
    }
