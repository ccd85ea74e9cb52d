"""`runstitch sql` on a terminal: as much of a result as a person can read."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table

from runstitch.render.wording import counted
from runstitch.terminal.screen import Screen, text

MOST_ROWS = 40
_LONGEST_CELL = 500
_NARROWEST_WRAPPED = 28


def result_table(
    screen: Screen, names: Sequence[str], rows: Sequence[Sequence[Any]]
) -> Iterator[RenderableType]:
    """`rows` has one more than `MOST_ROWS` if there are more. Long text wraps; the last columns may go."""
    cells = [[text(_written(value)) for value in row] for row in rows[:MOST_ROWS]]
    table, room = Table(box=None, padding=(0, 2, 0, 0), pad_edge=False, header_style="dim"), screen.width + 2
    for column, name in enumerate(names):
        width = max([cell_len(name), *(row[column].cell_len for row in cells)])
        room -= min(width, _NARROWEST_WRAPPED) + 2
        if room < 0 and column:
            break
        is_number = any(type(row[column]) in (int, float, Decimal) for row in rows)
        side = "right" if is_number else "left"
        table.add_column(text(name), justify=side, overflow="fold", no_wrap=width <= _NARROWEST_WRAPPED)  # type: ignore[arg-type]
    for row in cells:
        table.add_row(*row[: len(table.columns)])
    yield table
    missing = [f"the rows after the first {MOST_ROWS}"] if len(rows) > MOST_ROWS else []
    if rest := names[len(table.columns) :]:
        missing.append(f"{counted(len(rest), 'column')} ({', '.join(rest)})")
    if missing:
        yield text(f"Not shown: {' and '.join(missing)}. `--all` prints everything.", "dim")
    elif not rows:
        yield text("No rows.", "dim")


def _written(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"
    whole = "" if value is None else str(value)
    return whole if len(whole) <= _LONGEST_CELL else f"{whole[:_LONGEST_CELL]}\N{HORIZONTAL ELLIPSIS}"
