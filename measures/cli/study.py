"""``curve-measures study``: from a design, or curves fitted elsewhere, to a report."""

from pathlib import Path
from typing import Any

import click


@click.command(short_help="Run a simulation study and write its report.")
@click.argument("source", metavar="FILE_OR_PRESET")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the results. An unfinished run in it is continued.",
)
@click.option("--repetitions", type=click.IntRange(1), help="Replaces the design's number.")
@click.option("--jobs", type=click.IntRange(1), help="Local processes.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--allow-code", is_flag=True, help="Run the Python callables that the design names.")
@click.option("--no-report", is_flag=True, help="Write the tables only.")
@click.option("--truth", metavar="FORMULA", help="Table: the true function, if no column has it.")
@click.option("--distribution", metavar="TEXT", help='Table: that of X, such as "beta(2,2)".')
@click.option(
    "--measure", "measures", metavar="ID", multiple=True, help="Table: a measure, or catalog."
)
@click.option("--center", is_flag=True, help="Table: centre each curve under the distribution.")
@click.option("--x", metavar="COLUMN", help="Table: the column of x.")
@click.option("--estimate", metavar="COLUMN", help="Table: the column of estimates.")
@click.option("--se", metavar="COLUMN", help="Table: the column of standard errors.")
@click.option("--method", metavar="COLUMN", help="Table: the column of methods.")
@click.option("--repetition", metavar="COLUMN", help="Table: the column of repetitions.")
def study(
    source: str,
    out: Path,
    repetitions: int | None,
    jobs: int | None,
    scheduler: str | None,
    allow_code: bool,
    no_report: bool,
    **for_tables: Any,
) -> None:
    """Run a simulation study, and write every value, a summary and a report.

    FILE_OR_PRESET is a design (a .toml file), a preset (splines-vs-fp, monotone, ordinal or
    cyclic), or a table of curves fitted elsewhere, with columns for scenario, method,
    repetition, x and estimate.

    \b
    curve-measures study monotone --out monotone --repetitions 20
    curve-measures study fits.csv --out fits --truth "sin(2*pi*x)" --distribution "beta(2,2)"
    """
    from measures.studies.design_file import read_study
    from measures.studies.runner import run_study

    given = {name: value for name, value in for_tables.items() if value}
    how: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler, "report": not no_report}
    try:
        if Path(source).is_file() and Path(source).suffix.lower() != ".toml":
            from measures.studies.elsewhere import score_study

            if repetitions or allow_code:
                raise click.UsageError("--repetitions and --allow-code are for a .toml design.")
            results = score_study(source, out, progress=True, **given, **how)
        elif given:
            option = next(iter(given)).removesuffix("s")
            raise click.UsageError(f"--{option} is for a table of curves; a design states its own.")
        else:
            design = read_study(source, allow_code=allow_code)
            results = run_study(design, out, repetitions=repetitions, progress=True, **how)
    except KeyboardInterrupt:
        raise click.ClickException(
            "Stopped. Finished repetitions are kept: the same command continues the study."
        ) from None
    click.echo(results)
    click.echo(f"\nSummary: {out / 'summary.csv'}")
    if not no_report:
        click.echo(f"Report:  {out / 'report.html'}")
