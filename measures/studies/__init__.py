"""Simulation studies: from a design, or curves fitted elsewhere, to ranked methods."""
