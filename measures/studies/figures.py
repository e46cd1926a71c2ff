"""The report's plotnine figures. Each function takes plain tables and returns SVG."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
import plotnine as p9

from measures.plots.palette import MUTED, TRUTH, colours
from measures.plots.theme import theme, to_bytes

_WIDTH = 11
_COLUMNS = 4


def _in_order(table: pd.DataFrame, *names: str) -> pd.DataFrame:
    return table.assign(**{n: pd.Categorical(table[n], table[n].unique()) for n in names})


def fitted_curves(lines: pd.DataFrame, methods: Sequence[str]) -> bytes:
    """A panel for each term and method. ``line`` is "truth", "mean" or a repetition's number."""
    several = lines["term"].nunique() > 1
    panel = lines["term"] + ": " + lines["method"] if several else lines["method"]
    lines = _in_order(lines.assign(panel=panel), "panel")
    lines, corners = zip(*(_framed(term) for _, term in lines.groupby("term")), strict=True)
    table = pd.concat(lines)
    rows = -(-table["panel"].nunique() // _COLUMNS)
    plot = (
        p9.ggplot(mapping=p9.aes("x", "y", group="stretch", color="method"))
        + p9.geom_blank(p9.aes("x", "y"), pd.concat(corners), inherit_aes=False)
        + p9.geom_path(data=table[~table["line"].isin(["truth", "mean"])], size=0.35, alpha=0.3)
        + p9.geom_path(data=table[table["line"] == "mean"], size=1.3)
        + p9.geom_path(data=table[table["line"] == "truth"], color=TRUTH, size=0.7)
        + p9.facet_wrap("panel", ncol=_COLUMNS, scales="free")
        + p9.scale_color_manual(colours(methods), guide=None)
        + p9.scale_y_continuous(expand=(0, 0))
        + theme(_WIDTH, 2.15 * rows)
        + p9.theme(axis_title=p9.element_blank(), panel_spacing_y=0.015)
    )
    return to_bytes(plot)


def _framed(lines: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One term's lines, cut to a frame that a few wild fits cannot stretch, and its corners."""
    finite = lines[np.isfinite(lines["y"])]
    truth = finite.loc[finite["line"] == "truth", "y"]
    low = min(truth.min(), finite["y"].quantile(0.01))
    high = max(truth.max(), finite["y"].quantile(0.99))
    margin = 0.12 * (high - low) or 1.0
    low, high = low - margin, high + margin
    line = lines.groupby(["panel", "line"], observed=True, sort=False).ngroup()
    inside = lines["y"].between(low, high)
    neighbours = inside.groupby(line)
    shown = inside | neighbours.shift(1, fill_value=False) | neighbours.shift(-1, fill_value=False)
    shown &= lines["y"].notna()
    stretch = (~shown | (line != line.shift())).cumsum()
    corners = lines.groupby("panel", observed=True)["x"].agg(["min", "max"]).reset_index()
    corners = corners.melt("panel", value_name="x")
    return (
        lines.assign(y=lines["y"].clip(low, high), stretch=stretch)[shown],
        corners.assign(y=np.where(corners["variable"] == "min", low, high)),
    )


def intervals(
    table: pd.DataFrame,
    scenarios: Sequence[str],
    methods: Sequence[str],
    axis: Literal["linear", "log", "differences"],
) -> bytes:
    """Each ``value`` give or take its ``margin``; hollow where it is not ``complete``."""
    table = _in_order(table, "term")
    shown = [method for method in methods if method in set(table["method"])]
    step = min(0.7 / len(shown), 0.25)
    offsets = {method: step * (place - (len(shown) - 1) / 2) for place, method in enumerate(shown)}
    margin = table["margin"]
    table = table.assign(
        y=-(table.index + table["method"].map(offsets)),
        low=table["value"] - margin,
        high=table["value"] + margin,
        fill=table["method"].map(colours(methods)).where(table["complete"], "white"),
    ).reset_index(drop=True)
    differences, logarithmic = axis == "differences", axis == "log"
    if logarithmic:
        table["low"] = np.maximum(table["low"], table["value"].min() / 3)
    places = -np.arange(len(scenarios))
    stripes = pd.DataFrame({"low": places[1::2] - 0.5, "high": places[1::2] + 0.5})
    height = 0.7 + len(scenarios) * max(0.3, 0.11 * len(methods))
    plot = (
        p9.ggplot(table, p9.aes("value", "y", color="method"))
        + p9.geom_hline(yintercept=np.r_[stripes["low"], stripes["high"], 0.5], color="#e8e7e2")
        + (p9.geom_vline(xintercept=0, color=MUTED) if differences else None)
        + p9.geom_segment(p9.aes(x="low", xend="high", yend="y"), size=0.8)
        + p9.geom_point(p9.aes(fill="fill"), size=2, stroke=0.7)
        + p9.scale_fill_identity()
        + p9.scale_color_manual(colours(methods), guide=None)
        + (p9.scale_x_log10 if logarithmic else p9.scale_x_continuous)(labels=_ticks)
        + p9.scale_y_continuous(breaks=list(places), labels=list(scenarios), expand=(0, 0))
        + p9.coord_cartesian(ylim=(places[-1] - 0.5, 0.5))
        + (p9.facet_wrap("term", scales="free_x", ncol=2) if table["term"].nunique() > 1 else None)
        + p9.labs(x="logarithmic axis" if logarithmic else "")
        + theme(_WIDTH / 2, height * -(-table["term"].nunique() // 2))
        + p9.theme(
            axis_title_y=p9.element_blank(),
            axis_title_x=p9.element_text(size=8, color=MUTED),
            axis_text_y=p9.element_text(size=8.5),
            panel_grid_major_y=p9.element_blank(),
            panel_spacing_x=0.04,
            panel_spacing_y=0.03,
        )
    )
    return to_bytes(plot)


def _ticks(values: Sequence[Any]) -> list[str]:
    return ["−" * bool(value < 0) + f"{abs(value):.6g}" for value in values]
