"""From a table of curves to a curve set."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from measures.curve_set import CurveSet
from measures.curves.curve import Curve
from measures.curves.shape import Domain
from measures.engine.families import distribution_over
from measures.errors import FileError, FormulaError
from measures.files.alignment import align, align_table
from measures.files.columns import arrange, unused_note
from measures.files.limits import Source
from measures.files.points import Points, split_points
from measures.files.question import Question, listing
from measures.files.roles import Roles, having, is_grid, override
from measures.files.scales import IDENTITY, SCALES, Scale
from measures.files.table import Table, read_table
from measures.files.vocabulary import Role, read_name

OBSERVED = "observed"
NO_TRUTH = "none"
Truth = str | Curve | Callable[[Any], Any]


@dataclass(frozen=True)
class Choices:
    """What a file cannot say about its curves. `read_curves` describes the fields."""

    truth: Truth | None = None
    distribution: Any = None
    scale: str = "identity"
    truth_on_scale: bool = False
    align: str | float = "auto"
    level: float | None = None

    @property
    def truth_text(self) -> str:
        return self.truth.strip() if isinstance(self.truth, str) else ""


def read_curves(
    source: Source | pd.DataFrame,
    *,
    sheet: str | None = None,
    x: str | Sequence[str] = (),
    estimate: str | Sequence[str] = (),
    se: str | Sequence[str] = (),
    lower: str | Sequence[str] = (),
    upper: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    **choices: Any,
) -> CurveSet:
    """The curves in a CSV, TSV, text or xlsx file, or in a DataFrame.

    Parameters
    ----------
    x, estimate, se, lower, upper, by, ignore
        Column names, where the recognised roles will not do. `by` names the curves of a long table.
    truth
        A column, a curve's name, a formula or `"none"`. By default, one that is named as the truth.
        A `Curve` or a function of x is taken to be on the scale of the comparison.
    distribution
        Of X: a family such as `"beta(2,2)"`, a SciPy distribution, an array of observed x, or
        `"observed"` for the file's own x. Plain `"uniform"` spans the curves' range.
    scale
        `"identity"`, `"log"` or `"logit"`. The truth is transformed too, unless `truth_on_scale`.
    align
        `"none"`, `"center"` or a reference x. `"auto"` aligns exports that are known to need it.
    level
        The coverage of the confidence limits: by default as their names state it, or else 0.95.

    Raises
    ------
    Question
        If the file can be read in more than one way.
    """
    table = read_table(source, sheet=sheet)
    named = zip(
        (Role.X, Role.ESTIMATE, Role.SE, Role.LOWER, Role.UPPER, Role.LABEL, Role.IGNORE),
        (x, estimate, se, lower, upper, by, ignore),
        strict=True,
    )
    chosen = {role: [names] if isinstance(names, str) else list(names) for role, names in named}
    return curves_from_table(table, chosen, Choices(**choices))


def curves_from_table(table: Table, chosen: dict[Role, list[str]], choices: Choices) -> CurveSet:
    """The curve set when these columns are named outright and the rest are recognised."""
    truth = choices.truth_text.casefold()
    is_x = read_name(truth).role is Role.X or truth in map(str.casefold, chosen.get(Role.X, []))
    if truth in map(str.casefold, table.columns) and not is_x:
        roles = override(table, chosen)
        if roles[table.find(truth)] is not Role.X:  # the formula "age" is a straight line
            chosen, choices = chosen | {Role.TRUTH: [truth]}, replace(choices, truth=None)
    return build_curve_set(table, override(table, chosen), choices)


def build_curve_set(table: Table, roles: Roles, choices: Choices) -> CurveSet:
    """The curve set that a table holds, given every column's role."""
    if choices.scale not in SCALES:
        raise FileError(f"The scale must be {listing(SCALES, 'or')}, not '{choices.scale}'.")
    scale = SCALES[choices.scale]
    rows, columns = arrange(table, roles)
    points, error_notes = split_points(rows, columns, having(roles, Role.LABEL), choices.level)
    truth_points, given, points = _pick_truth(points, choices)
    notes = [*table.notes, *unused_note(table, roles), *error_notes]
    if empty := [one.name for one in points if one.is_empty]:
        if len(empty) == len(points):
            raise FileError(f"{listing(empty)} must have values at two or more different x.")
        notes.append(f"Left out {listing(empty)}: fewer than two values.")
        points = [one for one in points if not one.is_empty]
    if len({one.name for one in points}) < len(points):
        raise FileError("Two curves have the same name. Give each its own.")

    x_label = columns[0].x if len({one.x for one in columns}) == 1 else "x"
    x_label = "x" if x_label in table.unnamed else x_label
    estimates = {one.name: one.curve(scale) for one in points}
    truth_scale = IDENTITY if choices.truth_on_scale else scale
    truth = truth_points.curve(truth_scale) if truth_points else None
    domain, range_notes = _shared_range(estimates | ({"the truth": truth} if truth else {}))
    if given:
        truth = given_truth(given, domain, x_label, truth_scale, table.columns)
    if scale is not IDENTITY:
        notes.append(f"Compared on the {scale.name} scale.")
    curve_set = CurveSet(
        truth,
        estimates,
        read_distribution(choices.distribution, points[0].x, domain),
        title=table.name,
        notes=(*range_notes, *notes),
        x_label=x_label,
        y_label=scale.formula.format("y") if scale.name != "logit" else "logit(y)",
    )
    return align_table(curve_set, choices.align, table, points, scale)


