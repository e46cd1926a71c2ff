"""What the benchmarks share: a stopwatch and a Markdown table."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median time that the work takes."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(elapsed: float) -> str:
    if elapsed >= 1:
        return f"{elapsed:.1f} s"
    return f"{elapsed * 1e3:.{1 if elapsed < 0.01 else 0}f} ms"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header)):
        print("| " + " | ".join(row) + " |")
    for cells in rows:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
