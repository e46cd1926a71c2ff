"""What the tools that users bring call their columns."""

from __future__ import annotations

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from measures.files.limits import MAX_COLUMNS


class Role(StrEnum):
    """What a column is for."""

    X = "x"
    ESTIMATE = "estimate"
    TRUTH = "truth"
    SE = "se"
    LOWER = "lower"
    UPPER = "upper"
    LABEL = "by"
    IGNORE = "ignore"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Role.X: "x",
    Role.ESTIMATE: "Estimate",
    Role.TRUTH: "Truth",
    Role.SE: "Standard error",
    Role.LOWER: "Lower limit",
    Role.UPPER: "Upper limit",
    Role.LABEL: "Curve name",
    Role.IGNORE: "Not used",
}


def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})\b")


# Patterns see a name as lower-case words between single spaces.
# These must match all of it:
_WHOLE = {
    Role.X: _pattern(r"at\d+|(x|grid|new) ?(x|grid|values?|vals?|var|new|seq)|grid"),
    Role.LABEL: _pattern(
        r"(method|model|estimator|curve|series|group|dataset|scenario|setting)( name| id)?|name"
        r"|smooth|by|facet|panel|set|predictor|variable|term|label"
    ),
    Role.IGNORE: _pattern(
        r"row ?(id|names?|number)?|index|id|obs|unnamed \d+|at|deriv|predict ?id|type|df|n ?obs"
        r"|statistic|[pstz] ?(value|ratio)|(std )?resid(uals?)?|residual scale|hat|sigma|cooksd|sd"
        r"|(obs ci|pi) (lower|upper)|(lower|upper) p[il]|observed|outcome|notes?|comments?"
        r"|(lower|upper) (9\d )?prediction (limit|bound)|[lu]95|std[fir]|rowid dedup"
        r"|bias|error|r?mse|variance|weights"
    ),
}
REPETITION = _pattern(
    r"i|i? ?(rep|repl|repetition|replicate|replication|run|sim|simulation|iter|iteration|seed)"
    r" ?(id|no|nr|num|number)?"
)
METHOD = _pattern(r"(method|model|estimator|curve)( name| id)?")
GGPLOT_STYLE = _pattern(r"colou?r|fill|linewidth|linetype|weight|alpha|size|flipped aes")
# These may stand beside a curve's name, as in "FP2 SE". The first that matches wins.
_PART = {
    Role.SE: _pattern(r"se|sem|sd|stdp|(std|standard|est) ?err(or)?"),
    Role.LOWER: _pattern(r"lower|lwr|low|lo|ymin|lclm?|l95m|lci|lb|ll|q?2 5|q025"),
    Role.UPPER: _pattern(r"upper|upr|high|hi|ymax|uclm?|u95m|uci|ub|ul|q?97 5|q975"),
    Role.X: _pattern(r"^x|(?<!\bf )x$"),
    Role.TRUTH: _pattern(r"[fy]?true|truth"),
    Role.ESTIMATE: _pattern(
        r"fit|fitted|estimates?|estimated|est|[fy] ?hat|predicted|pred|prediction|emmean|margin"
        r"|^(prob|probability|rate|response|mean|yvar|effect|[ohr]r|(odds|hazard|risk) ratio)$"
    ),
}
_NUMBERED = re.compile(r"\b(x|y|fit|est|pred|yhat|se|lower|upper|lwr|upr|lcl|ucl)(?=\d)")
_FILLER = _pattern(r"ci|cl|conf|confidence|asymp|9[059]|limit|bound|hpd|mean|curve|value|y|f|of")
# An estimate only where nothing is more plainly one: beside a fit, y is the observed outcome.
VAGUE_ESTIMATE = _pattern(r"y|value|f|f x")
PREDICTOR = _pattern(
    r"age|time|t|dose|bmi|years?|days?|months?|weeks?|hours?|exposure|predictor|covariate"
    r"|temperature|temp|concentration|distance|height"
)
FITTING_METHOD = _pattern(
    r"(linear|line|lin|lm|glm|ols|gam|loess|lowess|quadratic|cubic|poly(nomial)?|m?fp|rcs|ns|bs"
    r"|\w*splines?|tp|tprs|step|categorical|constant|intercept|flat|method|model)\d*"
)


class Name(NamedTuple):
    """A column's name, read."""

    words: str
    role: Role | None
    stem: str  # what is left to say which curve it belongs to


@lru_cache(maxsize=2 * MAX_COLUMNS)
def read_name(name: str) -> Name:
    """The role that a name suggests.

    >>> read_name("FP2 Std.Error")
    Name(words='fp2 std error', role=<Role.SE: 'se'>, stem='fp2')
    """
    name = re.sub(r" \[column \d+]$", "", name)  # the reader's own mark on a repeated name
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    words = " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
    words = _NUMBERED.sub(r"\1 ", words)
    if REPETITION.fullmatch(words):
        return Name(words, Role.LABEL, "")
    for whole_role, pattern in _WHOLE.items():
        if pattern.fullmatch(words):
            return Name(words, whole_role, "")
    if VAGUE_ESTIMATE.fullmatch(words):
        return Name(words, None, "")
    role = next((role for role, pattern in _PART.items() if pattern.search(words)), None)
    stem = _PART[role].sub("", words) if role and role is not Role.TRUTH else words
    stem = _FILLER.sub("", _PART[Role.ESTIMATE].sub("", stem.strip()))
    return Name(words, role, " ".join(stem.split()))


def stated_level(name: str) -> float | None:
    """The coverage that a limit's name gives, as in "Lower 90% CI"."""
    found = re.search(r"\b9[059]\b", read_name(name).words)
    return int(found[0]) / 100 if found else None


def is_known(name: str) -> bool:
    """Whether this is a usual name for a column of a table of curves."""
    words, role, _ = read_name(name)
    if role in (Role.LABEL, Role.IGNORE):
        return False  # as likely in a line such as "Model: GAM" above the table
    return bool(role or VAGUE_ESTIMATE.fullmatch(words) or words == "age")
