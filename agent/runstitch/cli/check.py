import sys
from pathlib import Path

import click

from runstitch.cli.options import config_at_hand, config_option, found_out_option


@click.command()
@click.option("--repair", is_flag=True, help="Mend what the spare heads and the logs allow.")
@found_out_option
@config_option
def check(repair: bool, out: Path, config_file: Path | None) -> None:
    """Verify every checksum in the store. The exit status is 1 if it is damaged.

    \b
    Example:
      runstitch check --repair
    """
    from runstitch.export.results import printable
    from runstitch.render.wording import counted
    from runstitch.store import condition

    verdict = condition.check(out)
    if repair and verdict.faults:
        from runstitch.pipeline import upkeep

        upkeep.repair(out, config_at_hand(config_file))
        before, verdict = verdict, condition.check(out)
        if not verdict.faults:
            click.echo(f"Repaired. {printable(before.faults[0])}")
    for remark in verdict.remarks:
        click.echo(f"warning: {printable(remark)}", err=True)
    for fault in verdict.faults:
        click.echo(printable(fault))
    if verdict.faults:
        click.echo(printable(f"The store in {out} is damaged."))
        sys.exit(1)
    click.echo(
        printable(f"The store in {out} is whole: its head and {counted(verdict.segments, 'segment')}.")
    )
