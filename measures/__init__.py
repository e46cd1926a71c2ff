"""Score estimated curves against a truth by the measures of Ullmann et al. (2025).

Names load on first use, so that the command starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from measures.aspects import Aggregation as Aggregation

_HOMES = {
    "aspects": ["Aggregation", "Loss"],
    "curve_set": ["CurveSet"],
    "curves.curve": ["Curve"],
    "engine.evidence": ["explain"],
    "engine.scoring": ["evaluate", "score"],
    "errors": ["MeasuresError"],
    "examples": ["example"],
    "fitting": ["fit", "fit_additive", "Term"],
    "measure": ["Interval", "Measure", "Quantile", "Quantiles", "catalog"],
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'measures' has no attribute {name!r}")
    return getattr(import_module(f"measures.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
