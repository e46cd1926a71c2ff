"""Regression methods that return curves, all on one additive fitter."""

from measures.fitting.additive import AdditiveFit, FittedCurve, fit_additive, least_observations
from measures.fitting.bootstrap import paired_bootstrap
from measures.fitting.families import FAMILIES
from measures.fitting.methods import METHODS
from measures.fitting.single import fit, fit_curve_set
from measures.fitting.terms import Term

__all__ = [
    "FAMILIES",
    "METHODS",
    "AdditiveFit",
    "FittedCurve",
    "Term",
    "fit",
    "fit_additive",
    "fit_curve_set",
    "least_observations",
    "paired_bootstrap",
]
