import click

from runstitch.cli.options import Invocation, with_invocation


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH...]")
@click.option("--refresh", is_flag=True, help="Read the files that still exist again, from their start.")
@with_invocation
def scan(invocation: Invocation, paths: tuple[str, ...], refresh: bool) -> None:
    """Read what is new, update the store and the site, and exit.

    \b
    Example:
      runstitch scan /scratch/me/experiments
    """
    from runstitch.daemon import summary
    from runstitch.daemon.follow_up import follow_up
    from runstitch.daemon.start_listener import Console
    from runstitch.pipeline.config_source import ConfigSource
    from runstitch.pipeline.pipeline import open_pipeline
    from runstitch.pipeline.scanning import halting_on_request, scan_once
    from runstitch.store import condition

    source = ConfigSource(invocation.config_file, paths)
    watched, config = source.load()
    with (
        open_pipeline(invocation.out, watched, config, is_live=False) as pipeline,
        halting_on_request(pipeline),
    ):
        scan_once(pipeline, refresh)
        failures = follow_up(pipeline, source.file.parent)
        warnings = condition.warnings(pipeline.store.connection, invocation.out)
        warnings += summary.warnings(pipeline, watched)
        Console().ready(summary.where_to_look(pipeline), warnings + failures)
