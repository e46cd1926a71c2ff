from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from measures.cli import main

LONG = Path(__file__).parents[1] / "user_files" / "simulation_long.csv"


@pytest.fixture
def command(tmp_path):
    def invoke(*arguments):
        fixed = ["--out", str(tmp_path / "out"), "--jobs", "1"]
        return CliRunner().invoke(main, ["study", *map(str, arguments), *fixed])

    return invoke


def test_a_preset_runs_with_a_progress_bar(command, tmp_path):
    result = command("splines-vs-fp", "--repetitions", 1, "--no-report")
    assert result.exit_code == 0, result.output
    assert "Repetitions" in result.stderr
    assert "8 scenarios × 1 repetition, 4 methods, 228 measures" in result.stdout
    assert len(pd.read_csv(tmp_path / "out" / "summary.csv")) == 8 * 4 * 228


def test_a_table_gets_the_report(command, tmp_path):
    result = command(LONG, "--truth", "sin(2*pi*x)", "--measure", "integral:absolute:0")
    assert result.exit_code == 0, result.output
    assert "gam failed" in result.stdout
    assert "<strong>ns4</strong> failed in 1" in (tmp_path / "out/report.html").read_text("utf-8")


def test_code_runs_only_with_its_option(command, design, tmp_path):
    (tmp_path / "mine.py").write_text("def fit(x, y):\n    return lambda x: x\n")
    path = tmp_path / "study.toml"
    path.write_text(design().to_toml() + '[methods.mine]\ncallable = "mine.py:fit"\n')
    refused = command(path, "--no-report")
    assert refused.exit_code == 1
    assert "--allow-code" in refused.stderr
    assert "mine" in command(path, "--no-report", "--allow-code").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.toml"], "Cannot read missing.toml"),
        (["monotone", "--truth", "x"], "--truth is for a table"),
        ([LONG, "--repetitions", 3], "are for a .toml design"),
        (["monotone", "--scheduler", "tcp://127.0.0.1:1"], "either it or jobs"),
    ],
)
def test_mistakes_go_to_stderr(command, arguments, message):
    result = command(*arguments)
    assert result.exit_code != 0
    assert message in result.stderr
