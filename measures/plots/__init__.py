"""Figures. Importing this package does not import plotnine."""
