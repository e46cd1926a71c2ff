import asyncio
import os
import subprocess
import sys

import pytest

from measures.dashboard.workers import Lane, in_worker, stop_workers
from measures.errors import MeasuresError


@pytest.fixture(autouse=True)
def no_workers_left():
    yield
    stop_workers()


def test_each_lane_is_one_process_of_its_own():
    async def process_ids():
        return [await in_worker(lane, "os:getpid") for lane in (Lane.DATA, Lane.DATA, Lane.PLOTS)]

    first, again, other = asyncio.run(process_ids())
    assert first == again
    assert len({first, other, os.getpid()}) == 3


def test_a_worker_that_dies_gives_a_message_and_is_replaced():
    with pytest.raises(MeasuresError, match="was stopped"):
        asyncio.run(in_worker(Lane.DATA, "os:_exit", 1))
    assert asyncio.run(in_worker(Lane.DATA, pow, 2, 10)) == 1024


def test_the_server_process_leaves_plotnine_to_its_worker():
    script = "import sys, app; print({'plotnine', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
