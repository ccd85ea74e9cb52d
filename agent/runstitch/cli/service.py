import os
import sys
from pathlib import Path

import click

from runstitch.cli.options import Invocation, with_invocation


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH...]")
@click.option("--slurm", is_flag=True, help="A Slurm job that queues its own successor, not a systemd unit.")
@click.option("--install", is_flag=True, help="Write it where it belongs, and say how to start it.")
@with_invocation
def service(invocation: Invocation, paths: tuple[str, ...], slurm: bool, install: bool) -> None:
    """Print a systemd user unit, or a Slurm job, that keeps `watch` alive.

    \b
    Example:
      runstitch service /scratch/me/experiments --install
    """
    from runstitch.hosting import slurm_job, systemd_unit
    from runstitch.hosting.launch import Launch
    from runstitch.pipeline.config_source import ConfigSource

    # A mistake shows now, not in a journal that nobody reads.
    ConfigSource(invocation.config_file, paths).load()
    launch = Launch(
        python=sys.executable,
        host=os.uname().nodename,
        folder=Path.cwd(),
        out=invocation.out,
        config_file=invocation.config_file and invocation.config_file.absolute(),
        paths=tuple(os.path.abspath(os.path.expanduser(path)) for path in paths),
    )
    if install:
        click.echo(slurm_job.install_job(launch) if slurm else systemd_unit.install_unit(launch))
    else:
        click.echo(slurm_job.render_job(launch) if slurm else systemd_unit.render_unit(launch), nl=False)
