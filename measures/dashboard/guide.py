"""The Guide page: the categorization, the conventions and the citation."""

from htmltools import HTML
from shiny import Inputs, Outputs, Session, module

from measures.aspects import Aggregation, Axis, Derivative, Localization, Loss
from measures.dashboard.components import template
from measures.dashboard.visitor import Visitor
from measures.measure import Measure, catalog


@module.ui
def page_ui() -> HTML:
    measures = catalog()
    over_a_range = [a for a in Aggregation if a.localization is Localization.RANGE]
    return template(
        "guide.html",
        total=len(measures),
        at_a_point=sum(m.aggregation is Aggregation.POINT for m in measures),
        localizations=Localization,
        derivatives=Derivative,
        losses=Loss,
        over_a_range=over_a_range,
        axes={axis: [a for a in over_a_range if a.axis is axis] for axis in Axis},
        samples=[Measure(aggregation) for aggregation in Aggregation],
    )


@module.server
def page_server(input: Inputs, output: Outputs, session: Session, visitor: Visitor) -> None:
    """The Guide is the same for everyone."""
