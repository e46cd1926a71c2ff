import numpy as np
import pandas as pd
import pytest

from measures.errors import FileError
from measures.files import observations
from measures.files.question import Question
from measures.files.table import read_table

RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame({"age": RNG.integers(20, 80, 60), "bmi": RNG.normal(27, 4, 60)})


def test_no_sample_export_is_taken_for_observations(user_files):
    tables = [read_table(path) for path in user_files.iterdir() if path.suffix != ".md"]
    assert [observations.looks_like_observations(table) for table in tables] == [False] * 16


def test_two_columns_are_predictor_and_outcome():
    table = read_table(PEOPLE.to_csv().encode())
    assert observations.looks_like_observations(table)
    assert observations.observed_columns(table) == ("age", "bmi")
    assert observations.observed_columns(table, x="BMI") == ("bmi", "age")


def test_of_three_columns_none_is_guessed():
    table = read_table(PEOPLE.assign(height=PEOPLE.age * 2))
    with pytest.raises(Question, match="Which column is the predictor"):
        observations.fit_arguments(table, *observations.observed_columns(table))


def test_yes_and_no_are_a_binary_outcome():
    table = read_table(b"age,ill,sick\n30,TRUE,no\n40,NA,Yes\n50,FALSE,maybe\n")
    outcome = observations.fit_arguments(table, "age", "ill")["y"]
    assert outcome == pytest.approx([1, np.nan, 0], nan_ok=True)
    with pytest.raises(FileError, match="'sick' must hold numbers"):
        observations.fit_arguments(table, "age", "sick")


@pytest.mark.parametrize("text", ["1.5\n2\n4.25", "age\n1,5\n2\n4,25", "bmi,x\n9,1.5\n8,2\n7,4.25"])
def test_a_sample_of_x(text):
    assert observations.read_sample(read_table(text.encode()), "x").tolist() == [1.5, 2, 4.25]


@pytest.mark.parametrize("predictor", ["age", "sbp"])
def test_a_bad_cell_in_another_column_does_not_hide_observations(predictor):
    rows = np.random.default_rng(0).normal(size=(30, 3)).astype(str)
    rows[7, 2] = "<0.1"
    text = "\n".join([f"{predictor},y,crp", *map(",".join, rows)])
    assert observations.looks_like_observations(read_table(text.encode()))
