"""How a study scales with cores and with repetitions: ``python -m benchmarks.studies``.

Every row is the whole command on the splines-vs-fp preset (8 scenarios, 4 methods, 228 measures),
from its start. Memory is the peak of its largest process. Needs Linux or macOS.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.timing import duration, print_table

FEW, MANY = 20, 200


class Cost(NamedTuple):
    tables: float
    report: float
    megabytes: float


def cost(repetitions: int, jobs: int) -> Cost:
    with TemporaryDirectory() as out:
        options = ["--out", out, "--repetitions", str(repetitions), "--jobs", str(jobs)]
        command = [sys.executable, "-m", "measures", "study", "splines-vs-fp", *options]
        start = time.time()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{' '.join(command)} failed.")
        tables = (Path(out) / "summary.csv").stat().st_mtime - start
        peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Cost(tables, time.time() - start, peak)


def main() -> None:
    few, one, two = cost(FEW, 1), cost(MANY, 1), cost(MANY, 2)
    runs = {
        f"{FEW} repetitions, one core": few,
        f"{MANY} repetitions, one core": one,
        f"{MANY} repetitions, two cores": two,
    }
    rows = [
        (name, duration(run.tables), duration(run.report), f"{run.megabytes:.0f} MB")
        for name, run in runs.items()
    ]
    growth = [f"{large / small:.2f}×" for large, small in zip(one, few, strict=True)]
    gain = [f"{one.tables / two.tables:.2f}×", f"{one.report / two.report:.2f}×", ""]
    rows += [("Ten times the repetitions cost", *growth), ("Two cores are faster by", *gain)]
    print_table(["splines-vs-fp", "To summary.csv", "To report.html", "Peak memory"], rows)


if __name__ == "__main__":
    main()
