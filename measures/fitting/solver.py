"""Coefficients of a design: penalised, constrained and iteratively reweighted least squares."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import nnls

from measures.curves.polynomials import Floats
from measures.errors import FitError
from measures.fitting.design import Design, solve_triangle, triangle
from measures.fitting.families import GAUSSIAN, Family
from measures.fitting.smoothing import Reml, balanced, penalised, without_remnants

_MOST_ITERATIONS = 100
_SMOOTHING_ITERATIONS = 60
_RANK_TOLERANCE = 1e-9
_LEAST_WEIGHT = 1e-30


class UnidentifiedError(FitError):
    """A column of this term adds nothing to the columns before it."""

    def __init__(self, term: int) -> None:
        super().__init__("The observations do not determine every coefficient.")
        self.term = term


class NoMaximumError(FitError):
    """The likelihood has no maximum, or none that can be reached, along this term.

    In the message, ``{x}`` stands for the term's predictor.
    """

    def __init__(self, message: str, term: int = 0) -> None:
        super().__init__(message)
        self.term = term


@dataclass(frozen=True)
class Solution:
    """``reduced`` and ``whole`` are the last least-squares problem, without and with penalties."""

    coefficients: Floats
    reduced: Floats
    whole: Floats
    log_smoothing: Floats
    # With the penalties added; for a Gaussian outcome, the sum of squares.
    deviance: float
    signs: dict[int, int] = field(default_factory=dict)

    def inverse_root(self) -> Floats:
        """The matrix U for which U @ U.T is the covariance at unit variance."""
        return solve_triangle(self.whole[:-1, :-1], np.eye(len(self.coefficients)))


def solve(
    design: Design, y: Floats, family: Family, log_smoothing: Floats | None = None
) -> Solution:
    """Fit the design, with REML choosing the smoothing parameters unless they are given.

    They are chosen without the constraints, which are then imposed.
    """
    if family is GAUSSIAN:
        reduced = design.reduce(y)
        _require_rank(reduced, design)
        choosing = log_smoothing is None
        if log_smoothing is None:
            log_smoothing = Reml(reduced, design.penalties, design.n).best()
        whole = penalised(reduced, design.penalties, log_smoothing)
        if (
            choosing
            and (stiff := without_remnants(whole, design.penalties, log_smoothing)) is not None
        ):
            log_smoothing, whole = stiff, penalised(reduced, design.penalties, stiff)
        signs = _signs(whole, design)
        coefficients = _least_squares(whole, design, signs)
        return Solution(
            coefficients, reduced, whole, log_smoothing, _squares(whole, coefficients), signs
        )
    free = reweighted(design, y, family, log_smoothing)
    if log_smoothing is None:
        stiff = without_remnants(free.whole, design.penalties, free.log_smoothing)
        free = free if stiff is None else reweighted(design, y, family, stiff)
    signs = _signs(free.whole, design)
    return reweighted(design, y, family, free.log_smoothing, signs) if signs else free


def working_problem(design: Design, y: Floats, family: Family, eta: Floats) -> Floats:
    """The reduced least-squares problem that approximates the deviance around ``eta``."""
    weights = np.maximum(family.weight(eta), _LEAST_WEIGHT)
    return design.reduce(eta + (y - family.mean(eta)) / weights, weights)


def reweighted(
    design: Design,
    y: Floats,
    family: Family,
    log_smoothing: Floats | None,
    signs: dict[int, int] | None = None,
    unbounded_ok: bool = False,
) -> Solution:
    """Newton's method, from a constant. With ``unbounded_ok``, only the deviance must settle."""
    penalties, signs = design.penalties, signs or {}
    choosing = log_smoothing is None and bool(penalties)
    logs = np.zeros(0) if log_smoothing is None else log_smoothing
    coefficients = np.zeros(design.size)
    coefficients[0] = family.link(y.mean())
    eta, reach, last_move, stalls = np.full(len(y), coefficients[0]), 3.0, 0 * logs, 0
    deviance = family.deviance(y, eta)

    def roughness(coefficients: Floats) -> float:
        return float(np.exp(logs) @ [_squares(root, coefficients) for root in penalties])

    for iteration in range(_MOST_ITERATIONS):
        reduced = working_problem(design, y, family, eta)
        if iteration == 0:
            _require_rank(reduced, design)
        if choosing and iteration < 2:
            logs = Reml(reduced, penalties).best()
            last_move = 0 * logs
        elif choosing and iteration < _SMOOTHING_ITERATIONS and stalls < 3:
            tilt = _tilt(design, family, eta, penalised(reduced, penalties, logs))
            move = Reml(reduced, penalties, tilt=tilt).best(logs, reach) - logs
            # Weights and smoothing can chase each other in a circle; shorter steps end that.
            if move @ last_move < -0.5 * last_move @ last_move:
                move, reach = move / 2, reach / 2
            logs, last_move = logs + move, move
        whole = penalised(reduced, penalties, logs)
        step = _least_squares(whole, design, signs) - coefficients
        change, before = design.times(step), deviance + roughness(coefficients)
        distance = (np.abs(change) / (1 + np.abs(eta))).max()
        noise = 1e-11 * (abs(before) + y.sum())
        for _ in range(60):
            deviance = family.deviance(y, eta + change)
            after = deviance + roughness(coefficients + step)
            if after <= before + noise:
                break
            step, change = step / 2, change / 2
        coefficients, eta = coefficients + step, eta + change
        # At a maximum the steps shrink with the gains. Under separation only the gains shrink.
        stalls = stalls + 1 if before - after <= noise else 0
        settled = distance < 1e-7 or (stalls > 3 and distance < 1e-4)
        if (settled and not (choosing and iteration < 2)) or (stalls and unbounded_ok):
            return Solution(coefficients, reduced, whole, logs, after, signs)
        if stalls > 8:
            break
    raise _failure(y, family, eta, _most_moved(design, step))


