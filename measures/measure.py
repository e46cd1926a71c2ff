"""A measure: one option for each aspect, its text form, and the paper's catalog."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum
from itertools import product
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

from measures.aspects import Aggregation, Derivative, Loss
from measures.errors import MeasureError

if TYPE_CHECKING:
    from measures.curves.curve import Curve

Option = TypeVar("Option", bound=Enum)


def _finite(value: object, name: str, field: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise MeasureError(f"{name} must be a finite number; got {value!r}.", field)
    return float(value)


def _option(aspect: type[Option], value: object, field: str) -> Option:
    try:
        return aspect(value)
    except ValueError:
        known = ", ".join(str(option.value) for option in aspect)
        raise MeasureError(f"The {field} must be one of {known}; got {value!r}.", field) from None


@dataclass(frozen=True)
class Interval:
    """The scope from one x to another, cut to the curves' domain."""

    lower: float
    upper: float

    def __post_init__(self) -> None:
        _settle_bounds(self)


@dataclass(frozen=True)
class Quantiles:
    """The scope between two quantiles of X."""

    lower: float = 0.05
    upper: float = 0.95

    def __post_init__(self) -> None:
        _settle_bounds(self)
        if self.lower < 0 or self.upper > 1:
            raise MeasureError(
                f"Quantile levels must lie between 0 and 1; got {self.lower:g} and {self.upper:g}.",
                "scope",
            )


def _settle_bounds(scope: Interval | Quantiles) -> None:
    for name in ("lower", "upper"):
        object.__setattr__(scope, name, _finite(getattr(scope, name), f"The {name} bound", "scope"))
    if scope.lower >= scope.upper:
        raise MeasureError(
            f"The lower bound must be below the upper; got {scope.lower:g} and {scope.upper:g}.",
            "scope",
        )


@dataclass(frozen=True)
class Quantile:
    """A point given as a quantile of X, for ``Measure("point", at=...)``."""

    p: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "p", _finite(self.p, "A quantile level", "at"))
        if not 0 <= self.p <= 1:
            raise MeasureError(f"A quantile level must lie between 0 and 1; got {self.p:g}.", "at")


Scope = Interval | Quantiles | None
MEDIAN = Quantile(0.5)


