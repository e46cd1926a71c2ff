"""The radio buttons and fields, and their translation to and from a measure."""

import json
from typing import Any

from htmltools import Tag, TagChild
from shiny import Inputs, ui

from measures.aspects import Aggregation, Axis, Derivative, Localization, Loss
from measures.dashboard.components import OVER_A_RANGE, chips, options_of, subscripted
from measures.dashboard.link import DISTRIBUTIONS, EXAMPLES, OWN
from measures.errors import MeasureError
from measures.measure import MEDIAN, Interval, Measure, Quantile, Quantiles
from measures.plots.shapes import Scale

SCOPES = {"whole": "Whole range", "quantiles": "Quantiles of X", "interval": "Interval"}
PLACES = {"quantile": "A quantile of X", "x": "A value of x"}
RADIOS = ("localization", "derivative", "loss", "axis", "aggregation", "scope", "place")
BOXES = ("default_epsilon", "normalize")
NUMBERS = ("epsilon", "q", "at_level", "at", "lower_level", "upper_level", "lower", "upper")


def controls_ui() -> Tag:
    aggregations = {
        a.value: ui.span(ui.HTML(subscripted(a.label)), data_axis=a.axis) for a in OVER_A_RANGE
    }
    distributions = {text: text.capitalize() for text in DISTRIBUTIONS} | {OWN: "As given"}
    return ui.div(
        _inline(chips("example", "Example", {n: n for n in EXAMPLES} | {OWN: "Your curves"})),
        ui.output_ui("reference_choice"),
        _inline(chips("localization", "Localization", options_of(Localization))),
        chips("derivative", "Functional characteristic", options_of(Derivative)).add_class("snug"),
        chips("loss", "Loss", options_of(Loss), Loss.ABSOLUTE).add_class("snug"),
        _when(
            "loss",
            [loss for loss in Loss if loss.is_threshold],
            _fields(
                "epsilon",
                _number("epsilon", "ε", None),
                ui.input_checkbox("default_epsilon", "Default for these curves", True),
            ),
        ),
        _when(
            "localization",
            [Localization.RANGE],
            _inline(chips("axis", "Axis of aggregation", options_of(Axis))),
            chips("aggregation", "Type of aggregation", aggregations),
            _when("aggregation", [Aggregation.QUANTILE], _fields("q", _number("q", "q", 0.5))),
            _when(
                "aggregation",
                [Aggregation.PRECISION],
                _fields(
                    "normalize", ui.input_checkbox("normalize", "Weights integrate to 1", True)
                ),
            ),
            chips("scope", "Scope of aggregation", SCOPES),
            _when(
                "scope",
                ["quantiles"],
                _fields(
                    "scope",
                    _number("lower_level", "Lower", Quantiles().lower),
                    _number("upper_level", "Upper", Quantiles().upper),
                ),
            ),
            _when(
                "scope",
                ["interval"],
                _fields("scope", _number("lower", "From", 0.1), _number("upper", "To", 0.9)),
            ),
        ),
        _when(
            "localization",
            [Localization.POINT],
            chips("place", "The point x*", PLACES),
            _when("place", ["quantile"], _fields("at", _number("at_level", "Level", MEDIAN.p))),
            _when("place", ["x"], _fields("at", _number("at", "x*", 0.5))),
        ),
        ui.div(
            chips("distribution", "Distribution of X", distributions).add_class("snug"),
            _message(),
            data_field="distribution",
            hidden=True,
        ),
        class_="controls",
        role="group",
        aria_label="Curves and measure",
    )


def _inline(group: Tag) -> Tag:
    return group.add_class("inline")


def _when(radio: str, options: list[Any], *children: TagChild) -> Tag:
    return ui.panel_conditional(f"{json.dumps(options)}.includes(input.{radio})", *children)


def _number(id: str, label: str, value: float | None) -> Tag:
    return ui.input_numeric(id, label, value, step="any")  # type: ignore[arg-type]


