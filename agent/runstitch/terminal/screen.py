"""Where the commands print. Text from logs stays text here: it is never markup or a control sequence."""

import os
import sys
from collections.abc import Iterable, Sequence

import click
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from runstitch.export.results import printable
from runstitch.query import Run

Cell = Text | str | None
_NARROWEST_SCREEN, _PIPE_WIDTH = 40, 10_000
_NARROWEST_NAME, _READABLE_NAME = 14, 18
_STATE_STYLES = {"running": "green", "stalled": "yellow", "queued": "cyan", "failed": "red", "stopped": "dim"}


def text(value: Cell, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text(printable(value), style)


def state(name: str) -> Text:
    return text(name, _STATE_STYLES.get(name, ""))


def section(heading: str, *parts: RenderableType) -> Group:
    return Group("", text(heading, "bold"), *(Padding(part, (0, 0, 0, 2), expand=False) for part in parts))


def pairs(rows: Iterable[Sequence[Cell]]) -> Table:
    """Short cells, and last a sentence that wraps beside them."""
    grid = Table.grid(padding=(0, 2, 0, 0))
    for row in rows:
        grid.add_row(*map(text, row))
    for column in grid.columns:
        column.overflow, column.no_wrap = "fold", column is not grid.columns[-1]
    return grid


class Screen:
    """A pipe gets no styles, and whole lines and names for `grep`, unless `COLUMNS` gives it a width."""

    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty()
        self._is_bounded = self.is_terminal or os.environ.get("COLUMNS", "").isdigit()
        self.console = Console(
            width=None if self._is_bounded else _PIPE_WIDTH,
            color_system="auto" if self.is_terminal and not os.environ.get("NO_COLOR") else None,
            force_terminal=self.is_terminal,
            markup=False,
            emoji=False,
            highlight=False,
        )
        if self.console.width < _NARROWEST_SCREEN:
            self.console.width = _NARROWEST_SCREEN

    @property
    def width(self) -> int:
        """For charts and bars."""
        return self.console.width if self._is_bounded else 80

    @property
    def has_color(self) -> bool:
        return self.console.color_system is not None

    def name(self, run: Run) -> str:
        return run.label if self.is_terminal else run.run

    def print(self, *parts: RenderableType) -> None:
        with self.console.capture() as captured:
            self.console.print(Group(*parts))
        click.echo("\n".join(line.rstrip(" ") for line in captured.get().splitlines()))

    def table(
        self,
        headers: Sequence[str],
        rows: Sequence[Sequence[Cell]],
        spare: Sequence[str] = (),
        indent: int = 0,
    ) -> Table:
        """The first column holds names. A header that starts with `>` is of numbers. Empty columns go.

        To fit, names are shortened, and then the `spare` columns go, in that order.
        """
        columns = [(header, [text(row[n]) for row in rows]) for n, header in enumerate(headers)]
        (first, names), *others = [column for n, column in enumerate(columns) if n == 0 or any(column[1])]

        def room() -> int:
            widths = (
                max(cell_len(header.lstrip(">")), *(c.cell_len for c in cells)) for header, cells in others
            )
            return self.console.width - indent - sum(width + 2 for width in widths)

        longest = max((name.cell_len for name in names), default=0)
        for header in spare:
            if room() < min(longest, _READABLE_NAME):
                others = [column for column in others if column[0] != header]
        table = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="dim")
        table.add_column(text(first), overflow="fold")
        for header, _ in others:
            justify = "right" if header.startswith(">") else "left"
            table.add_column(text(header.lstrip(">")), justify=justify, no_wrap=True)  # type: ignore[arg-type]
        short = shortened([name.plain for name in names], max(room(), _NARROWEST_NAME))
        for name, cut, *cells in zip(names, short, *(cells for _, cells in others), strict=True):
            table.add_row(Text(cut, name.style), *cells)
        return table


def shortened(names: Sequence[str], width: int) -> list[str]:
    """Cut each long name at the same place, so that no two read alike. Failing that, keep them whole."""
    for head in (width // 3, 0, 2 * width // 3, width - 1):
        tail = width - 1 - head
        cut = [
            n if len(n) <= width else f"{n[:head]}\N{HORIZONTAL ELLIPSIS}{n[len(n) - tail :]}" for n in names
        ]
        if len(set(cut)) == len(set(names)):
            return cut
    return list(names)