@dataclass(frozen=True, repr=False)
class Measure:
    """One performance measure. Call it with an estimate and a truth to get its value.

    Parameters
    ----------
    aggregation, loss, derivative
        The options of `Aggregation`, `Loss` and `Derivative`, or their values.
    scope
        None for the whole domain, `Quantiles` or `Interval`.
    q
        The level of the ``quantile`` aggregation.
    epsilon
        The threshold of the ``epsilon`` loss, in the units compared. None takes the default.
    at
        Where a ``point`` measure looks: an x or a `Quantile`. None is the median of X.
    normalize
        Whether ``precision`` weights are scaled to integrate to 1 over the scope.

    A parameter that the chosen options do not use is dropped, so equal measures compare equal.

    Examples
    --------
    >>> from measures import Curve
    >>> square, line = Curve.from_formula("x^2", (0, 1)), Curve.from_formula("x", (0, 1))
    >>> round(Measure("maximum", "absolute")(square, line), 12)
    0.25
    >>> str(Measure("quantile", "squared", 1, Quantiles(0.05, 0.95), q=0.9))
    'quantile:squared:1:quantiles=0.05..0.95:q=0.9'
    """

    aggregation: Aggregation
    loss: Loss
    derivative: Derivative
    scope: Scope
    q: float
    epsilon: float | None
    at: float | Quantile | None
    normalize: bool

    def __init__(
        self,
        aggregation: str,
        loss: str = "absolute",
        derivative: int = 0,
        scope: Scope = None,
        q: float = 0.5,
        epsilon: float | None = None,
        at: float | Quantile | None = None,
        normalize: bool = True,
    ) -> None:
        aggregation = _option(Aggregation, aggregation, "aggregation")
        loss = _option(Loss, loss, "loss")
        if not isinstance(scope, Scope):
            raise MeasureError(
                f"The scope must be None, Quantiles(l, u) or Interval(a, b); got {scope!r}.",
                "scope",
            )
        if not 0 < (q := _finite(q, "q", "q")) < 1:
            raise MeasureError(f"q must lie strictly between 0 and 1; got {q:g}.", "q")
        if epsilon is not None and (epsilon := _finite(epsilon, "epsilon", "epsilon")) <= 0:
            raise MeasureError(f"epsilon must be above 0; got {epsilon:g}.", "epsilon")
        if not isinstance(at, Quantile | None):
            at = _finite(at, "The point", "at")
        is_point = aggregation is Aggregation.POINT
        vars(self).update(
            aggregation=aggregation,
            loss=loss,
            derivative=_option(Derivative, derivative, "derivative"),
            scope=None if is_point else scope,
            q=q if aggregation is Aggregation.QUANTILE else 0.5,
            epsilon=epsilon if loss.is_threshold else None,
            at=at if is_point and at != MEDIAN else None,
            normalize=bool(normalize) or aggregation is not Aggregation.PRECISION,
        )

    @property
    def needs_distribution(self) -> bool:
        """Whether the value depends on the distribution of X."""
        if self.aggregation is Aggregation.POINT:
            return not isinstance(self.at, float)
        return self.aggregation.needs_distribution or isinstance(self.scope, Quantiles)

    def __call__(self, estimate: Curve, truth: Curve, distribution: Any = None) -> float:
        """The measure's value; NaN where it is undefined (`evaluate` gives the reason)."""
        from measures.engine.scoring import score

        return float(score({"estimate": estimate}, truth, [self], distribution).values[0, 0])

    @property
    def scope_text(self) -> str:
        """The scope, or the point, as the text form spells it; ``whole`` for the whole domain."""
        if self.aggregation is Aggregation.POINT:
            at = MEDIAN if self.at is None else self.at
            return f"at=q{_spell(at.p)}" if isinstance(at, Quantile) else f"at={_spell(at)}"
        if self.scope is None:
            return "whole"
        kind = type(self.scope).__name__.lower()
        return f"{kind}={_spell(self.scope.lower)}..{_spell(self.scope.upper)}"

    def __str__(self) -> str:
        parts = [self.aggregation.value, self.loss.value, str(self.derivative.value)]
        if self.scope is not None or self.at is not None:
            parts.append(self.scope_text)
        if self.q != 0.5:
            parts.append(f"q={_spell(self.q)}")
        if self.epsilon is not None:
            parts.append(f"epsilon={_spell(self.epsilon)}")
        if not self.normalize:
            parts.append("normalize=false")
        return ":".join(parts)

    def __repr__(self) -> str:
        plain = vars(Measure(self.aggregation))
        changed = [
            f"{name}={value!r}"
            for name, value in vars(self).items()
            if value != plain[name] or name == "loss"
        ]
        return f"Measure({', '.join([repr(self.aggregation), *changed])})"

    def _repr_markdown_(self) -> str:
        from measures.wording import direction, latex, sentence

        return f"$${latex(self)}$$\n\n{sentence(self)} {direction(self)}"

    @classmethod
    def parse(cls, text: str) -> Measure:
        """The measure that ``str`` spells as this text.

        >>> Measure.parse("point:squared:2:at=q0.25")
        Measure('point', loss='squared', derivative=2, at=Quantile(p=0.25))
        """
        parts = [part.strip() for part in text.lower().split(":")]
        if len(parts) < 3 or len(text) > 300:
            raise MeasureError(
                "A measure is written aggregation:loss:derivative, as in integral:absolute:0; "
                f"got {text[:60]!r}."
            )
        aggregation, loss, derivative, *parameters = parts
        settings = dict(map(_read_parameter, parameters))
        if len(settings) < len(parameters):
            raise MeasureError(f"{text!r} gives a setting twice; keep one.")
        order: Any = int(derivative) if derivative.isdecimal() else derivative
        measure = cls(aggregation, loss, order, **settings)
        for name, value in settings.items():
            if getattr(measure, name) != value and value != MEDIAN:
                raise MeasureError(f"{aggregation}:{loss} takes no {name}; leave it out.", name)
        return measure


def _spell(number: float) -> str:
    return repr(number).removesuffix(".0")


def _read_parameter(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    try:
        match name:
            case "quantiles" | "interval":
                lower, upper = map(float, value.split(".."))
                return "scope", (Quantiles if name == "quantiles" else Interval)(lower, upper)
            case "at" if value.startswith("q"):
                return name, Quantile(float(value[1:]))
            case "at" | "q" | "epsilon":
                return name, float(value)
            case "normalize" if value in ("true", "false"):
                return name, value == "true"
    except MeasureError:
        raise
    except ValueError:
        pass
    raise MeasureError(
        f"Cannot read {text!r} in a measure. Write settings as quantiles=0.05..0.95, "
        "interval=20..60, q=0.9, epsilon=0.1, at=0.3, at=q0.25 or normalize=false."
    )


def catalog() -> list[Measure]:
    """The paper's 216 range measures, then its 12 point measures.

    >>> len(set(catalog()))
    228
    """
    return [
        Measure(aggregation, loss, derivative, scope)
        for aggregation in Aggregation
        for scope in ((None,) if aggregation is Aggregation.POINT else (None, Quantiles()))
        for derivative, loss in product(Derivative, Loss)
    ]
