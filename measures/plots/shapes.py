"""What a panel is made of, in data coordinates. The browser and plotnine draw the same shapes.

A shape's ``meaning`` is its entry in the key.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Area:
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    colour: str
    opacity: float
    meaning: str = ""


@dataclass(frozen=True)
class Line:
    """NaN lifts the pen."""

    x: ArrayLike
    y: ArrayLike
    colour: str
    width: float
    meaning: str = ""
    dashed: bool = False
    opacity: float = 1.0


@dataclass(frozen=True)
class Dots:
    x: ArrayLike
    y: ArrayLike
    colour: str
    width: float
    meaning: str = ""


Shape = Area | Line | Dots


@dataclass(frozen=True)
class Scale:
    """One axis of a panel."""

    low: float
    high: float

    @property
    def length(self) -> float:
        return self.high - self.low

    def share(self, values: ArrayLike) -> Array:
        """Positions from 0 to 1. What lies far outside, infinity too, is brought nearer."""
        return np.clip((np.asarray(values, dtype=float) - self.low) / self.length, -3, 4)

    def ticks(self, most: int = 5) -> dict[float, str]:
        """Round values on the axis, with their labels.

        >>> Scale(-0.2, 1.1).ticks()
        {0.0: '0', 0.5: '0.5', 1.0: '1'}
        """
        power = math.floor(math.log10(self.length / most))
        step = next(s * 10.0**power for s in (1, 2, 5, 10) if self.length < most * s * 10.0**power)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        values = [round(count * step, -power) for count in range(first, last + 1)]
        return {value: tick_label(value) for value in values}


def tick_label(value: float) -> str:
    short, full = f"{value:g}", f"{value:.15g}"
    text = short if float(short) == value else full
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


@dataclass(frozen=True)
class Frame:
    x: Scale
    y: Scale