def _message() -> Tag:
    return ui.p(class_="field-message", role="alert")


def _fields(field: str, *inputs: Tag) -> Tag:
    """``field`` is the name by which a `MeasureError` finds its way here."""
    return ui.div(ui.div(*inputs, class_="fields"), _message(), data_field=field)


def read_measure(input: Inputs) -> Measure:
    """The measure that the controls spell. Fields that do not apply are not read."""

    def number(id: str, field: str) -> float:
        if input[id]() is None:
            raise MeasureError("Enter a number.", field)
        return input[id]()

    settings: dict[str, Any] = {}
    if Loss(input.loss()).is_threshold and not input.default_epsilon():
        settings["epsilon"] = number("epsilon", "epsilon")
    if input.localization() == Localization.POINT:
        aggregation = Aggregation.POINT
        at_level = input.place() == "quantile"
        settings["at"] = Quantile(number("at_level", "at")) if at_level else number("at", "at")
    else:
        on_axis = [a for a in OVER_A_RANGE if a.axis == input.axis()]
        aggregation = next((a for a in on_axis if a == input.aggregation()), on_axis[0])
        if aggregation is Aggregation.QUANTILE:
            settings["q"] = number("q", "q")
        if input.scope() == "quantiles":
            levels = number("lower_level", "scope"), number("upper_level", "scope")
            settings["scope"] = Quantiles(*levels)
        elif input.scope() == "interval":
            settings["scope"] = Interval(number("lower", "scope"), number("upper", "scope"))
    return Measure(
        aggregation, input.loss(), int(input.derivative()), normalize=input.normalize(), **settings
    )


def check_within(measure: Measure, domain: tuple[float, float]) -> None:
    """The library would cut an interval to the domain; a typed bound outside it is a slip."""
    scope, (low, high) = measure.scope, domain
    if isinstance(scope, Interval) and not low <= scope.lower < scope.upper <= high:
        raise MeasureError(f"Both bounds must lie between {low:.15g} and {high:.15g}.", "scope")


def show_measure(measure: Measure) -> None:
    """Set the controls to spell a measure."""
    aggregation, scope, at = measure.aggregation, measure.scope, measure.at or MEDIAN
    values: dict[str, Any] = {
        "localization": aggregation.localization,
        "derivative": measure.derivative.value,
        "loss": measure.loss,
        "default_epsilon": measure.epsilon is None,
        "epsilon": measure.epsilon,
        "q": measure.q,
        "normalize": measure.normalize,
    }
    if aggregation is not Aggregation.POINT:
        values |= {"axis": aggregation.axis, "aggregation": aggregation, "scope": "whole"}
    elif isinstance(measure.at, float):
        values |= {"place": "x", "at": measure.at}
    elif isinstance(at, Quantile):
        values |= {"place": "quantile", "at_level": at.p}
    if isinstance(scope, Quantiles):
        values |= {"scope": "quantiles", "lower_level": scope.lower, "upper_level": scope.upper}
    elif isinstance(scope, Interval):
        values |= {"scope": "interval", "lower": scope.lower, "upper": scope.upper}
    for id, value in values.items():
        if id in RADIOS:
            ui.update_radio_buttons(id, selected=str(value))
        elif id in BOXES:
            ui.update_checkbox(id, value=value)
        else:
            ui.update_numeric(id, value=value)


def suggest_places(domain: tuple[float, float], measure: Measure) -> None:
    """Fill the fields for x that the measure leaves idle with round numbers from the domain."""
    ticks = list(Scale(*domain).ticks(12))
    if not isinstance(measure.at, float):
        ui.update_numeric("at", value=ticks[len(ticks) // 2])
    if not isinstance(measure.scope, Interval):
        ui.update_numeric("lower", value=ticks[1])
        ui.update_numeric("upper", value=ticks[-2])
