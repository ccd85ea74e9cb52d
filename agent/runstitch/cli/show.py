from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click
from msgspec.structs import asdict

from runstitch.cli.completion import complete_runs
from runstitch.cli.options import STEP, echo_json, json_option, with_store

if TYPE_CHECKING:
    from runstitch.library import Store


@click.command()
@click.argument("run", shell_complete=complete_runs)
@click.option(
    "--step",
    type=STEP,
    metavar="N",
    help="What moved at this step, what the log said, and some of its rollouts.",
)
@click.option(
    "--rollouts",
    type=click.IntRange(0, 10_000),
    metavar="N",
    help="How many rollouts to print: 2 with --step. Without it, they are those of the last step.",
)
@click.option("--metrics", "list_metrics", is_flag=True, help="List every metric that the run has logged.")
@click.option("--all", "show_all", is_flag=True, help="List every job and changed setting.")
@json_option
@with_store
def show(
    store: "Store",
    run: str,
    step: int | None,
    rollouts: int | None,
    list_metrics: bool,
    show_all: bool,
    as_json: bool,
) -> None:
    """Show one run: its curve, its jobs and why they died, its hours and its checkpoints.

    \b
    Examples:
      runstitch show dapo-d0
      runstitch show dapo-d0 --step 42
      runstitch show dapo-d0 --step 42 --rollouts 10
    """
    from runstitch.query.rollouts import sample_for
    from runstitch.terminal.rollouts import show_rollouts
    from runstitch.terminal.screen import Screen
    from runstitch.terminal.show import metric_table, show_run
    from runstitch.terminal.show_step import show_step

    screen, now = Screen(), datetime.now(UTC)
    if list_metrics:
        found = store.run(run)
        metrics = store.metrics(found.run)
        echo_json(metrics) if as_json else screen.print(metric_table(screen, store, found, metrics))
    elif step is not None or rollouts:
        at_step = None if step is None else store.step_report(run, step)
        sample = sample_for(store, run, at_step, rollouts)
        if as_json:
            echo_json((asdict(at_step) if at_step else {}) | {"sample": sample})
        else:
            screen.print(*show_step(screen, store, at_step, now) if at_step else (), *show_rollouts(sample))
    else:
        report = store.report(run)
        echo_json(report) if as_json else screen.print(*show_run(screen, store, report, show_all, now))
