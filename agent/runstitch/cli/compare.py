from typing import TYPE_CHECKING, Any

import click

from runstitch.cli.completion import complete_metrics, complete_runs
from runstitch.cli.options import echo_json, json_option, with_store

if TYPE_CHECKING:
    from runstitch.library import Store


@click.command()
@click.argument("metric", shell_complete=complete_metrics)
@click.argument("runs", nargs=-1, metavar="[RUN or GROUP...]", shell_complete=complete_runs)
@click.option(
    "--baseline",
    metavar="NAME",
    shell_complete=complete_runs,
    help="The run or group to measure from.  [default: site.baseline, else the first]",
)
@click.option(
    "--by",
    "axis",
    type=click.Choice(["step", "tokens", "hours", "gpu-hours"]),
    default="step",
    show_default=True,
    help="What the arms are matched by.",
)
@click.option(
    "--at",
    type=click.FloatRange(0),
    metavar="N",
    help="The step, or the amount of --by.  [default: the last that all have reached]",
)
@click.option(
    "--width",
    type=click.IntRange(1, 10**6),
    default=10,
    metavar="N",
    help="How many points to average.  [default: 10]",
)
@json_option
@with_store
def compare(
    store: "Store", /, metric: str, runs: tuple[str, ...], axis: Any, as_json: bool, **options: Any
) -> None:
    """Compare runs at the same steps, and seed groups with a 95% interval.

    \b
    Examples:
      runstitch compare reward control clip-higher
      runstitch compare eval_score --by gpu-hours --at 500
    """
    from runstitch.terminal import compare as comparing
    from runstitch.terminal.screen import Screen

    found = store.compare(metric, runs, axis=axis.replace("-", "_"), **options)
    if as_json:
        echo_json(found)
    else:
        screen = Screen()
        screen.print(*comparing.compare(screen, found, {run.run: screen.name(run) for run in store.runs()}))
