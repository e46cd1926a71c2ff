from dataclasses import replace

import pytest

from measures.lessons import lessons
from measures.measure import Measure

BY_FIGURE = {lesson.figure: lesson for lesson in lessons()}


def test_figures_5_to_11_have_lessons_on_the_papers_examples():
    assert [BY_FIGURE[figure].example for figure in range(5, 12)] == [1, 2, 4, 2, 4, 1, 2]
    assert len({lesson.key for lesson in lessons()}) == len(lessons())


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.key)
def test_a_lesson_compares_measures_that_disagree(lesson):
    assert lesson.asks in lesson.measures
    assert 2 <= len(lesson.measures) <= 3
    first, *others = lesson.curve_set.score(lesson.measures).ranks.tolist()
    assert all(ranks != first for ranks in others)


@pytest.mark.parametrize(
    ("figure", "winners"), [(5, "D"), (6, "D"), (7, "D"), (8, "E"), (9, "B"), (10, "AB"), (11, "B")]
)
def test_answers_are_those_that_the_takeaways_rely_on(figure, winners):
    assert BY_FIGURE[figure].winners == list(winners)


def test_the_answer_follows_the_measure():
    assert replace(BY_FIGURE[10], asks=Measure("integral")).winners == ["E"]
    assert replace(BY_FIGURE[11], asks=Measure("expectation", derivative=1)).winners == ["B"]
