import contextlib
from datetime import UTC, datetime
from pathlib import Path

import click

from runstitch.cli.completion import complete_runs
from runstitch.cli.options import config_at_hand, config_option, echo_json, found_out_option
from runstitch.errors import UserError


@click.command()
@click.argument("runs", nargs=-1, metavar="[RUN...]", shell_complete=complete_runs)
@click.option("--since", metavar="WHEN", help="What has happened since then: 3d, 12h, friday or a date.")
@click.option("--all", "show_all", is_flag=True, help="Also old and hidden runs, and resolved alerts.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every run and alert.")
@found_out_option
@config_option
def status(
    runs: tuple[str, ...],
    since: str | None,
    show_all: bool,
    as_json: bool,
    out: Path,
    config_file: Path | None,
) -> None:
    """Show the daemon's health, the runs and the alerts, from any login node.

    The exit status is 0 whether or not a daemon runs.

    \b
    Examples:
      runstitch status
      runstitch status --since friday
    """
    from runstitch.daemon.status import read_health
    from runstitch.library import Store
    from runstitch.query.changes import parse_moment
    from runstitch.terminal.screen import Screen
    from runstitch.terminal.status import Request, status_lines, status_object

    now = datetime.now(UTC)
    request = Request(runs, None if since is None else parse_moment(since, now), show_all, now)
    health, config = read_health(out, now.timestamp()), None
    try:
        config = config_at_hand(config_file)
    except UserError as error:
        # Something to report, not a reason to report nothing. A daemon reports its own.
        if health.daemon.state != "watching":
            health.notices.append(str(error))
    with Store(out, config) if health.has_store else contextlib.nullcontext() as store:
        if as_json:
            echo_json(status_object(health, store, request))
        else:
            screen = Screen()
            screen.print(*status_lines(screen, health, store, request))
