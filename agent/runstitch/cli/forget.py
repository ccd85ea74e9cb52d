import sys
from pathlib import Path

import click

from runstitch.cli.options import config_at_hand, config_option, found_out_option
from runstitch.errors import UserError


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="RUN...")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@found_out_option
@config_option
def forget(names: tuple[str, ...], yes: bool, out: Path, config_file: Path | None) -> None:
    """Remove runs from the store and the site for good. Their logs are left alone, and not read again.

    \b
    Example:
      runstitch forget 'debug-*'
    """
    from runstitch.export.results import printable
    from runstitch.library import Store
    from runstitch.pipeline import upkeep
    from runstitch.query.names import choose_runs
    from runstitch.render.wording import counted

    with Store(out) as store:
        runs = [run.run for run in choose_runs(store.runs(), names)]
    listed = printable(f"{counted(len(runs), 'run')}: {', '.join(runs)}")
    if not yes and not sys.stdin.isatty():
        raise UserError(f"This would forget {listed}; add --yes to go ahead.")
    if yes or click.confirm(f"Forget {listed}? This cannot be undone.", abort=True):
        upkeep.forget(out, config_at_hand(config_file), runs)
        click.echo(f"Forgot {listed}.")
