"""Studies that were run elsewhere: a long table of fitted curves gets the same results."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from measures.curve_set import CurveSet
from measures.curves.curve import Curve
from measures.curves.shape import Domain
from measures.curves.stored import checked_domain
from measures.engine.families import describe_distribution, distribution_over
from measures.errors import MeasuresError, StudyError
from measures.files.curves import Truth, given_truth
from measures.files.question import listing
from measures.files.repetitions import Repetitions, read_repetitions
from measures.measure import Measure
from measures.studies.design import MOST_METHODS, MOST_SCENARIOS, digest
from measures.studies.findings import counted
from measures.studies.folder import Manifest, Stored
from measures.studies.layout import RESULT_COLUMNS, Block, Factors, Layout, Scenario
from measures.studies.outcomes import DEFAULT_MEASURES, MSE, OUTCOMES, expand, measure_name
from measures.studies.ranges import range_note, scored_range
from measures.studies.results import StudyResults
from measures.studies.runner import run
from measures.studies.scoring import Comparison, Failure, Fit, check_measures, rows_of
from measures.studies.simulation import BLOCK_SIZE
from measures.studies.specification import blaming
from measures.studies.truths import Target

_TERM = "f"
_COLUMN_NAME = re.compile(r"(?!(x|pi|e)$)[^\W\d][\w .]*", re.IGNORECASE)


def score_study(
    source: str | Path | pd.DataFrame,
    out: str | Path,
    *,
    truth: Truth | None = None,
    distribution: Any = None,
    measures: Iterable[Measure | str] | None = None,
    domain: Domain | None = None,
    center: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
    progress: bool = False,
    **columns: str,
) -> StudyResults:
    """Score a table of scenario, method, repetition, x and estimate, into the folder ``out``.

    Parameters
    ----------
    truth
        A formula, a `Curve`, a function or a column's name. By default, the table's truth column.
    distribution
        Of X, as in `read_curves`.
    measures
        By default a few common ones; ``"catalog"`` stands for all 228.
    domain
        The range of x to score; a curve that does not span it counts as failed. By default, each
        scenario's is the range that all its curves share.
    center
        Whether every curve loses its mean under the distribution, as centred terms need.
    columns
        ``x``, ``estimate``, ``se``, ``method`` or ``repetition``: the column that has this role.
        ``sheet`` picks one of a workbook's.

    The other parameters are those of `run_study`.
    """
    title = "Simulation study" if isinstance(source, pd.DataFrame) else Path(source).stem
    read, truth = read_fits(source, truth, **columns)
    plan = FittedElsewhere(read, title, truth, distribution, measures, domain, center)
    return run(plan, out, jobs, scheduler, report, progress)


def read_fits(source: Any, truth: Truth | None, **columns: str) -> tuple[Repetitions, Truth | None]:
    """The table's curves, and the truth unless that named one of its columns."""
    if isinstance(truth, str) and _COLUMN_NAME.fullmatch(truth.strip()):
        columns["truth"], truth = truth.strip(), None
    return read_repetitions(source, **columns), truth


def _chosen(measures: Iterable[Measure | str] | None, distribution: Any) -> list[str]:
    if measures is None and distribution is None:
        return [
            "integral:absolute:0",
            "integral:squared:0",
            "integral:absolute:1",
            "maximum:absolute:0",
        ]
    measures = [measures] if isinstance(measures, Measure | str) else measures
    names = expand(map(measure_name, measures or DEFAULT_MEASURES))
    for name in names if distribution is None else []:
        if name == MSE or (name not in OUTCOMES and Measure.parse(name).needs_distribution):
            raise StudyError(f'{name} needs the distribution of X. Give one, such as "beta(2,2)".')
    return names


class _Part(NamedTuple):
    """One scenario. ``places`` has the rows of ``points`` for each method and repetition."""

    comparison: Comparison
    repetitions: list[int | str]
    points: NDArray
    places: dict[Any, Any]

    def tables(self, repetitions: Sequence[int | str]) -> list[NDArray]:
        methods = self.comparison.methods
        return [self.points[self.places.get((m, r), [])] for m in methods for r in repetitions]


