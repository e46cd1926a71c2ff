"""Tables of points into curves, and files into scores: ``python -m benchmarks.files``."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import duration, print_table, seconds
from measures.curves.curve import Curve
from measures.files.curves import read_curves
from measures.files.repetitions import read_repetitions


def wave(x: np.ndarray, shift: float = 0) -> np.ndarray:
    return np.sin(7 * x + shift) + np.exp(-30 * (x - 0.6) ** 2)


def points() -> Iterator[tuple[str, str]]:
    for n, decimals in ((26, 8), (501, 3), (100_000, 15), (100_000, 3)):
        x = np.linspace(0, 1, n)
        build = partial(Curve.from_points, x, wave(x).round(decimals), 1 + x**2)
        case = f"`from_points`: {n:,} points, {decimals} decimals, {len(build().breaks) - 1} pieces"
        yield case, duration(seconds(build, 3))


def files(folder: Path) -> Iterator[tuple[str, str]]:
    for rows, count, suffix in (
        (101, 3, "csv"),
        (100_000, 3, "csv"),
        (201, 200, "csv"),
        (5000, 3, "xlsx"),
    ):
        x = np.linspace(0, 1, rows)
        table = pd.DataFrame(
            {"x": x, "truth": wave(x)} | {f"m{k}": wave(x, k / 99) for k in range(1, count + 1)}
        )
        path = folder / f"curves.{suffix}"
        (table.to_csv if suffix == "csv" else table.to_excel)(path, index=False)
        size = f"{rows:,} rows, {count} estimates, {suffix}"
        yield f"`read_curves`: {size}", duration(seconds(partial(read_curves, path)))
        command = [sys.executable, "-m", "measures", "score", path, "--distribution", "beta(2,2)"]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        yield f"`curve-measures score`, 228 measures: {size}", duration(seconds(run))

    index = pd.MultiIndex.from_product(
        [["gam", "fp2"], range(5000), np.linspace(0, 1, 100).round(4)]
    )
    long = index.to_frame(index=False, name=["method", "rep", "x"])
    long.assign(estimate=wave(long["x"].to_numpy()).round(6)).to_csv(
        folder / "long.csv", index=False
    )
    read = partial(read_repetitions, folder / "long.csv")
    yield f"`read_repetitions`: {len(long):,} rows", duration(seconds(read))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Case", "Time"], [*points(), *files(Path(scratch))])
