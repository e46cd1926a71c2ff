"""The Studies page's work. It runs in a worker process, and never loads a visitor's code."""

import io
import pickle
import time
import zipfile
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from measures.curve_set import CurveSet
from measures.dashboard.study_worker import budget
from measures.dashboard.study_worker.shown import Line, MeasureTable, Prepared, Shown
from measures.errors import StudyError
from measures.fitting import least_observations
from measures.studies import findings
from measures.studies.design import Study
from measures.studies.design_file import parse_study
from measures.studies.folder import StudyFolder
from measures.studies.layout import Block
from measures.studies.outcomes import describe, expand
from measures.studies.report import Figure, Report, overview_html
from measures.studies.results import StudyResults, open_study
from measures.studies.simulation import Simulation

_BLOCK_SIZE = 10
Design = tuple[str | None, dict[str, Any]]
"""A study file's text, if any, and the keys that the page's fields set."""


def design_text(design: Design) -> str:
    return _study(design).to_toml()


def _study(design: Design) -> Study:
    text, keys = design
    if text is None:
        return Study(**keys)
    if len(text) > budget.CHARACTERS:
        raise StudyError(f"This page takes a study file of up to {budget.CHARACTERS:,} characters.")
    return parse_study(text).changed(**keys)


@lru_cache(maxsize=8)
def _simulation(design: str) -> Simulation:
    """With short blocks, so that visitors take turns and Cancel is prompt."""
    study = parse_study(design)
    curves = len(study.methods) * max(len(truth.terms) for truth in study.truths.values())
    return Simulation(study, max(1, min(_BLOCK_SIZE, 100_000 // (curves * max(*study.n, 1000)))))


def prepare(design: Design, folder: Path) -> Prepared:
    study = _study(design)
    terms = max(len(truth.terms) for truth in study.truths.values())
    cells = study.scenario_count * len(study.methods)
    rows = cells * terms * len(expand(study.measures))
    coefficients = max(
        least_observations([method.for_term(term).term() for term in truth.terms]) - 1
        for truth in study.truths.values()
        for method in study.methods.values()
    )
    budget.require(
        {
            "fits": cells * study.repetitions,
            "observations in a sample": max(study.n),
            "scenarios": study.scenario_count,
            "methods": len(study.methods),
            "coefficients in a model": coefficients,
            "values": rows * study.repetitions,
            "rows of the summary": rows,
        }
    )
    text = study.to_toml()
    layout = StudyFolder.claim(folder, _simulation(text).manifest).layout
    blocks = sorted(layout.blocks(), key=lambda block: block.start)
    rounds = [[(*block,) for block in same] for _, same in groupby(blocks, lambda b: b.start)]
    return Prepared(text, study.title, study.repetitions, rounds)


def run_block(design: str, folder: Path, block: tuple[int, int, int]) -> float:
    """Runs and stores a block, and returns the seconds of computing that it took."""
    start, simulation = time.process_time(), _simulation(design)
    StudyFolder.open(folder).store(simulation.task(Block(*block))())
    return time.process_time() - start


def finish(design: str, folder: Path, repetitions: int) -> Shown:
    """The results of the first so many repetitions."""
    design = _simulation(design).study.changed(repetitions=repetitions).to_toml()
    results = StudyResults.of(StudyFolder.open(folder).shortened(_simulation(design).manifest))
    results.write_tables()
    layout, summary = results.layout, results.tables.methods
    overview = findings.overview(summary, layout)
    rows = findings.with_differences(summary, results.tables.pairs, overview.index[0])
    rows["label"] = findings.row_labels(rows, layout)
    by_measure = rows.groupby("measure")
    return Shown(
        design=design,
        title=layout.title,
        size=findings.size(layout),
        repetitions=repetitions,
        notes=results.notes,
        methods=layout.methods,
        scenarios=layout.labels(),
        terms=[list(scenario.domains) for scenario in layout.scenarios],
        overview=overview_html(overview, layout.methods),
        reference=overview.index[0],
        measures={name: _table(name, by_measure.get_group(name)) for name in layout.measures},
    )


def _table(measure: str, rows: pd.DataFrame) -> MeasureTable:
    mean = rows["mean"].to_numpy()
    margin = findings.margin(rows["mcse"], findings.finite_count(rows))
    finite = np.isfinite(mean)
    bars = np.column_stack([mean - margin, mean, mean + margin])
    axis = ""
    if finite.any():
        if findings.spans_widely(mean[finite]):
            bars, axis = np.log(np.maximum(bars, mean[finite].min() / 3)), "logarithmic axis"
        bars = (bars - bars[finite].min()) / (np.ptp(bars[finite]) or 1.0)
    lines = [
        Line(
            row["label"],
            row["method"],
            findings.with_error(row["mean"], row["mcse"]),
            (bar[0], bar[1], bar[2]) if drawn else None,
            row["mean_rank"],
            findings.difference(row),
            findings.unusable(row),
            row["note"],
        )
        for row, bar, drawn in zip(rows.to_dict("records"), bars.tolist(), finite, strict=True)
    ]
    words = describe(measure)
    return MeasureTable(words.title, words.sentence, axis, lines)


def curve_set(design: str, scenario: int, repetition: int, term: str | None) -> CurveSet:
    return _simulation(design).curve_set(scenario, repetition, term)


def figure(folder: Path, measure: str) -> bytes:
    from measures.plots.theme import to_bytes

    return to_bytes(open_study(folder).figure(measure), "pdf")


def latex(folder: Path, measure: str) -> str:
    return open_study(folder).to_latex(measure)


def drawings(folder: Path) -> list[bytes]:
    """The report's drawing tasks, for `run_sealed`."""
    return [pickle.dumps(task) for task in Report(open_study(folder)).drawings]


def write_report(folder: Path, figures: list[Figure]) -> None:
    results = open_study(folder)
    results.folder.write("report.html", Report(results).render(figures).encode())


def archive(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for path in sorted(folder.rglob("*.*")):
            packed.write(path, "study" / path.relative_to(folder))
    return buffer.getvalue()
