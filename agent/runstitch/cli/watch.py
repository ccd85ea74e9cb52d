import os

import click

from runstitch.cli.options import Invocation, with_invocation


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH...]")
@click.option("--detach", is_flag=True, help="Run in the background; end it with `runstitch stop`.")
@click.option(
    "--poll",
    type=click.FloatRange(min=0.05),
    metavar="SECONDS",
    help="Look at every file, and for new ones, at least this often.",
)
@click.option("--no-events", is_flag=True, help="Only poll; do not listen for file events.")
@with_invocation
def watch(
    invocation: Invocation, paths: tuple[str, ...], detach: bool, poll: float | None, no_events: bool
) -> None:
    """Keep the store and the site up to date, until stopped.

    \b
    Example:
      runstitch watch /scratch/me/experiments --detach
    """
    from runstitch.daemon import detaching
    from runstitch.daemon.start_listener import StartListener
    from runstitch.pipeline.config_source import ConfigSource

    source = ConfigSource(invocation.config_file, paths)
    watched, config = source.load()

    def run(listener: StartListener | None = None) -> None:
        from runstitch.daemon import watching

        watching.watch(
            invocation.out,
            watched,
            config,
            source=source,
            poll_seconds=poll,
            use_events=not no_events,
            listener=listener,
        )

    if detach:
        pid = detaching.detach(run)
        click.echo(
            f"Watching as pid {pid} on {os.uname().nodename}; see `runstitch status` and `runstitch stop`."
        )
    else:
        run()
