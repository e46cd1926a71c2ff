"""A run on the Studies page, with the real worker process but no browser."""

import asyncio

import pytest

from measures.dashboard.studies.run import Run
from measures.dashboard.study_worker import budget
from measures.dashboard.workers import stop_workers
from measures.studies.results import open_study


@pytest.fixture(scope="module", autouse=True)
def _end_the_worker():
    yield
    stop_workers()


def test_a_run_stops_at_the_time_limit_with_a_whole_folder(design, monkeypatch):
    monkeypatch.setattr(budget, "SECONDS", 0)
    run = asyncio.run(Run((design(repetitions=500).to_toml(), {})).finish())
    assert "time limit" in run.stopped
    assert 0 < run.shown.repetitions < 500
    assert open_study(run.folder).values()["repetition"].max() == run.shown.repetitions
    run.discard()


def test_a_visitor_who_leaves_mid_run_leaves_no_files(design):
    async def leave(run):
        running = asyncio.create_task(run.finish())
        await asyncio.sleep(0)
        run.discard()
        await running

    asyncio.run(leave(run := Run((design().to_toml(), {}))))
    assert not run.folder.exists()
