"""A study's report: one HTML file that needs nothing else."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from numpy.typing import NDArray

from measures import wording
from measures.measure import Measure, catalog
from measures.measure_map import MeasureMap, map_ranks
from measures.plots.palette import colours
from measures.resources import WWW
from measures.studies import findings
from measures.studies.folder import StudyFolder
from measures.studies.outcomes import OUTCOMES, describe
from measures.studies.results import StudyResults
from measures.studies.workers import Workers, keyed

Figure = tuple[tuple[str, Any], bytes]
_CURVES_DRAWN = 15
_MOST_PANELS = 40
_MOST_MEASURES = 6
_MOST_POOLED = 1000
# By name, so that only a process that draws pays for importing plotnine.
_FIGURES = "measures.studies.figures"
_TEMPLATES = Path(__file__).parent / "templates"


def write_report(results: StudyResults, workers: Workers) -> None:
    report = Report(results)
    results.folder.write("report.html", report.render(workers(report.drawings)).encode())


class Report:
    """Its ``drawings`` are separate tasks that may run anywhere; `render` takes their results."""

    def __init__(self, results: StudyResults) -> None:
        self.results, self.layout = results, results.layout
        self.summary = results.tables.methods
        self.overview = findings.overview(self.summary, self.layout)
        self.reference = self.overview.index[0]
        self.differences = findings.against(results.tables.pairs, self.reference)
        self.small_set, self.pooled = _small_set(results.folder)
        self.featured = self._featured()
        self.drawn = self._scenarios_drawn()
        self.drawings = [*map(self._curves, self.drawn)]
        self.drawings += [task for name in self.featured for task in self._intervals(name)]

    def _featured(self) -> list[str]:
        """The measures that get figures: those listed first, or, of the catalog, the small set."""
        measures, listed = self.layout.measures, [str(measure) for measure in catalog()]
        if self.small_set and set(listed) <= set(measures):
            # The catalog follows, in its own order, the measures that were asked for by name.
            named = next(
                count
                for count in range(len(measures) + 1)
                if measures[count:] == [name for name in listed if name not in measures[:count]]
            )
            measures = [*measures[:named], *map(str, self.small_set.proposed)]
        return list(dict.fromkeys(measures))[:_MOST_MEASURES]

    def _scenarios_drawn(self) -> list[int]:
        scenarios = self.layout.scenarios
        panels = len(self.layout.methods) * max(len(scenario.domains) for scenario in scenarios)
        count = np.clip(_MOST_PANELS // panels, 1, len(scenarios))
        return np.linspace(0, len(scenarios) - 1, count).round().astype(int).tolist()

    def _curves(self, scenario: int) -> Callable[[], Figure]:
        lines = _lines(self.results.folder, scenario)
        return partial(
            keyed, ("curves", scenario), f"{_FIGURES}:fitted_curves", lines, self.layout.methods
        )

    def _intervals(self, measure: str) -> Iterable[Callable[[], Figure]]:
        means = self.summary[self.summary["measure"] == measure]
        pairs = self.differences[self.differences["measure"] == measure]
        tables = {
            "means": (means, "finite_mean", "finite_mcse", findings.finite_count(means)),
            "differences": (pairs, "difference", "mcse", pairs["pairs"]),
        }
        for kind, (rows, value, error, count) in tables.items():
            planned = [self.layout.scenarios[index].repetitions for index in rows.index]
            table = rows[["term", "method"]].assign(
                value=rows[value],
                margin=findings.margin(rows[error], count),
                complete=count == planned,
            )
            if len(table := table[np.isfinite(table["value"])]):
                wide = findings.spans_widely(table["value"].to_numpy())
                axis = "differences" if kind == "differences" else "log" if wide else "linear"
                settings = self.layout.labels(), self.layout.methods, axis
                yield partial(keyed, (kind, measure), f"{_FIGURES}:intervals", table, *settings)

    def render(self, figures: Iterable[Figure]) -> str:
        environment = Environment(
            loader=FileSystemLoader(_TEMPLATES),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=StrictUndefined,
        )
        ranks = findings.mean_ranks(self.summary, self.layout)
        return environment.get_template("report.html").render(
            report=self,
            layout=self.layout,
            labels=self.layout.labels(),
            design=self.results.folder.manifest.design,
            figures={key: _data_url("image/svg+xml", svg) for key, svg in figures},
            colours=colours(self.layout.methods),
            failures=findings.failures(self.summary),
            by_measure=ranks.groupby("measure").mean().loc[self.layout.measures],
            by_scenario=findings.comparable(ranks).groupby(level=0).mean(),
            curves_drawn=_CURVES_DRAWN,
            style=_style(),
            findings=findings,
            wording=wording,
            describe=describe,
            formula=lambda name: "" if name in OUTCOMES else wording.mathml(Measure.parse(name)),
        )

    def rows(self, measure: str) -> Iterable[Any]:
        """A measure's summary, each row with its paired difference from the reference."""
        means, pairs = (table[table["measure"] == measure] for table in self.results.tables)
        return findings.with_differences(means, pairs, self.reference).itertuples()

    def gaps(self, measure: str) -> list[tuple[str, str, str]]:
        """For each method with values that are not finite: its name, their counts and a reason."""
        rows = self.summary[(self.summary["measure"] == measure) & (self.summary["note"] != "")]
        return [
            (
                str(method),
                findings.unusable(group[findings.UNUSABLE].sum()),
                re.sub("^(Infinite|Undefined): ", "One reason: ", group["note"].iloc[0]),
            )
            for method, group in rows.groupby("method", sort=False)
        ]


