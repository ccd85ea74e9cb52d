"""The CSV that a Weights & Biases chart is downloaded as: an x axis, then columns `<run> - <metric>`."""

from collections.abc import Sequence

from runstitch.formats.files.rows import Row
from runstitch.formats.vocabulary import counter_of

_BANDS = ("__MIN", "__MAX")


def axis_of(columns: Sequence[str]) -> str | None:
    """The x axis, if this is such a file. Each line comes with its band, which says more only of groups."""
    if not any(" - " in column and column.endswith(_BANDS) for column in columns):
        return None
    others = [column for column in columns if column and " - " not in column]
    return min(others, key=lambda column: counter_of(column) is None, default=None)


def rows_by_run(row: Row, axis: str) -> dict[str, Row]:
    runs: dict[str, Row] = {}
    for column, value in row.numbers.items():
        run, _, metric = column.rpartition(" - ")
        if run and axis in row.numbers and metric != "_step" and not metric.endswith(_BANDS):
            runs.setdefault(run, Row(row.line, {axis: row.numbers[axis]})).numbers.setdefault(metric, value)
    return runs
