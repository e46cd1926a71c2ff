"""Remove the constant from curves that are known only up to one."""

from dataclasses import replace

from measures.curve_set import CurveSet
from measures.engine.families import UNIFORM, distribution_over
from measures.errors import FileError
from measures.files.points import Points
from measures.files.question import Question
from measures.files.scales import IDENTITY, Scale
from measures.files.table import Table
from measures.files.vocabulary import read_name


def align_table(
    curve_set: CurveSet, how: str | float, table: Table, points: list[Points], scale: Scale
) -> CurveSet:
    """Align a table's curves; `"auto"` does so where the export is known to need it."""
    if how == "auto":
        return _by_default(curve_set, table, points, scale)
    if how != "none" and scale is IDENTITY and _reference(points)[1] == 1:
        raise Question(
            "These estimates are ratios, which differ by a factor rather than a constant. "
            "Choose the log scale to align them.",
            "scale",
            ["log"],
        )
    return align(curve_set, how)


def align(curve_set: CurveSet, how: str | float) -> CurveSet:
    """Remove each curve's constant: `"center"`, a reference x, or `"none"`."""
    if how in ("none", "auto"):
        return curve_set
    if how in ("center", "centre"):
        return curve_set.centered()
    try:
        reference = float(how)
    except ValueError:
        raise FileError(f"Align by 'none', 'center' or a value of x, not '{how}'.") from None
    return curve_set.anchored(reference)


def _reference(points: list[Points]) -> tuple[float, float] | tuple[None, None]:
    references = {one.reference for one in points}
    return (references.pop() if len(references) == 1 else None) or (None, None)


def _centring_tool(table: Table, points: list[Points]) -> str | None:
    """The tool that wrote these curves, if they are single terms of an additive model."""
    words = {read_name(name).words for name in table.columns}
    if {"smooth", "type"} <= words:
        return "gratia"
    terms = {f"{prefix}s {predictor}" for predictor in words for prefix in ("", "fit ")}
    return "mgcv" if all(read_name(one.name).words in terms for one in points) else None


def _by_default(curve_set: CurveSet, table: Table, points: list[Points], scale: Scale) -> CurveSet:
    def noted(note: str) -> CurveSet:
        return replace(curve_set, notes=(*curve_set.notes, note))

    if tool := _centring_tool(table, points):
        note = f"{tool}'s smooths are known only up to a constant, so all curves are centred"
        if curve_set.distribution is not None:
            return noted(f"{note}.").centered()
        evenly = distribution_over(UNIFORM, curve_set.domain)
        centred = replace(noted(f"{note}, evenly over x."), distribution=evenly).centered()
        return replace(centred, distribution=None)
    x, value = _reference(points)
    if x is None or not curve_set.domain[0] <= x <= curve_set.domain[1]:
        return curve_set
    where = f"{curve_set.x_label} = {x:g}"
    if (value, scale.name) in ((0, "identity"), (1, "log")):
        return noted(f"The estimates are relative to {where}, so all are aligned.").anchored(x)
    if value == 1:
        return noted(f"The estimates are ratios to {where}. The log scale aligns the truth there.")
    return curve_set
