"""The ways in which a JSON document lays out a history, each brought to a list of rows."""

from typing import Any

from runstitch.formats import vocabulary as words
from runstitch.formats.counting import named_counter, rises
from runstitch.formats.files.cells import time_from_number
from runstitch.formats.files.json_rows import HEAD_ROWS, flatten


def as_rows(name: str, history: Any) -> Any:
    """Rows that carry what the history's name says of them. Anything else is returned as it is."""
    if isinstance(history, dict):
        steps, values = history.get("steps"), history.get("values")
        if isinstance(steps, list) and isinstance(values, list) and len(steps) == len(values):  # Sacred
            history = [{"step": step, "value": value} for step, value in zip(steps, values, strict=True)]
    elif words.is_result_key(name) and are_points(history):
        history = [*map(_as_row, history)]
    if not (isinstance(history, list) and history and all(isinstance(row, dict) for row in history)):
        return history
    labels = {"metric": name} if name and "value" in history[0] else {"split": words.split_of(name)}
    is_named = "metric" in labels and any(map(words.is_metric_name_key, history[0]))
    return history if is_named or not any(labels.values()) else [labels | row for row in history]


def are_points(history: Any) -> bool:
    """Whether each is `[step, value]` or, as TensorBoard's download has it, `[time, step, value]`."""
    if not (isinstance(history, list) and all(isinstance(it, list) and len(it) in (2, 3) for it in history)):
        return False
    plain = (point for point in history[:HEAD_ROWS] if not any(isinstance(it, dict) for it in point))
    head = [flatten(_as_row(point), 0).numbers for point in plain]
    are_dated = all(time_from_number(row["time"]) for row in head if "time" in row)
    return are_dated and named_counter(head) == "step" and rises("step", head)


def _as_row(point: list[Any]) -> dict[str, Any]:
    return dict(zip(("value", "step", "time"), reversed(point), strict=False))
