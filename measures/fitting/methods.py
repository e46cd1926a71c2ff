"""Every fitting method, by name."""

from measures.fitting import regression_splines, fractional, penalised, steps  # noqa: F401, I001
from measures.fitting.method import METHODS

__all__ = ["METHODS"]
