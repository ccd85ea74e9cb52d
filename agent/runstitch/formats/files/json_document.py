"""JSON files that are written whole: Hugging Face's `trainer_state.json`, and other saved histories."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from runstitch.formats import names
from runstitch.formats import vocabulary as words
from runstitch.formats.counting import is_step
from runstitch.formats.events import RECORD, RECORD_NUMBER, Plan, Record, Saved
from runstitch.formats.files.base import (
    MAX_KEY_LENGTH,
    MAX_KEYS,
    FormatReader,
    Memory,
    NotYet,
    Sample,
    Unreadable,
)
from runstitch.formats.files.json_rows import flatten, parse_json
from runstitch.formats.files.jsonl import JsonlReader
from runstitch.formats.files.lines import first_lines
from runstitch.formats.files.rows import NO_STEP, Layout, Row, survey

_TRAINER_STATE = re.compile(r"trainer[-_ ]state", re.IGNORECASE)
_HEAD_ROWS = 24
_LONGEST_CUT_TOKEN = 32


class _Memory(Memory):
    is_read: bool = False
    has_trailing_text: bool = False


class JsonDocumentReader(FormatReader[_Memory]):
    """Reads a list of rows, or one list for each metric. Lines are the rows' positions."""

    kind = "json"
    memory_type = _Memory
    samples: ClassVar[Sequence[Sample]] = (
        Sample(
            "log_history.json",
            b'[\n {"step": 10, "loss": 1.5},\n {"step": 20, "loss": 1.25}\n]\n',
            [Record(1, 10, ("loss",), [1.5], kind), Record(2, 20, ("loss",), [1.25], kind)],
        ),
        Sample(
            "history.json",
            b'{"loss": [0.75, 0.5], "val_loss": [1, 0.875]}',
            [
                Record(
                    1, 1, ("loss", "val_loss"), [0.75, 1], kind, counter=RECORD, step_source=RECORD_NUMBER
                ),
                Record(
                    2, 2, ("loss", "val_loss"), [0.5, 0.875], kind, counter=RECORD, step_source=RECORD_NUMBER
                ),
            ],
        ),
    )

    def read(self, data: bytes, is_final: bool) -> int:
        end = data[-4096:].rstrip()
        if self.memory.is_read:
            if data.strip() and not self.memory.has_trailing_text:
                self.memory.has_trailing_text = True
                self.report(None, "text after the end of the JSON document is left out")
            return len(data)
        if not is_final and not end.endswith((b"}", b"]")):
            raise NotYet
        try:
            document = parse_json(data)
        except (json.JSONDecodeError, Unreadable) as error:
            if not is_final:
                raise NotYet from None
            self._read_broken(error)
            return 0
        self.memory.is_read = True
        self._read_document(document)
        return len(data)

    def _read_broken(self, error: json.JSONDecodeError | Unreadable) -> None:
        if isinstance(error, Unreadable):
            self.report(None, str(error))
        elif error.msg == "Extra data":
            self.read(error.doc[: error.pos].encode(), is_final=True)
            if self.memory.is_read and not self.passed_over:
                self.read(error.doc[error.pos :].encode(), is_final=True)
        elif not _is_cut_short(error):
            self.report(error.lineno, f"the file is not JSON: {error.msg.removesuffix(' at')}")

    def _read_document(self, document: Any) -> None:
        if isinstance(document, dict) and isinstance(document.get("log_history"), list):
            self._read_trainer_state(document)
            return
        histories = [document] if isinstance(document, list) else []
        if isinstance(document, dict):
            histories = [value for value in document.values() if isinstance(value, list)]
        reason = NO_STEP
        for history in histories:
            layout = survey(_readable_rows(history[:_HEAD_ROWS]), self.name)
            if isinstance(layout, Layout):
                self._read_rows(history, layout)
            else:
                reason = layout
        if not self.events and isinstance(document, dict):
            self._read_columns(document["history"] if isinstance(document.get("history"), dict) else document)
        if not self.events:
            self.memory.passed_over = reason

    def _read_trainer_state(self, state: dict[str, Any]) -> None:
        given = {key: state.get(key) for key in ("max_steps", "logging_steps", "global_step")}
        counts = flatten({key: value for key, value in given.items() if not isinstance(value, dict)}, 0)
        # `logging_steps` can also be a fraction of the run.
        whole = {key: int(value) for key, value in counts.numbers.items() if is_step(value) and value > 0}
        self.events.append(Plan(whole.get("max_steps"), whole.get("logging_steps")))
        self._read_rows(state["log_history"], Layout("step"))
        if "global_step" in whole:
            self.events.append(Saved(whole["global_step"], None))

    def _read_columns(self, document: dict[str, Any]) -> None:
        """Lists of unequal length cannot be lined up with a step, so only those as long as it are read."""
        columns = {
            key: value
            for key, value in document.items()
            if isinstance(value, list) and value and len(key) <= MAX_KEY_LENGTH
        }
        if not columns or len(columns) > MAX_KEYS or not any(map(words.is_training_key, columns)):
            return
        counters = words.counters_among(columns)
        length = len(columns[counters[0][1]]) if counters else max(map(len, columns.values()))
        even = {key: values for key, values in columns.items() if len(values) == length}
        head = _readable_rows({key: even[key][i] for key in even} for i in range(min(length, _HEAD_ROWS)))
        has_loss = any("loss" in key.lower() or "reward" in key.lower() for key in even)
        layout = survey(head, self.name) if counters else Layout() if has_loss and length > 1 else None
        if isinstance(layout, Layout) and not any(isinstance(values[0], dict) for values in even.values()):
            self._read_rows(
                (dict(zip(even, row, strict=True)) for row in zip(*even.values(), strict=True)), layout
            )
            if uneven := len(columns) - len(even):
                self.report(None, f"{uneven} of the lists are left out: they do not have {length} values")

    def _read_rows(self, history: Iterable[Any], layout: Layout) -> None:
        for position, fields in enumerate(history, start=1):
            if not isinstance(fields, dict):
                continue
            try:
                if record := layout.to_record(flatten(fields, position), self.kind):
                    self.events.append(record)
            except Unreadable as error:
                self.report(position, str(error))


