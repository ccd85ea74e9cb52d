import os
from pathlib import Path

import click

from runstitch.cli.options import Invocation, with_found_invocation

FORMATS = ("csv", "parquet", "html", "duckdb", "png", "svg", "pdf")


@click.command()
@click.argument("destination", type=click.Path(path_type=Path))
@click.option("--format", "output_format", type=click.Choice(FORMATS), help="[default: DESTINATION's suffix]")
@click.option(
    "--run", "runs", multiple=True, metavar="NAME", help="Only this run, group, tag or glob; may be repeated."
)
@click.option(
    "--all", "all_rows", is_flag=True, help="csv, parquet: also retired chains and abandoned steps."
)
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="Figures: only this metric or role; may be repeated.",
)
@click.option(
    "--smooth", metavar="ema:0.9|mean:5|none", help="Figures: the smoothing.  [default: as on the site]"
)
@click.option("--size", metavar="WIDTHxHEIGHT", help="Figures: of each chart inside its axes, in points.")
@with_found_invocation
def export(
    invocation: Invocation,
    destination: Path,
    output_format: str | None,
    runs: tuple[str, ...],
    all_rows: bool,
    metrics: tuple[str, ...],
    smooth: str | None,
    size: str | None,
) -> None:
    """Write the curves as a table, one page, one database, one figure or a folder of them.

    \b
    Examples:
      runstitch export curves.csv --all
      runstitch export report.html
      runstitch export reward.png --smooth ema:0.9 --size 600x300
      runstitch export figures --format pdf --run dapo-d0 --run dapo-d1
    """
    from runstitch.demo import campaign
    from runstitch.export.dispatch import Request, export_to
    from runstitch.export.look import Look

    output_format = output_format or destination.suffix.lower().removeprefix(".")
    if output_format not in FORMATS:
        raise click.UsageError(f"The name {destination} gives no format, so add --format {'|'.join(FORMATS)}")
    notices = [campaign.NOTICE] if campaign.is_demo(invocation.out) else []
    request = Request(
        Path(os.path.expanduser(destination)),
        output_format,
        runs,
        all_rows,
        notices,
        metrics,
        Look.parse(smooth, size),
    )
    written = export_to(invocation.out, invocation.config, request)
    click.echo("\n".join(map(str, written)))
