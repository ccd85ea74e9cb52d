import sys
import time
from pathlib import Path

import click
import msgspec

from runstitch.cli.options import config_option, found_out_option
from runstitch.config.loading import load_config
from runstitch.errors import UserError


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, with every run and alert.")
@found_out_option
@config_option
def status(as_json: bool, out: Path, config_file: Path | None) -> None:
    """Show the daemon's health, the runs and the alerts, from any login node.

    The exit status is 0 whether or not a daemon runs.

    \b
    Example:
      runstitch status --json
    """
    from runstitch.daemon.status import read_status, write_status

    now = time.time()
    found = read_status(out, now)
    try:
        load_config(config_file)
    except UserError as error:
        # Something to report, not a reason to report nothing. A daemon reports its own.
        if found.daemon.state != "watching":
            found.notices.append(str(error))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(found)))
    else:
        write_status(found, out, now, sys.stdout)
