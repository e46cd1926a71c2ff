"""The lessons in examples_data/lessons/. Their answers are computed, never stored."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from measures.curve_set import CurveSet
from measures.examples import DEFAULT_DISTRIBUTION, example
from measures.measure import Measure
from measures.resources import EXAMPLES_DATA


@dataclass(frozen=True)
class Lesson:
    """A question about who wins under the measure that it ``asks``, one of ``measures``.

    ``key`` names it in links, and ``figure`` is the figure of the paper that it follows.
    """

    key: str
    title: str
    example: int
    measures: tuple[Measure, ...]
    asks: Measure
    question: str
    takeaway: str
    figure: int | None = None
    distribution: str = DEFAULT_DISTRIBUTION

    @property
    def curve_set(self) -> CurveSet:
        return example(self.example, self.distribution)

    @cached_property
    def ranks(self) -> dict[str, float]:
        """Each estimate's rank under the measure asked about."""
        scores = self.curve_set.score([self.asks])
        return dict(zip(scores.names, scores.ranks[0].tolist(), strict=True))

    @property
    def winners(self) -> list[str]:
        """Every right answer: more than one in a tie."""
        best = np.fmin.reduce(list(self.ranks.values()))
        return [name for name, rank in self.ranks.items() if rank == best]


@cache
def lessons() -> tuple[Lesson, ...]:
    """The lessons, in the order of the numbers that begin their files' names.

    >>> lessons()[5].key, lessons()[5].winners
    ('errors-that-cancel', ['A', 'B'])
    """
    found = []
    for path in sorted((EXAMPLES_DATA / "lessons").glob("*.toml")):
        fields = tomllib.loads(path.read_text("utf-8"))
        fields["measures"] = tuple(map(Measure.parse, fields["measures"]))
        fields["asks"] = Measure.parse(fields["asks"])
        found.append(Lesson(key=path.stem.partition("-")[2], **fields))
    return tuple(found)
