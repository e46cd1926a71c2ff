"""Piecewise polynomials of many curves in flat arrays: the form that the engine computes on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from measures.curves import polynomials
from measures.curves.polynomials import EPS, Floats, Indices, Mask

# Two x this close, relative to their size, are one x that was rounded twice.
SAME_X = 16 * EPS


def last_digit(lo: float, hi: float) -> float:
    """Where a piece starts that holds the upper end of [lo, hi] and nothing else."""
    return hi - EPS * (abs(hi) or abs(lo))


@dataclass(frozen=True)
class Panels:
    """Intervals of x with a polynomial on each, sorted by owner and then by x.

    An owner is one curve; owners are numbered from 0 with none missing. ``noise`` bounds the
    error of a panel's values, and is infinite where they are not known. ``flat`` marks the
    panels where the curve is truly constant, as opposed to varying by less than the noise.
    """

    owner: Indices
    lo: Floats
    hi: Floats
    coef: Floats
    noise: Floats
    flat: Mask

    @classmethod
    def of(cls, lo: Floats, hi: Floats, coef: Floats, noise: Floats) -> Panels:
        """The panels of one curve."""
        return cls(np.zeros(len(lo), np.intp), lo, hi, coef, noise, np.zeros(len(lo), bool))

    @classmethod
    def constant(cls, lo: float, hi: float, value: float, noise: float = 0.0) -> Panels:
        return cls.of(np.array([lo]), np.array([hi]), np.array([[value]]), np.array([noise]))

    @classmethod
    def stack(cls, parts: Sequence[Panels]) -> Panels:
        """One owner for each part."""
        sizes = [len(part.lo) for part in parts]
        coef = np.zeros((max(len(part.coef) for part in parts), sum(sizes)))
        start = 0
        for part, size in zip(parts, sizes, strict=True):
            coef[: len(part.coef), start : start + size] = part.coef
            start += size
        lo, hi, noise, flat = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("lo", "hi", "noise", "flat")
        )
        return cls(np.repeat(np.arange(len(parts)), sizes), lo, hi, coef, noise, flat)

    @classmethod
    def join(cls, parts: Sequence[Panels]) -> Panels:
        """One curve from parts that lie side by side."""
        panels = cls.stack(parts)
        return replace(panels.take(np.argsort(panels.lo)), owner=np.zeros_like(panels.owner))

    def __len__(self) -> int:
        return len(self.lo)

    @cached_property
    def starts(self) -> Indices:
        """Each owner's first panel."""
        return np.searchsorted(self.owner, np.arange(self.owner[-1] + 1))

    @cached_property
    def ends(self) -> Indices:
        """Each owner's last panel."""
        return np.append(self.starts[1:], len(self)) - 1

    def owned_by(self, owner: int) -> Indices:
        return np.arange(self.starts[owner], self.ends[owner] + 1)

    def take(self, index: Indices) -> Panels:
        return Panels(
            self.owner[index],
            self.lo[index],
            self.hi[index],
            self.coef.take(index, axis=1),
            self.noise[index],
            self.flat[index],
        )

    def copies(self, owners: Indices) -> Panels:
        """A new owner for each entry of ``owners``, with that owner's panels."""
        sizes = (self.ends - self.starts + 1)[owners]
        index = np.repeat(self.starts[owners] - sizes.cumsum() + sizes, sizes)
        index += np.arange(len(index))
        return replace(self.take(index), owner=np.repeat(np.arange(len(owners)), sizes))

    def locate(self, x: Floats) -> Indices:
        """The panels of a single curve that hold x; at a break, the right-hand one."""
        return np.maximum(np.searchsorted(self.lo - SAME_X * np.abs(self.lo), x, "right") - 1, 0)

    def values(self, index: Indices, x: Floats) -> Floats:
        lo, hi = self.lo[index], self.hi[index]
        t = ((x - lo) + (x - hi)) / np.where(hi > lo, hi - lo, np.inf)
        return polynomials.horner(self.coef.take(index, axis=1), t)

    def over(self, index: Indices, lo: Floats, hi: Floats) -> Panels:
        """The indexed panels' polynomials, on other intervals."""
        old = self.take(index)
        moved = np.flatnonzero((old.lo != lo) | (old.hi != hi))
        if len(moved) and len(old.coef) > 1:
            width = np.where(old.hi > old.lo, old.hi - old.lo, np.inf)
            shift, scale = ((lo - old.lo) + (hi - old.hi)) / width, (hi - lo) / width
            old = old._substituted(moved, shift, scale)
        return replace(old, lo=lo, hi=hi)

    def _substituted(self, moved: Indices, shift: Floats, scale: Floats) -> Panels:
        if 2 * len(moved) > len(self):
            return replace(self, coef=polynomials.substitute(self.coef, shift, scale))
        coef = self.coef.copy()
        coef[:, moved] = polynomials.substitute(
            coef.take(moved, axis=1), shift[moved], scale[moved]
        )
        return replace(self, coef=coef)

    def cut(self, index: Indices, t: Floats) -> Panels:
        if not len(index):
            return self
        parent, left, right = polynomials.stretches(len(self), index, t)
        old = self.take(parent)
        half = (old.hi - old.lo) / 2
        lo, hi = (
            np.where(end < 1, np.minimum(old.lo + half * (end + 1), old.hi), old.hi)
            for end in (left, right)
        )
        moved = np.flatnonzero(right - left < 2)
        new = old._substituted(moved, (left + right) / 2, (right - left) / 2)
        return replace(new, lo=lo, hi=hi)

    def blurred(self) -> Panels:
        """With the noise that rounding x adds, which matters far from zero, as for years."""
        rise, width = np.abs(self.coef[1:]).sum(axis=0), self.hi - self.lo
        slip = 8 * EPS * np.maximum(-self.lo, self.hi) / np.where(width > 0, width, np.inf)
        return replace(self, noise=self.noise + rise * slip)

    def monotone(self) -> Panels:
        """The same curves, cut at their turning points."""
        return self.cut(*polynomials.turning_points(self.coef, self.noise / 16))

    def one_signed(self) -> Panels:
        """The same monotone panels, cut where they cross zero."""
        return self.cut(*polynomials.sign_changes(self.coef, self.noise))

    def clip(self, lower: Floats, upper: Floats) -> Panels:
        """Each owner on its closed interval.

        A break at the upper bound leaves a panel of no width, which holds the right-hand value.
        """
        lower, upper = lower[self.owner], upper[self.owner]
        reaches = self.hi > lower + SAME_X * np.abs(lower)
        reaches[self.ends] = True
        index = np.flatnonzero(reaches & (self.lo <= upper + SAME_X * np.abs(upper)))
        lower, upper = lower[index], upper[index]
        first = np.diff(self.owner[index], prepend=-1) > 0
        lo = np.where(first, lower, np.minimum(self.lo[index], upper))
        hi = np.where(np.append(first[1:], True), upper, np.minimum(self.hi[index], upper))
        return self.over(index, lo, hi)

    def align(self, other: Panels) -> tuple[Panels, Panels]:
        """Both on their merged breaks. Each owner must cover the same interval in both."""
        owner = np.concatenate([self.owner, other.owner])
        lo = np.concatenate([self.lo, other.lo])
        # Complex numbers sort by their real part first, and a stable sort merges sorted runs.
        order = np.argsort(owner + 1j * lo, kind="stable")
        owner, lo, ours = owner[order], lo[order], order < len(self)
        keep = np.append((np.diff(lo) != 0) | (np.diff(owner) != 0), True)
        mine, theirs = ours.cumsum()[keep] - 1, (~ours).cumsum()[keep] - 1
        lo, hi = lo[keep], np.minimum(self.hi[mine], other.hi[theirs])
        return self.over(mine, lo, hi), other.over(theirs, lo, hi)

    def minus(self, other: Panels) -> Panels:
        first, second = self.align(other)
        coef = np.zeros((max(len(first.coef), len(second.coef)), len(first)))
        coef[: len(first.coef)] = first.coef
        coef[: len(second.coef)] -= second.coef
        difference = replace(first, coef=coef, noise=first.noise + second.noise).denoised()
        # Jumps that coincide but for rounding must not leave a sliver in which only one is made.
        sliver = first.hi - first.lo <= SAME_X * np.abs(first.lo)
        sliver[first.ends] = False
        if not sliver.any():
            return difference
        kept = difference.take(np.flatnonzero(~sliver))
        lo = np.append(0.0, kept.hi[:-1])
        lo[kept.starts] = first.lo[first.starts]
        return replace(kept, lo=lo)

    def denoised(self) -> Panels:
        """Constant, or zero, on the panels that are so within their noise."""
        flat = np.abs(self.coef[1:]).sum(axis=0) <= self.noise
        if not flat.any():
            return replace(self, flat=flat)
        coef = self.coef * ~flat
        coef[0] = np.where(flat & (np.abs(self.coef[0]) <= self.noise), 0.0, self.coef[0])
        return replace(self, coef=coef[:1] if flat.all() else coef, flat=flat)
