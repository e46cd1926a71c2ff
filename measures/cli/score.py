"""``curve-measures score``: its options. The work, and every heavy import, is in `scoring`."""

from pathlib import Path
from typing import Any

import click

_FILE = click.Path(dir_okay=False, path_type=Path)


def _columns(name: str, help: str) -> Any:
    return click.option(name, multiple=True, metavar="COLUMN", help=help)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--truth", metavar="FORMULA_OR_COLUMN", help="Or 'none'. Default: a column so named.")
@click.option(
    "--measure",
    "measures",
    multiple=True,
    metavar="ID",
    help="Such as integral:absolute:0; see 'catalog'. Default: all.",
)
@click.option("--distribution", help="Of X: such as 'beta(2,2)'; 'uniform'; or 'observed'.")
@click.option("--sample", type=_FILE, help="A file of observed x, as the distribution of X.")
@click.option("--format", type=click.Choice(["text", "csv", "latex"]), default="text")
@click.option("--figure", type=_FILE, help="Save a figure of 1 to 3 measures: png, svg or pdf.")
@click.option("--save", type=_FILE, help="Save the curve set as JSON.")
@click.option("--sheet", help="The sheet of a workbook.")
@_columns("--x", "The predictor.")
@_columns("--estimate", "An estimated curve.")
@_columns("--se", "An estimate's standard error.")
@_columns("--lower", "An estimate's lower confidence limit.")
@_columns("--upper", "An estimate's upper confidence limit.")
@_columns("--by", "What names the curves of a long table.")
@_columns("--ignore", "A column to leave out.")
@click.option("--level", type=float, help="Coverage of the limits. Default: as named, or 0.95.")
@click.option("--scale", default="identity", metavar="[identity|log|logit]", help="To compare on.")
@click.option("--truth-on-scale", is_flag=True, help="The truth is already on that scale.")
@click.option("--align", default="auto", metavar="[auto|none|center|X]", help="Remove constants.")
@click.option("--fit", multiple=True, metavar="METHOD", help="Fit observations, such as by fp2.")
@click.option("--y", metavar="COLUMN", help="The observed outcome, with --fit.")
@_columns("--covariate", "What to adjust for, with --fit.")
@click.option("--family", metavar="[gaussian|binomial|poisson]", help="With --fit.")
def score(**options: Any) -> None:
    """Score and rank the curves in a file.

    FILE is a CSV, TSV, text or xlsx table, a saved curve set, or - for standard input. Columns
    are recognised by name unless options name them; most options can be repeated. Without a truth,
    the estimates are compared with each other.

    \b
    curve-measures score fits.csv --truth "sin(2*pi*x)" --distribution "beta(2,2)"
    curve-measures score data.csv --x age --y bmi --fit linear --fit "natural(df=4)"
    """
    from measures.cli.scoring import Request, run

    run(Request(**options))
