"""The look that all plotnine figures share, and their way out as bytes."""

import io

import matplotlib
import plotnine as p9

from measures.plots.palette import GRID, INK, MUTED


def theme(width: float = 7, height: float = 4.5, base_size: float = 10) -> p9.theme:
    """The project's theme, for a figure of this size in inches."""
    return p9.theme_minimal(base_size=base_size, base_family="DejaVu Sans") + p9.theme(
        figure_size=(width, height),
        text=p9.element_text(color=INK),
        axis_text=p9.element_text(color=MUTED, size=0.8 * base_size),
        axis_ticks=p9.element_blank(),
        panel_grid_major=p9.element_line(color=GRID, size=0.5),
        panel_grid_minor=p9.element_blank(),
        plot_background=p9.element_rect(fill="white", color="white"),
        plot_title=p9.element_text(ha="left", weight="bold", size=1.15 * base_size),
        strip_text=p9.element_text(ha="left", size=0.9 * base_size),
        legend_position="bottom",
        svg_usefonts=False,
    )


def to_bytes(plot: p9.ggplot, file_format: str = "svg", dpi: int = 200) -> bytes:
    """The figure as a PNG, SVG or PDF file. Text such as ``$x_1$`` is printed as it stands."""
    buffer = io.BytesIO()
    # Journals ask for TrueType (42) where matplotlib would embed Type 3 fonts.
    with matplotlib.rc_context({"text.parse_math": False, "pdf.fonttype": 42}):
        plot.save(buffer, format=file_format, dpi=dpi, verbose=False, limitsize=False)
    return buffer.getvalue()