def _small_set(folder: StudyFolder) -> tuple[MeasureMap | None, int]:
    """The measures grouped by their ranks in each scenario's first repetitions, and how many."""
    layout = folder.layout
    measures = [name for name in layout.measures if name not in OUTCOMES]
    if len(measures) < 2 or len(layout.methods) < 2:
        return None, 0
    each = -(-_MOST_POOLED // sum(len(scenario.domains) for scenario in layout.scenarios))
    cases = []
    for index, scenario in enumerate(layout.scenarios):
        rows = [name not in OUTCOMES for _, name in scenario.rows]
        for block in layout.blocks(index):
            if block.start >= each:
                break
            ranks = (
                folder.read("values", block, ["rank"])[0].to_numpy().reshape(layout.shape(block))
            )
            by_case = ranks[rows, :, : each - block.start].transpose(2, 0, 1)
            cases.append(by_case.reshape(-1, len(measures), len(layout.methods)))
    pooled = np.concatenate(cases)
    return map_ranks(pooled, measures, layout.methods), len(pooled)


def _lines(folder: StudyFolder, scenario: int) -> pd.DataFrame:
    """The truth, each method's mean curve and its first few fits, point by point."""
    layout = folder.layout
    terms = list(layout.scenarios[scenario].domains)

    def column(block: Any, name: str) -> NDArray:
        points = folder.read("curves", block, [name])[0].combine_chunks().flatten().to_numpy()
        return points.reshape(len(terms), len(layout.methods), block.size, -1)

    first = next(layout.blocks(scenario))
    x, truth = (column(first, name)[:, :, :1] for name in ("x", "true_value"))
    total, count, fits = np.zeros_like(x), np.zeros_like(x), []
    with np.errstate(invalid="ignore"):
        for block in layout.blocks(scenario):
            estimates = column(block, "estimate")
            total += np.nansum(estimates, axis=2, keepdims=True)
            count += np.sum(~np.isnan(estimates), axis=2, keepdims=True)
            if block.start < _CURVES_DRAWN:
                fits.append(estimates[:, :, : _CURVES_DRAWN - block.start])
        y = np.concatenate([truth, total / count, *fits], axis=2)
    lines = ["truth", "mean", *map(str, range(1, y.shape[2] - 1))]
    index = pd.MultiIndex.from_product(
        [terms, layout.methods, lines, range(y.shape[3])], names=["term", "method", "line", "point"]
    )
    points = {"x": np.broadcast_to(x, y.shape).ravel(), "y": y.ravel()}
    return pd.DataFrame(points, index).reset_index()


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _style() -> str:
    """The dashboard's look, with its fonts inside, then the report's own rules."""
    sheets = WWW / "app.css", WWW / "components.css", WWW / "studies.css", _TEMPLATES / "report.css"
    return re.sub(
        r"fonts/[\w.-]+\.woff2",
        lambda font: _data_url("font/woff2", (WWW / font[0]).read_bytes()),
        "".join(sheet.read_text("utf-8") for sheet in sheets),
    )
