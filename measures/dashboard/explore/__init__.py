"""The Explore page: choose a measure, and see each estimate's value, rank and the reason."""

from measures.dashboard.explore.page import page_server, page_ui

__all__ = ["page_server", "page_ui"]
