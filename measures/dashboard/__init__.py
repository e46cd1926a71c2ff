"""The Shiny dashboard: a shell, and one module for each page."""
