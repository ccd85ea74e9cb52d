import functools
from typing import TYPE_CHECKING

import click

from runstitch.cli.completion import complete_metrics, complete_runs
from runstitch.cli.options import STEP, with_store

if TYPE_CHECKING:
    from runstitch.library import Store


@click.command()
@click.argument("metric", shell_complete=complete_metrics)
@click.argument("runs", nargs=-1, metavar="[RUN...]", shell_complete=complete_runs)
@click.option("--follow", "-f", is_flag=True, help="Draw again whenever the store changes, until Ctrl-C.")
@click.option(
    "--smooth",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="WEIGHT",
    help="The weight of the moving average; 0 draws every spike.  [default: smoothing.ema]",
)
@click.option("--from", "first", type=STEP, metavar="STEP", help="The first step to draw.")
@click.option("--to", "last", type=STEP, metavar="STEP", help="The last step to draw.")
@click.option("--log", "is_log", is_flag=True, help="A logarithmic scale for the values.")
@with_store
def plot(
    store: "Store",
    metric: str,
    runs: tuple[str, ...],
    follow: bool,
    smooth: float | None,
    first: int | None,
    last: int | None,
    is_log: bool,
) -> None:
    """Draw a metric or role in the terminal. A RUN is a name, label, seed group, project, tag or glob.

    \b
    Examples:
      runstitch plot reward
      runstitch plot loss 'sft-*' --log --follow
    """
    from runstitch.terminal import plot as plotting
    from runstitch.terminal.screen import Screen

    screen = Screen()
    options = {"smoothing": smooth, "steps": (first, last), "is_log": is_log}
    draw = functools.partial(plotting.plot, screen, store, metric, runs, **options)
    if follow:
        plotting.follow(screen, store, draw)
    else:
        screen.print(draw())
