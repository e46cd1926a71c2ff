"""The paper's categorization: each aspect's options, with their words and formulas.

The catalog, the radio buttons, the command line and the engine are built from these.
In the templates, ``@`` stands for what the option is applied to.
"""

from __future__ import annotations

from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from numpy.typing import NDArray


class _Labelled(StrEnum):
    label: str

    def __new__(cls, value: str, label: str = "", *_details: object) -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        member.label = label
        return member

    def __repr__(self) -> str:
        return repr(self.value)


class Localization(_Labelled):
    """Whether a measure summarises a range of x or looks at one point."""

    RANGE = "range", "Range"
    POINT = "point", "Point"


class Axis(_Labelled):
    """Whether curves are compared by their heights or by where things happen."""

    Y = "y", "Y"
    X = "x", "X"


class Derivative(IntEnum):
    """The functional characteristic."""

    FUNCTION = 0
    FIRST = 1
    SECOND = 2

    @property
    def label(self) -> str:
        return ("Function", "First derivative", "Second derivative")[self]

    @property
    def symbol(self) -> str:
        return ("f", "f′", "f″")[self]

    def __repr__(self) -> str:
        return str(self.value)


class Loss(_Labelled):
    """How a difference d is judged: d or its size to some ``power``, or a threshold on its size."""

    DIFFERENCE = "difference", "Difference", "@", 1, True
    ABSOLUTE = "absolute", "Absolute", r"\left|@\right|", 1
    SQUARED = "squared", "Squared", r"\left(@\right)^{2}", 2
    EPSILON = "epsilon", "ε-level accuracy", r"\mathbf{1}\left\{\left|@\right|\le\epsilon\right\}"

    def __init__(
        self, _value: str, _label: str = "", latex: str = "", power: int = 0, signed: bool = False
    ) -> None:
        self.latex = latex
        self.power = power
        self.signed = signed

    @property
    def is_threshold(self) -> bool:
        return self.power == 0

    @property
    def larger_is_better(self) -> bool:
        return self.is_threshold

    def apply(self, difference: NDArray[Any], epsilon: Any = None) -> NDArray[Any]:
        """The loss of each difference; NaN stays NaN."""
        size = abs(difference)
        if self.is_threshold:
            within = (size <= epsilon).astype(float)
            within[size != size] = float("nan")
            return within
        return (difference if self.signed else size) ** self.power


class Aggregation(_Labelled):
    """How losses along x become one number. ``point`` stands for no aggregation at all."""

    INTEGRAL = "integral", "Integration over dx", r"\int_{SCOPE} @\,\mathrm{d}x"
    EXPECTATION = "expectation", "Expectation over dFₓ", r"\int_{SCOPE} @\,\mathrm{d}F_X(x)"
    QUANTILE = (
        "quantile",
        "Quantile with respect to Fₓ",
        r"Q_{LEVEL}\left[@\;\middle|\;X\in SCOPE\right]",
    )
    PRECISION = (
        "precision",
        "Expectation over precision",
        r"\int_{SCOPE} @\,\hat{p}(x)\,\mathrm{d}x",
    )
    MAXIMUM = "maximum", "Maximum", r"\max_{x\in SCOPE}\,@"
    MINIMUM = "minimum", "Minimum", r"\min_{x\in SCOPE}\,@"
    ROOTS = "roots", "Number of roots", r"\#\mathrm{roots}_{SCOPE}(@)", Axis.X
    ARGMAX = "argmax", "Location of maximum", r"\underset{x\in SCOPE}{\mathrm{argmax}}\;@", Axis.X
    ARGMIN = "argmin", "Location of minimum", r"\underset{x\in SCOPE}{\mathrm{argmin}}\;@", Axis.X
    POINT = "point", "At a point", "@"

    def __init__(self, _value: str, _label: str = "", latex: str = "", axis: Axis = Axis.Y) -> None:
        self.latex = latex
        self.axis = axis

    @property
    def localization(self) -> Localization:
        return Localization.POINT if self is Aggregation.POINT else Localization.RANGE

    @property
    def needs_distribution(self) -> bool:
        return self in (Aggregation.EXPECTATION, Aggregation.QUANTILE)
