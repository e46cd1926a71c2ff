"""The entry point for `shiny run` and for Posit's hosting services."""

from measures.dashboard.app import create_app

app = create_app()
