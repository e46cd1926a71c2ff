"""Measures between two surfaces on a rectangle (Ullmann et al. 2025, section 4.1)."""

from measures.surfaces.scoring import score_surface

__all__ = ["score_surface"]
