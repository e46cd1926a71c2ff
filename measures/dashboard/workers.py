"""Worker processes, for work that would hold up other visitors' clicks.

Each lane is one process, so a long study never delays a picture and only one process pays for
plotnine. A lane starts when first needed, and gives its memory back when it has been idle.
"""

import asyncio
import gc
import os
import time
from collections.abc import Callable
from concurrent.futures import Executor
from concurrent.futures.process import BrokenProcessPool
from enum import Enum
from pkgutil import resolve_name
from typing import Any

from measures.errors import MeasuresError


class Lane(Enum):
    PLOTS = "plots"
    DATA = "data"
    STUDIES = "studies"


_IDLE_SECONDS = {Lane.PLOTS: 900, Lane.DATA: 120, Lane.STUDIES: 30}
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    # Has glibc hand a figure's or a table's large buffers back as soon as they are freed.
    "MALLOC_MMAP_THRESHOLD_": str(2**21),
}
_executors: dict[Lane, Any] = {}


async def in_worker(lane: Lane, job: Callable[..., Any] | str, /, *args: Any, **kwargs: Any) -> Any:
    """Run a job in a lane's process, after the jobs already waiting there.

    A job given as ``"module:function"`` is imported by the worker alone. Await this in an
    extended task or a download, never in an effect or output: those hold every visitor's lock.
    """
    executor = _executor(lane)
    try:
        return await asyncio.wrap_future(executor.submit(_run, job, args, kwargs))
    except BrokenProcessPool:
        if _executors.get(lane) is executor:
            del _executors[lane]
        raise MeasuresError(
            "The computation was stopped, perhaps for lack of memory. Try again with less data."
        ) from None


def stop_workers() -> None:
    while _executors:
        _executors.popitem()[1].shutdown(kill_workers=True)
    # The server now ends by a signal, which would leave the workers' semaphores unreleased.
    gc.collect()


def _executor(lane: Lane) -> Executor:
    from loky import ProcessPoolExecutor

    if lane not in _executors:
        _executors[lane] = ProcessPoolExecutor(
            max_workers=1, timeout=_IDLE_SECONDS[lane], env=_ENVIRONMENT, initializer=_give_way
        )
    return _executors[lane]


def _give_way() -> None:
    """Let the server, which answers the clicks, have the processor first."""
    if hasattr(os, "nice"):
        os.nice(5)


def _run(job: Callable[..., Any] | str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    function = resolve_name(job) if isinstance(job, str) else job
    began = time.monotonic()
    try:
        return function(*args, **kwargs)
    finally:
        # A long job leaves cycles that hold much memory, such as a figure with its pixels.
        if time.monotonic() - began > 0.25:
            gc.collect()