def _most_moved(design: Design, step: Floats) -> int:
    """The term that a step of the coefficients changes most."""
    columns = np.arange(design.size)
    own = (step * np.isin(columns, columns[place]) for place in design.places)
    return int(np.argmax([np.ptp(design.times(part)) for part in own]))


def _failure(y: Floats, family: Family, eta: Floats, term: int) -> NoMaximumError:
    certain = family.weight(eta) < 1e-8
    if not certain.any() or np.abs(y - family.mean(eta))[certain].max() > 1e-6:
        return NoMaximumError(
            f"The fit did not settle: the model is too far from these {family.name} outcomes. "
            "Check for outliers, or choose another method or family."
        )
    return NoMaximumError(
        f"Separation: over some range of {{x}} every y is {y[certain][0]:g}, so the {family.scale} "
        "there runs off to infinity and no best fit exists. Use a less flexible method, or "
        "leave that range out.",
        term,
    )


def _squares(rows: Floats, coefficients: Floats) -> float:
    residuals = rows[:, :-1] @ coefficients - rows[:, -1]
    return float(residuals @ residuals)


def dependent_columns(whole: Floats) -> Floats:
    """Which columns of a reduced problem add nothing to those before them."""
    upper = whole[:-1, :-1]
    return np.abs(upper.diagonal()) <= _RANK_TOLERANCE * np.sqrt((upper**2).sum(axis=0))


def _require_rank(reduced: Floats, design: Design) -> None:
    whole = penalised(reduced, design.penalties, balanced(reduced, design.penalties))
    if (dependent := dependent_columns(whole)).any():
        raise UnidentifiedError(
            next(i for i, at in enumerate(design.places) if dependent[at].any())
        )


def _tilt(design: Design, family: Family, eta: Floats, whole: Floats) -> Floats:
    inverse = solve_triangle(whole[:-1, :-1], np.eye(design.size))
    slopes, tilt = family.weight(eta) * family.weight_slope(eta), np.zeros(design.size)
    for rows, block in design.blocks():
        spread = block @ inverse
        tilt += (np.einsum("ij,ij->i", spread, spread) * slopes[rows]) @ block
    return tilt


def _signs(whole: Floats, design: Design) -> dict[int, int]:
    """The sign of each constrained term's increments; where it is open, the one that fits best."""
    signs = {}
    for index, basis in enumerate(design.bases):
        if basis.direction == "auto":
            rising, falling = (
                _squares(whole, _least_squares(whole, design, {index: sign})) for sign in (1, -1)
            )
            signs[index] = 1 if rising <= falling else -1
        elif basis.direction:
            signs[index] = 1 if basis.direction == "increasing" else -1
    return signs


def _least_squares(whole: Floats, design: Design, signs: dict[int, int]) -> Floats:
    if not signs:
        return solve_triangle(whole[:-1, :-1], whole[:-1, -1])
    sign = np.zeros(design.size)
    for index, value in signs.items():
        sign[design.places[index]] = value
    free, bound = np.flatnonzero(sign == 0), np.flatnonzero(sign)
    # With the free columns first, the lower rows are a problem in the bound ones alone.
    ordered, split = triangle(whole[:, [*free, *bound, -1]])[:-1], len(free)
    target = ordered[split:, -1]
    unit = np.abs(target).max() or 1.0
    sizes = nnls(ordered[split:, split:-1] * sign[bound], target / unit, maxiter=50 * len(bound))[0]
    coefficients = np.empty(design.size)
    coefficients[bound] = sign[bound] * sizes * unit
    rest = ordered[:split, -1] - ordered[:split, split:-1] @ coefficients[bound]
    coefficients[free] = solve_triangle(ordered[:split, :split], rest)
    return coefficients
