"""The ways in which a JSON document lays out a history, each brought to a list of rows."""

from typing import Any

from runstitch.formats import vocabulary as words
from runstitch.formats.files.cells import time_from_number


def as_rows(name: str, history: Any) -> Any:
    """Rows that carry what the history's name says of them. Anything else is returned as it is."""
    if isinstance(history, dict):
        steps, values = history.get("steps"), history.get("values")
        if isinstance(steps, list) and isinstance(values, list) and len(steps) == len(values):  # Sacred
            history = [{"step": step, "value": value} for step, value in zip(steps, values, strict=True)]
    elif words.is_result_key(name) and are_points(history):
        history = [dict(zip(("value", "step", "time"), reversed(point), strict=False)) for point in history]
    if not (isinstance(history, list) and history and all(isinstance(row, dict) for row in history)):
        return history
    labels = {"metric": name} if name and "value" in history[0] else {"split": words.split_of(name)}
    is_named = "metric" in labels and any(map(words.is_metric_name_key, history[0]))
    return history if is_named or not any(labels.values()) else [labels | row for row in history]


def are_points(history: Any) -> bool:
    """Whether each is `[step, value]` or, as TensorBoard's download has it, `[time, step, value]`."""
    match history[0] if isinstance(history, list) and history else None:
        case [int(), float()]:
            length = 2
        case [float(time), int(), float()] if time_from_number(time):
            length = 3
        case _:
            return False
    return all(isinstance(point, list) and len(point) == length for point in history)
