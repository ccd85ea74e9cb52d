import sys
from pathlib import Path

import click

from runstitch.cli.options import config_option, found_out_option


class SqlCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A query that opens with a comment would be taken for an option.
        return super().parse_args(
            ctx, [f" {arg}" if arg[:2] == "--" and "\n" in arg else arg for arg in args]
        )


@click.command(cls=SqlCommand)
@click.argument("query")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="json is one array of objects, with non-finite numbers as strings.",
)
@found_out_option
@config_option
def sql(query: str, output_format: str, out: Path, config_file: Path | None) -> None:
    """Run a query on the views; `-` reads it from stdin.

    \b
    Example:
      runstitch sql "select run, state, last_step from runs"
    """
    from runstitch.export.results import write_query
    from runstitch.store.snapshot import open_snapshot

    with open_snapshot(out) as connection:
        write_query(connection, sys.stdin.read() if query == "-" else query, output_format, sys.stdout)
