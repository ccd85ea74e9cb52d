import itertools
import sys
from typing import TYPE_CHECKING

import click

from runstitch.cli.options import with_store
from runstitch.store import reference

if TYPE_CHECKING:
    from runstitch.library import Store


class SqlCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A query that opens with a comment would be taken for an option.
        return super().parse_args(
            ctx, [f" {arg}" if arg[:2] == "--" and "\n" in arg else arg for arg in args]
        )

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for topic in reference.topics():
            with formatter.section(f"{topic.title}, with one row per"):
                formatter.write_dl([(view.call or name, view.row) for name, view in topic.views.items()])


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
@click.option("--all", "show_all", is_flag=True, help="On a terminal too, print every row, column and digit.")
@with_store
def sql(store: "Store", query: str, output_format: str, show_all: bool) -> None:
    """Run a query on the views; `-` reads it from stdin.

    \b
    Examples:
      runstitch sql "select run, state, last_step from runs"
      runstitch sql "describe jobs"
    """
    from runstitch.export.results import write_csv, write_json, write_table
    from runstitch.query.asking import answer

    with answer(store.connection, sys.stdin.read() if query == "-" else query) as (names, rows):
        if output_format == "table" and sys.stdout.isatty() and not show_all:
            from runstitch.terminal.result import MOST_ROWS, result_table
            from runstitch.terminal.screen import Screen

            screen = Screen()
            screen.print(*result_table(screen, names, list(itertools.islice(rows, MOST_ROWS + 1))))
        else:
            {"table": write_table, "csv": write_csv, "json": write_json}[output_format](
                names, rows, sys.stdout
            )