def revise(curve_set: CurveSet, choices: Choices) -> CurveSet:
    """A saved or fitted set with another truth, distribution or alignment, where one is chosen."""
    if choices.scale != IDENTITY.name:
        raise FileError(
            "Only a table of curves can change scale; saved and fitted ones keep theirs."
        )
    truth, estimates = curve_set.truth, dict(curve_set.estimates)
    wanted = choices.truth_text
    if wanted in estimates and len(estimates) > 1:
        truth = estimates.pop(wanted)
    elif wanted.casefold() == NO_TRUTH:
        truth = None
    elif wanted:
        truth = given_truth(wanted, curve_set.domain, curve_set.x_label)
    distribution = choices.distribution
    if distribution is None or (isinstance(distribution, str) and distribution == OBSERVED):
        distribution = curve_set.distribution
    distribution = read_distribution(distribution, np.empty(0), curve_set.domain)
    revised = replace(curve_set, truth=truth, estimates=estimates, distribution=distribution)
    return align(revised, choices.align)


def given_truth(
    formula: Truth,
    domain: Domain,
    x_label: str,
    scale: Scale = IDENTITY,
    columns: Sequence[str] = (),
) -> Curve:
    """A curve, a function, or a formula in x or the predictor's name, put on the given scale."""
    if isinstance(formula, Curve):
        return formula
    if not isinstance(formula, str):
        return Curve.from_function(formula, domain)
    words = re.findall(r"[^\W\d][\w.]*", formula[:2000])
    own = [x_label.casefold(), *re.findall(r"[^\W\d][\w.]*", x_label.casefold())[:1]]
    variable = next((word for word in words if word.casefold() in own), "x")
    try:
        truth = Curve.from_formula(formula, domain, variable)
    except FormulaError as error:
        if not columns or not re.fullmatch(r"[\w .]+", formula):
            raise
        raise FormulaError(
            f"The truth is neither a column ({listing(columns, 'or')}) nor a formula. {error}"
        ) from None
    if scale is IDENTITY:
        return truth
    scale.check(truth(np.linspace(*domain, 1001)[1:-1]), "the truth")
    return Curve.from_formula(scale.formula.format(formula), domain, variable)


def read_distribution(distribution: Any, own_x: np.ndarray, domain: Domain) -> Any:
    """A distribution of X as given, or the file's own x if they are a sample."""
    if not isinstance(distribution, str) or distribution.strip().casefold() != OBSERVED:
        return distribution_over(distribution, domain)
    x = own_x[np.isfinite(own_x)]
    if is_grid(x) or (x.min() > 0 and np.all(np.diff(x) > 0) and is_grid(np.log(x))):
        raise Question(
            "The file's x are a grid, not a sample, so they say nothing of the distribution of X. "
            "Name a family, such as uniform or beta(2,2), or give the observed values.",
            "distribution",
        )
    return x


def _pick_truth(
    points: list[Points], choices: Choices
) -> tuple[Points | None, Truth | None, list[Points]]:
    """The truth's points or else the truth as it was given, and the estimates' points."""
    wanted = choices.truth_text
    named = [one for one in points if one.name.casefold() == wanted.casefold() != "x"]
    truths = named or [one for one in points if one.is_truth]
    estimates = [one for one in points if not one.is_truth and all(one is not t for t in truths)]
    if not estimates:
        raise FileError("The file has a truth but no estimate to compare with it.")
    if (wanted and not named) or callable(choices.truth):
        return None, None if wanted.casefold() == NO_TRUTH else choices.truth, estimates
    if len(truths) > 1:
        names = [one.name for one in truths]
        raise Question(f"Which is the truth: {listing(names, 'or')}?", "truth", names)
    if truths and truths[0].is_empty:
        raise FileError(f"The truth '{truths[0].name}' needs values at two or more different x.")
    return (replace(truths[0], se=None) if truths else None), None, estimates


def _shared_range(curves: dict[str, Curve]) -> tuple[Domain, list[str]]:
    last = max(curves, key=lambda name: curves[name].domain[0])
    first = min(curves, key=lambda name: curves[name].domain[1])
    lo, hi = curves[last].domain[0], curves[first].domain[1]
    if lo >= hi:
        raise FileError(
            f"The curves share no range of x: '{first}' ends at {hi:g} and '{last}' starts at "
            f"{lo:g}. Are they curves of different predictors?"
        )
    if all(curve.domain == (lo, hi) for curve in curves.values()):
        return (lo, hi), []
    return (lo, hi), [f"Scored from {lo:.4g} to {hi:.4g}, the range that all curves share."]
