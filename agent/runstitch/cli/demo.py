from pathlib import Path

import click

from runstitch.cli.options import config_option, real_path
from runstitch.config.loading import load_config


@click.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="runstitch-demo",
    show_default=True,
    metavar="DIR",
    help="The folder for the simulated logs, the database and the site.",
)
@config_option
def demo(out: Path, config_file: Path | None) -> None:
    """Watch a simulated campaign whose jobs die and resume, until Ctrl-C.

    \b
    Example:
      runstitch demo
    """
    from runstitch.daemon.watching import watch
    from runstitch.demo import campaign
    from runstitch.pipeline.locking.output_folder import locked

    out = real_path(out)
    config = load_config(config_file) if config_file else campaign.CONFIG
    campaign.check_is_demo_folder(out)
    with locked(out, "demo"):
        campaign.clear(out)
    with campaign.living_campaign(out) as logs:
        click.echo(f"Simulating four arms in {logs}; the page updates by itself. Ctrl-C stops.", err=True)
        watch(out, [str(logs)], config, [campaign.NOTICE], poll_seconds=2)
