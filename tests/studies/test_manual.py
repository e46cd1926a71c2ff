import re
from pathlib import Path

import pytest

from measures.studies.design_file import parse_study
from measures.studies.runner import run_study

MANUAL = (Path(__file__).parents[2] / "docs" / "studies.md").read_text("utf-8")


@pytest.mark.parametrize(
    "text", re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL), ids=["one term", "two terms"]
)
def test_the_manuals_designs_run(text, tmp_path):
    summary = run_study(parse_study(text), tmp_path, repetitions=2, jobs=1, report=False).summary
    assert summary["mean"].notna().all()
