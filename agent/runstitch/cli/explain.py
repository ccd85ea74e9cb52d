import os
from pathlib import Path

import click

from runstitch.cli.options import Invocation, with_found_invocation


@click.command()
@click.argument("subject", metavar="FILE|RUN")
@with_found_invocation
def explain(invocation: Invocation, subject: str) -> None:
    """Show what was read from a file, or why a run holds its jobs and how to overrule that.

    \b
    Examples:
      runstitch explain dapo-d0_8/logs/dapo-d0_5003.out
      runstitch explain dapo-d0
    """
    from runstitch.explain.report import explain_file, explain_runs
    from runstitch.export.results import printable

    if os.path.isfile(subject):
        lines = explain_file(Path(subject), invocation.out, invocation.config)
    else:
        lines = explain_runs(subject, invocation.out)
    for heading, text in lines:
        click.echo(f"{heading:<10}{printable(text)}")
