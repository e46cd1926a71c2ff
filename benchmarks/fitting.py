"""A REML P-spline against mgcv in the same run, and every method on a million observations.

Run with ``python -m benchmarks.fitting``. It needs Rscript with mgcv.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy.special import expit

import measures as ms
from measures.fitting import METHODS

SAMPLES = 40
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


def seconds(x: np.ndarray, y: np.ndarray, method: str, family: str = "gaussian") -> float:
    start = time.perf_counter()
    ms.fit(x, y, method, family)
    return time.perf_counter() - start


def against_mgcv() -> None:
    samples = [observations(500, seed) for seed in range(SAMPLES)]
    seconds(*samples[0], "pspline(k=20)")
    ours = np.median([seconds(x, y, "pspline(k=20)") for x, y in samples])
    rows = np.vstack([np.column_stack([0 * x + i, x, y]) for i, (x, y) in enumerate(samples)])
    with tempfile.TemporaryDirectory() as folder:
        data, script = Path(folder, "samples.csv"), Path(folder, "mgcv.R")
        np.savetxt(data, rows, delimiter=",", header="sample,x,y", comments="")
        script.write_text(MGCV)
        one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.check_output(["Rscript", script, data], text=True, env=one_thread)
    gam, bam = map(float, printed.split())
    print("| REML P-spline, n = 500, k = 20 | Median ms | Relative |\n|---|--:|--:|")
    for name, time_taken in {"`ms.fit`": ours, "mgcv `gam`": gam, "mgcv `bam`": bam}.items():
        print(f"| {name} | {1000 * time_taken:.2f} | {time_taken / ours:.1f} |")


def at_scale() -> None:
    print(
        "\n| Method | 100,000: s | Million: s | 100,000: MB | Million: MB | Million, binomial: s |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for method in METHODS:
        times, sizes = [], []
        for n, family in ((10**5, "gaussian"), (10**6, "gaussian"), (10**6, "binomial")):
            x, y = observations(n, 0, family)
            x = x.round(1) if method == "ordinal" else x
            times.append(seconds(x, y, method, family))
            if family == "gaussian":
                tracemalloc.start()
                ms.fit(x, y, method)
                sizes.append(tracemalloc.get_traced_memory()[1] / 1e6)
                tracemalloc.stop()
        print(
            f"| {method} | {times[0]:.2f} | {times[1]:.2f} | {sizes[0]:.0f} | {sizes[1]:.0f} "
            f"| {times[2]:.1f} |"
        )
        sys.stdout.flush()


if __name__ == "__main__":
    against_mgcv()
    at_scale()