class FittedElsewhere:
    """The plan of a study whose curves are in a table."""

    def __init__(
        self,
        read: Repetitions,
        title: str,
        truth: Truth | None,
        distribution: Any,
        measures: Iterable[Measure | str] | None,
        chosen: Domain | None,
        center: bool,
    ) -> None:
        x = read.table["x"]
        distribution = distribution_over(distribution, (x.min(), x.max()))
        chosen = None if chosen is None else checked_domain(chosen)
        measures = _chosen(measures, distribution)
        if truth is None and read.table["truth"].isna().all():
            raise StudyError(
                'There is no truth. Give a formula, such as "sin(2*pi*x)", or a column.'
            )
        if center and distribution is None:
            raise StudyError('Centring needs the distribution of X. Give one, such as "beta(2,2)".')
        table = read.table.assign(repetition=_typed(read.table["repetition"]))
        table = table.assign(**{name: _typed(table[name]) for name in read.factors})
        self.methods, self.x_label = table["method"].unique().tolist(), read.x_label
        groups = table.groupby([*read.factors] or np.zeros(len(table)), sort=False, dropna=False)
        if groups.ngroups > MOST_SCENARIOS or len(self.methods) > MOST_METHODS:
            raise StudyError(
                f"The table has {counted(groups.ngroups, 'scenario')} and "
                f"{counted(len(self.methods), 'method')}; "
                f"the limits are {MOST_SCENARIOS:,} and {MOST_METHODS}. Remove the columns that "
                "do not tell scenarios apart, or split the table."
            )
        self.parts = []
        for _, rows in groups:
            factors: Factors = {
                name + "_" * (name in RESULT_COLUMNS): rows[name].iloc[:1].tolist()[0]
                for name in read.factors
            }
            with blaming(", ".join(f"{name} {level}" for name, level in factors.items()) or title):
                domain, notes = scored_range(rows, chosen)
                target = Target(_TERM, _truth(truth, rows, domain, read.x_label), distribution)
                check_measures(measures, target)
                repetitions = sorted(rows["repetition"].unique().tolist())
                scenario = Scenario(
                    factors=factors,
                    repetitions=len(repetitions),
                    domains={_TERM: target.curve.domain},
                    rows=rows_of([_TERM], measures),
                    notes=notes,
                )
                comparison = Comparison(scenario, self.methods, [target], center)
            places = rows.groupby(["method", "repetition"]).indices
            points = rows[["x", "estimate", "se"]].to_numpy()
            self.parts.append(_Part(comparison, repetitions, points, places))
        scenarios = [part.comparison.scenario for part in self.parts]
        described = describe_distribution(distribution) if distribution is not None else None
        layout = Layout(
            title=title,
            description=" ".join(
                ["Curves fitted elsewhere."]
                + [f"The truth is {truth}."] * isinstance(truth, str)
                + [f"X follows {described}."] * bool(described)
            ),
            methods=self.methods,
            measures=measures,
            scenarios=scenarios,
            block_size=BLOCK_SIZE,
            notes=[*read.notes, range_note(scenarios)]
            + ["Every curve is centred under the distribution of X."] * center,
        )
        rows_digest = hashlib.sha256(pd.util.hash_pandas_object(table, index=False).to_numpy())
        identity = {
            "table": rows_digest.hexdigest(),
            "truth": digest(_stored(truth, target)),
            "distribution": digest(described or np.asarray(distribution, float).tolist()),
            "measures": digest(measures),
            "centring": digest(center),
        } | ({"domain": digest(chosen)} if chosen else {})
        self.manifest = Manifest(identity=identity, layout=layout)

    def task(self, block: Block) -> Callable[[], Stored]:
        part = self.parts[block.scenario]
        chosen = part.repetitions[block.start : block.stop]
        return partial(_score, part.comparison, block, chosen, part.tables(chosen))

    def curve_set(self, scenario: int, repetition: int | str, term: str | None = None) -> CurveSet:
        """One repetition's curves, by its name in the table. Scenarios count from 1."""
        label, part = self.manifest.layout.label(scenario), self.parts[scenario - 1]
        chosen = [name for name in part.repetitions if repetition in (name, str(name))]
        if not chosen:
            raise StudyError(
                f"This scenario has no repetition {repetition}. "
                f"Choose {listing(part.repetitions, 'or')}."
            )
        fits = _fits(part.comparison, part.tables(chosen))
        curves = part.comparison.curve_set(fits, term, f"{label}, repetition {repetition}")
        return replace(curves, x_label=self.x_label)


def _score(
    comparison: Comparison, block: Block, repetitions: Sequence[int | str], tables: list[NDArray]
) -> Stored:
    with threadpool_limits(1):
        return comparison.store(block, repetitions, _fits(comparison, tables))


def _fits(comparison: Comparison, tables: list[NDArray]) -> list[Fit]:
    return [_fit(table, comparison.true_terms[0].curve.domain) for table in tables]


def _fit(points: NDArray, domain: tuple[float, float]) -> Fit:
    if not len(points):
        return Failure("The table has no rows for this repetition.")
    if np.isnan(points[:, 1]).all():
        return Failure("The table has no values for this repetition.")
    try:
        curve = Curve.from_points(*points.T)
        if curve.domain[0] > domain[0] or curve.domain[1] < domain[1]:
            return Failure("The curve has values only from {:g} to {:g}.".format(*curve.domain))
        return [curve.restrict(domain)]
    except MeasuresError as error:
        return Failure(str(error))


def _typed(labels: pd.Series) -> pd.Series:
    """Numbers where all labels are different numbers, so that 10 sorts after 9."""
    labels = labels.fillna("")
    codes, names = labels.factorize()
    numbers = pd.to_numeric(names.to_series(), errors="coerce")
    if not np.isfinite(numbers).all() or not numbers.is_unique:
        return labels
    whole = ((numbers == numbers.round()) & (numbers.abs() < 2**53)).all()
    return pd.Series(numbers.to_numpy(int if whole else float)[codes], labels.index)


def _stored(truth: Truth | None, target: Target) -> Any:
    """The truth in plain values. A function is known by the curve that it gave."""
    if not callable(truth):
        return truth
    return (truth if isinstance(truth, Curve) else target.curve).to_dict()


def _truth(given: Truth | None, rows: pd.DataFrame, domain: Domain, variable: str) -> Curve:
    if given is not None:
        truth = given_truth(given, domain, variable)
    else:
        points = rows[["x", "truth"]].dropna().drop_duplicates()
        if points.empty:
            raise StudyError("The truth column is empty here. Fill it in, or give a formula.")
        if points["x"].duplicated().any():
            raise StudyError(
                "The truth column has different values at the same x. Add a column that tells "
                "the truths apart."
            )
        truth = Curve.from_points(points["x"], points["truth"])
    return truth.restrict((max(domain[0], truth.domain[0]), min(domain[1], truth.domain[1])))
