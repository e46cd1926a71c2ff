"""The ways to state a study on the page: a preset, a form, a study file's text, or a table."""

import re
import tomllib
from typing import Any

from htmltools import Tag
from shiny import Inputs, ui

from measures.dashboard.components import chips
from measures.dashboard.studies import upload
from measures.dashboard.study_worker.shown import Design
from measures.errors import StudyError
from measures.studies.design_file import PRESETS

PRESET_TEXTS = {name: path.read_text("utf-8") for name, path in PRESETS.items()}
FIRST_PRESET = "splines-vs-fp"
_SOURCES = {"preset": "Preset", "form": "Form", "toml": "TOML", "table": "Your table"}
_REPETITIONS = 20
_METHODS = {
    "linear": "Linear",
    "categorical": "Four steps",
    "polynomial(degree=3)": "Cubic",
    "fp": "Fractional polynomial",
    "natural(df=4)": "Natural spline",
    "pspline": "P-spline",
    "thinplate": "Thin plate",
    "monotone": "Monotone",
}
_STARTER = """title = "A sine wave"
repetitions = 20
n = [100, 400]
sigma = 0.5
distribution = "beta(2,2)"

[truths.sine]
formula = "sin(2*pi*x)"
domain = [0, 1]

[methods]
cubic = "polynomial(degree=3)"
spline = "pspline(k=10)"
"""


def _pair(*children: Tag) -> Tag:
    return ui.div(*children, class_="pair")


def fields() -> list[Tag]:
    presets = {name: tomllib.loads(PRESET_TEXTS[name]) for name in [FIRST_PRESET, *PRESETS]}
    truths = {str(number): f"Example {number}" for number in range(1, 5)} | {"formula": "A formula"}
    return [
        chips("source", "Start from", _SOURCES),
        ui.panel_conditional(
            "input.source === 'preset'",
            ui.input_select(
                "preset", "Preset", {name: keys["title"] for name, keys in presets.items()}
            ),
            *(
                ui.panel_conditional(
                    f"input.preset === '{name}'", ui.p(keys["description"], class_="muted")
                )
                for name, keys in presets.items()
            ),
        ),
        ui.panel_conditional(
            "input.source === 'form'",
            _pair(
                ui.input_select("truth", "Truth", truths),
                ui.input_text("distribution", "Distribution of X", "beta(2,2)"),
            ),
            ui.panel_conditional(
                "input.truth === 'formula'",
                ui.input_text("formula", "Formula in x", "sin(2*pi*x)"),
                _pair(ui.input_numeric("lower", "From x", 0), ui.input_numeric("upper", "To x", 1)),
            ),
            _pair(
                ui.input_text("n", "Sample sizes", "100, 400"),
                ui.input_select(
                    "outcome",
                    "Outcome",
                    {
                        "r2": "Normal, by R²",
                        "sigma": "Normal, by σ",
                        "binomial": "Binomial",
                        "poisson": "Poisson",
                    },
                ),
            ),
            _pair(
                ui.input_numeric("seed", "Seed", 1, min=0),
                ui.panel_conditional("input.outcome === 'r2'", ui.input_text("r2", "R²", "0.5")),
                ui.panel_conditional(
                    "input.outcome === 'sigma'", ui.input_text("sigma", "σ", "0.3")
                ),
            ),
            ui.input_checkbox_group(
                "methods", "Methods", _METHODS, selected=["linear", "fp", "pspline"], inline=True
            ).add_class("chips"),
        ),
        ui.panel_conditional("input.source === 'table'", *upload.fields()),
        ui.panel_conditional(
            "input.source === 'form' || input.source === 'table'",
            chips(
                "measures", "Measures", {"few": "A few", "explore": "Explore's", "all": "All 228"}
            ),
        ),
        ui.panel_conditional(
            "input.source === 'toml'",
            ui.input_text_area("toml", "Study file", _STARTER, rows=13, spellcheck="false"),
            ui.p("Built-in methods only: this page runs no code.", class_="muted"),
        ),
        ui.panel_conditional(
            "input.source === 'preset' || input.source === 'form'",
            ui.input_numeric("repetitions", "Repetitions of each scenario", _REPETITIONS, min=1),
        ),
    ]


def design(input: Inputs, measures: list[str] | None) -> Design:
    if input.source() == "toml":
        return str(input.toml()), {}
    keys: dict[str, Any] = {"repetitions": _filled(input.repetitions(), "Repetitions")}
    if input.source() == "preset":
        return PRESET_TEXTS.get(input.preset(), ""), keys
    if input.truth() == "formula":
        domain = [_filled(input.lower(), "From x"), _filled(input.upper(), "To x")]
        name, truth = "formula", {"formula": input.formula(), "domain": domain}
    else:
        name, truth = f"example {input.truth()}", {"example": input.truth()}
    if not input.methods():
        raise StudyError("Choose at least one method.")
    outcome = input.outcome()
    if outcome in ("r2", "sigma"):
        keys[outcome] = _numbers(input[outcome](), "R²" if outcome == "r2" else "σ")
    else:
        keys["family"] = outcome
    if measures:
        keys["measures"] = measures
    return None, keys | {
        "title": f"Study of {str(truth.get('formula', name))[:100]}",
        "seed": _filled(input.seed(), "Seed"),
        "n": _numbers(input.n(), "Sample sizes"),
        "distribution": input.distribution(),
        "truths": {name: truth},
        "methods": {_METHODS[method]: method for method in input.methods() if method in _METHODS},
    }


def _filled(value: float | None, label: str) -> float:
    if value is None:
        raise StudyError(f"{label}: enter a number.")
    return value


def _numbers(text: str, label: str) -> list[float]:
    try:
        # A comma between digits may be a decimal or a thousands mark, so it separates nothing.
        return [float(part) for part in re.split(r"[,;]?\s+|;", text[:500].strip(" ,;"))]
    except ValueError:
        raise StudyError(
            f"{label}: enter numbers with a space after each comma and a point for decimals, "
            "as in 100, 400 or 0.3, 0.8."
        ) from None
