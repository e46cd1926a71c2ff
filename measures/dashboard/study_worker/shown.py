"""What the worker hands to the page: plain values, so the server loads no study code."""

import pickle
from dataclasses import dataclass
from typing import Any, NamedTuple


class Prepared(NamedTuple):
    """A checked study. Each round adds repetitions to all scenarios, one block for each."""

    design: str
    title: str
    repetitions: int
    rounds: list[list[tuple[int, int, int]]]


class Line(NamedTuple):
    """One method in one scenario. ``bar`` places its interval's ends and its mean from 0 to 1."""

    scenario: str
    method: str
    mean: str
    bar: tuple[float, float, float] | None
    rank: float
    difference: str
    unusable: str
    note: str


class MeasureTable(NamedTuple):
    title: str
    sentence: str
    axis: str
    lines: list[Line]


@dataclass(frozen=True)
class Shown:
    """A finished study."""

    design: str
    title: str
    size: str
    repetitions: int
    notes: list[str]
    methods: list[str]
    scenarios: list[str]
    terms: list[list[str]]
    overview: str  # HTML
    reference: str
    measures: dict[str, MeasureTable]


def run_sealed(task: bytes) -> Any:
    """Runs a task that the studies worker made, which the server passed on unopened."""
    return pickle.loads(task)()
