import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import interpolate

import measures as ms

MEAN = ms.Measure("expectation", "difference")


def saved_and_opened(curve):
    return ms.Curve.from_dict(json.loads(json.dumps(curve.to_dict())))


@pytest.mark.parametrize("first", [1, -3, -6, 2000])
@pytest.mark.parametrize("level", [1, 3, 4, 6])
def test_an_observed_x_on_a_jump_counts_as_past_it(first, level):
    x, domain, at = first + np.arange(7), (first, first + 6), first + level
    smooth = ms.Curve.from_formula("sin(x)", domain)
    formula = ms.Curve.from_formula(f"sin(x) + (x >= {at})", domain)
    function = ms.Curve.from_function(lambda x: np.sin(x) + (x >= at), domain)
    for curve in (formula, function, saved_and_opened(function)):
        assert MEAN(curve, smooth, x) == pytest.approx((7 - level) / 7)
        assert ms.Measure("maximum")(curve, formula) < 1e-9
        assert ms.Measure("maximum", derivative=1)(curve, smooth) < 1e-6


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("at", [2, 3, 5, 6])
def test_an_observed_x_on_a_kink_counts_as_past_it(order, at):
    curve = ms.Curve.from_function(lambda x: np.sin(x) + np.maximum(x - at, 0) ** order, (1, 7))
    mean = ms.Measure("expectation", "difference", order)
    found = mean(curve, ms.Curve.from_formula("sin(x)", (1, 7)), np.arange(1, 8))
    assert found == pytest.approx(order * (8 - at) / 7)


def test_a_spline_of_steps_keeps_its_last_value():
    steps = ms.Curve.from_scipy(interpolate.make_interp_spline([1, 2, 3], [5, 6, 10], k=0))
    assert MEAN(steps, ms.Curve.from_formula("0", (1, 3)), [1, 2, 3]) == pytest.approx(7)


@pytest.mark.parametrize("text", ["abs(x - 1)", "x <= 1", "pmax(3*x - 3, 0)", "abs(sin(pi*x))"])
def test_a_formula_that_is_continuous_at_its_end_has_no_piece_there(text):
    assert ms.Curve.from_formula(text, (0, 1)).breaks.tolist() == [0, 1]


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([1, 2, 3]))
def test_a_spline_given_as_a_callable_scores_as_the_spline_does(seed, degree):
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, 8) + np.pad(rng.uniform(-0.06, 0.06, 6), 1)
    spline = interpolate.make_interp_spline(x, rng.normal(size=8), k=degree)
    curves = {"exact": ms.Curve.from_scipy(spline), "found": ms.Curve.from_function(spline, (0, 1))}
    truth = ms.Curve.from_formula("sin(5*x)", (0, 1))
    exact, found = ms.score(curves, truth, ms.catalog(), "beta(2,2)").values.T
    np.testing.assert_allclose(found, exact, rtol=1e-6, atol=1e-8)


def interpolated_sine(points):
    x = np.linspace(0, 1, points)
    return ms.Curve.from_function(lambda at: np.interp(at, x, np.sin(9 * x)), (0, 1)), x


def test_thousands_of_kinks_are_found():
    curve, x = interpolated_sine(2500)
    slopes = np.diff(np.sin(9 * x)) / np.diff(x)
    np.testing.assert_allclose(curve(x[:-1] + 1e-5, derivative=1), slopes, atol=1e-7)


def test_a_derivative_that_is_lost_in_noise_is_undefined_and_not_zero():
    curves, truth = {"A": interpolated_sine(5000)[0]}, ms.Curve.from_formula("sin(9*x)", (0, 1))
    row = ms.evaluate(curves, truth, "maximum:absolute:1").iloc[0]
    assert np.isnan(row.value)
    assert "too rough" in row.note


@pytest.mark.parametrize("digits", [8, 10, 12])
def test_rounded_values_do_not_drown_the_derivatives(digits):
    curve = ms.Curve.from_function(lambda x: (np.sin(9 * x) + x**2 / 100).round(digits), (0, 1))
    truth = ms.Curve.from_formula("sin(9*x)", (0, 1))
    for order, area in ((1, 0.01), (2, 0.02)):
        found = ms.Measure("integral", derivative=order)(curve, truth)
        assert found == pytest.approx(area, rel=1e-3)
