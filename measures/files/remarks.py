"""Everything that a reader should be told about how a curve set was made."""

from collections import defaultdict

from measures.curve_set import CurveSet
from measures.files.question import listing

_MOST_CURVE_NOTES = 12


def all_notes(curve_set: CurveSet) -> list[str]:
    """The set's notes, then those of its curves, each said once for all curves that share it."""
    curves = [("Truth", curve_set.truth), *curve_set.estimates.items()]
    owners = defaultdict(list)
    for name, curve in curves:
        for note in curve.notes if curve else ():
            if note not in curve_set.notes:
                owners[note].append(name)
    notes = [f"{listing(names, most=4)}: {note}" for note, names in owners.items()]
    if len(notes) > _MOST_CURVE_NOTES + 1:
        notes[_MOST_CURVE_NOTES:] = [f"And {len(notes) - _MOST_CURVE_NOTES} more notes on curves."]
    return [*curve_set.notes, *notes]
