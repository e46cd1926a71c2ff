"""A REML P-spline against mgcv in the same run, and every method on a million observations.

Run with ``python -m benchmarks.fitting``. It needs Rscript with mgcv.
"""

import os
import subprocess
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import expit

import measures as ms
from benchmarks.timing import duration, print_table, seconds
from measures.fitting import METHODS

SAMPLES = 200
MGCV = """
suppressMessages(library(mgcv))
sets <- split(read.csv(commandArgs(TRUE)[1]), ~ sample)
model <- y ~ s(x, bs = "ps", k = 20)
fits <- list(function(d) gam(model, data = d, method = "REML"), function(d) bam(model, data = d))
for (fit in fits) {
  fit(sets[[1]])
  cat(median(sapply(sets, function(d) {
    start <- Sys.time(); fit(d); as.numeric(Sys.time() - start, units = "secs")
  })), "")
}
"""


def observations(n: int, seed: int, family: str = "gaussian") -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    x = rng.random(n)
    signal = np.sin(rng.uniform(3, 12) * x)
    if family == "binomial":
        return x, rng.random(n) < expit(signal)
    return x, signal + rng.normal(0, 0.3, n)


def against_mgcv() -> None:
    samples = [observations(500, seed) for seed in range(SAMPLES)]
    ours = np.median([seconds(partial(ms.fit, x, y, "pspline", k=20)) for x, y in samples])
    rows = np.vstack([np.column_stack([0 * x + i, x, y]) for i, (x, y) in enumerate(samples)])
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "samples.csv"), Path(folder, "mgcv.R")
        np.savetxt(data, rows, delimiter=",", header="sample,x,y", comments="")
        script.write_text(MGCV)
        one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.check_output(["Rscript", script, data], text=True, env=one_thread)
    gam, bam = map(float, printed.split())
    times = {"`ms.fit`": ours, "mgcv `gam`": gam, "mgcv `bam`": bam}
    print_table(
        ["REML P-spline, n = 500, k = 20", "Median", "Relative"],
        ([name, f"{1000 * each:.2f} ms", f"{each / ours:.1f}"] for name, each in times.items()),
    )


def time_and_memory(method: str) -> Iterator[str]:
    yield method
    for family in ("gaussian", "binomial"):
        for n in (10**5, 10**6):
            x, y = observations(n, 0, family)
            work = partial(ms.fit, x.round(1) if method == "ordinal" else x, y, method, family)
            tracemalloc.start()
            work()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield f"{duration(seconds(work))}, {peak / 1e6:.0f} MB"


if __name__ == "__main__":
    against_mgcv()
    print()
    print_table(
        [
            "Method",
            "Gaussian, 100,000",
            "Gaussian, million",
            "Binomial, 100,000",
            "Binomial, million",
        ],
        map(time_and_memory, METHODS),
    )
