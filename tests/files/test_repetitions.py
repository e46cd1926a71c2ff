import pandas as pd
import pytest

from measures.files.question import Question
from measures.files.repetitions import read_repetitions, study_command
from measures.files.table import read_table

WIDE = pd.DataFrame(
    [(n, r, x, x, n + x, r - x) for n in (50, 200) for r in (1, 2) for x in (0.0, 0.5, 1.0)],
    columns=["n", "sim", "x", "truth", "gam", "fp2"],
)


def test_a_long_file_keeps_its_failed_repetitions(user_files):
    file = pd.read_csv(user_files / "simulation_long.csv", dtype={"rep": str})
    found = read_repetitions(user_files / "simulation_long.csv")
    assert found.factors == ("scenario",)
    assert found.table.repetition.tolist() == file.rep.tolist()
    assert found.table.se.tolist() == pytest.approx(file.se.tolist(), nan_ok=True)
    assert found.table.estimate.isna().sum() == 26


def test_a_column_for_each_method():
    found = read_repetitions(WIDE)
    assert found.factors == ("n",)
    last = found.table.drop(columns="se").iloc[-1].tolist()
    assert (len(found.table), last) == (24, ["200", "fp2", "2", 1, 1, 1])


def test_an_unfamiliar_counter_is_asked_for():
    table = WIDE.rename(columns={"sim": "Lauf"})
    with pytest.raises(Question, match="'n' or 'Lauf'"):
        read_repetitions(table)
    assert read_repetitions(table, repetition="Lauf").factors == ("n",)


@pytest.mark.parametrize("counter", ["i", "isim", "sim_no", "Simulation", "rep.id"])
def test_usual_counters_are_recognised(counter):
    assert read_repetitions(WIDE.rename(columns={"sim": counter})).factors == ("n",)


@pytest.mark.parametrize(("name", "shown"), [("fits.csv", "fits.csv"), ("a; rm b.csv", "FILE")])
def test_only_repetitions_are_pointed_to_a_study(name, shown):
    def command(rows):
        return study_command(read_table(rows.to_csv().encode(), name))

    assert command(WIDE) == f"curve-measures study {shown} --out results"
    assert command(WIDE.query("sim == 1")) == ""
