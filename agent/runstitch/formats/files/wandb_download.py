"""The CSV that a Weights & Biases chart is downloaded as: an x axis, then columns `<run> - <metric>`."""

from collections.abc import Sequence

from runstitch.formats.files.rows import Row

_BANDS = ("__MIN", "__MAX")


def is_download(columns: Sequence[str]) -> bool:
    """Each line of the chart comes with its band, which is the line again unless runs are grouped."""
    return any(column.endswith(_BANDS) for column in columns) and all(" - " in it for it in columns[1:])


def rows_by_run(row: Row, axis: str) -> dict[str, Row]:
    runs: dict[str, Row] = {}
    for column, value in row.numbers.items():
        run, _, metric = column.rpartition(" - ")
        if run and axis in row.numbers and metric != "_step" and not metric.endswith(_BANDS):
            runs.setdefault(run, Row(row.line, {axis: row.numbers[axis]})).numbers.setdefault(metric, value)
    return runs