class TrainerStateReader(JsonDocumentReader):
    kind = "trainer_state"
    max_record_bytes = 64 * 1024 * 1024
    samples = (
        Sample(
            "trainer_state.json",
            b"""{
              "global_step": 10,
              "log_history": [
                {"epoch": 0.5, "grad_norm": Infinity, "loss": 1.5, "step": 5},
                {"epoch": 1.0, "eval_loss": 1.25, "step": 10},
                {"epoch": 1.0, "step": 10, "train_loss": 1.4, "train_runtime": 61.2}
              ],
              "logging_steps": 5,
              "max_steps": 10
            }""",
            [
                Plan(10, 5),
                Record(1, 5, ("epoch", "grad_norm", "loss"), [0.5, float("inf"), 1.5], kind),
                Record(2, 10, ("eval_loss",), [1.25], kind, is_validation=True),
                Saved(10, None),
            ],
        ),
    )


def kind_of_json(name: str, text: bytes, is_final: bool) -> str:
    """Tell a document from JSON lines, which are often saved as `.json` too."""
    if names.suffix_of(name) == "json" and _TRAINER_STATE.search(name):
        return TrainerStateReader.kind
    lines = [line.strip() for line in first_lines(text, 2, is_final) if not line.isspace()]
    if names.suffix_of(name) in names.JSONL_SUFFIXES:
        is_document = bool(lines) and (lines[0] == b"[" or lines[0].startswith(b"[{"))
    else:
        is_document = len(lines) < 2 or not (lines[0].startswith(b"{") and lines[0].endswith(b"}"))
        is_document = is_document or not lines[1].startswith(b"{")
    return JsonDocumentReader.kind if is_document else JsonlReader.kind


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    rest = error.doc[error.pos :].strip()
    is_last_token = len(rest) < _LONGEST_CUT_TOKEN and not rest.endswith(("}", "]"))
    return is_last_token or error.msg.startswith("Unterminated string")


def _readable_rows(history: Iterable[Any]) -> list[Row]:
    rows = []
    for fields in history:
        with suppress(Unreadable):
            if isinstance(fields, dict):
                rows.append(flatten(fields, 0))
    return rows
