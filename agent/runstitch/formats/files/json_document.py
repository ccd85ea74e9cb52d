"""JSON files that are written whole: Hugging Face's `trainer_state.json`, and other saved histories."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, ClassVar

from runstitch.formats import vocabulary as words
from runstitch.formats.counting import is_step
from runstitch.formats.events import RECORD, RECORD_NUMBER, Plan, Record, Saved
from runstitch.formats.files.base import MAX_KEY_LENGTH, MAX_KEYS, NotYet, PassedOver, Sample, Unreadable
from runstitch.formats.files.json_rows import HEAD_ROWS, flatten, parse_json
from runstitch.formats.files.json_series import are_points, as_rows
from runstitch.formats.files.jsonl import JsonlReader
from runstitch.formats.files.layout import NO_STEP, Layout

_LONGEST_CUT_TOKEN = 32


class JsonDocumentReader(JsonlReader):
    """Reads a list of rows, or one list for each metric. Lines are the rows' positions."""

    kind = "json"
    samples: ClassVar[Sequence[Sample]] = (
        Sample(
            "log_history.json",
            b'[\n {"step": 10, "loss": 1.5},\n {"step": 20, "loss": 1.25}\n]\n',
            [Record(1, 10, ("loss",), [1.5], kind), Record(2, 20, ("loss",), [1.25], kind)],
        ),
        Sample(
            "history.json",
            b'{"loss": [4, 2], "val_loss": [5, 3]}',
            [
                Record(1, 1, ("loss", "val_loss"), [4, 5], kind, counter=RECORD, step_source=RECORD_NUMBER),
                Record(2, 2, ("loss", "val_loss"), [2, 3], kind, counter=RECORD, step_source=RECORD_NUMBER),
            ],
        ),
    )

    is_read: bool = False
    has_trailing_text: bool = False

    def read(self, data: bytes, is_final: bool) -> int:
        if self.is_read:
            if data.strip() and not self.has_trailing_text:
                self.has_trailing_text = True
                self.report(None, "text after the end of the JSON document is left out")
            return len(data)
        if not is_final and not data[-4096:].rstrip().endswith((b"}", b"]")):
            raise NotYet
        try:
            document = parse_json(data)
        except (json.JSONDecodeError, Unreadable) as error:
            if not is_final:
                raise NotYet from None
            self._read_broken(error)
            return 0
        self.is_read = True
        self._read_document(document if isinstance(document, dict) else {"": document})
        return len(data)

    def _read_broken(self, error: json.JSONDecodeError | Unreadable) -> None:
        if isinstance(error, Unreadable):
            self.report(None, str(error))
        elif error.msg == "Extra data":
            self.read(error.doc[: error.pos].encode(), is_final=True)
            self.read(error.doc[error.pos :].encode(), is_final=True)
        elif not _is_cut_short(error):
            self.report(error.lineno, f"the file is not JSON: {error.msg.removesuffix(' at')}")

    def _read_document(self, document: dict[str, Any]) -> None:
        if isinstance(document.get("log_history"), list):
            self._read_trainer_state(document)
            return
        if are_points(document.get("")):
            document = {self.name.removesuffix(".json").rpartition("-tag-")[2]: document[""]}
        document = {key: as_rows(key, history) for key, history in document.items()}
        lists = _lists_in(document)
        reason = PassedOver(NO_STEP)
        for history in (each for key, each in lists.items() if key in document):
            try:
                self.refuse_conversation(_as_object(history[0] if history else None))
                self.survey_objects(history[:HEAD_ROWS], _as_object)
                self._read_rows(history)
            except PassedOver as error:
                reason = error
        if not self.events:
            with suppress(PassedOver):
                self._read_columns({key.removeprefix("history/"): each for key, each in lists.items()})
        if not self.events:
            raise reason

    def _read_trainer_state(self, state: dict[str, Any]) -> None:
        given = {key: state.get(key) for key in ("max_steps", "logging_steps", "global_step")}
        counts = flatten({key: value for key, value in given.items() if not isinstance(value, dict)}, 0)
        # `logging_steps` can also be a fraction of the run.
        whole = {key: int(value) for key, value in counts.numbers.items() if is_step(value) and value > 0}
        self.events.append(Plan(whole.get("max_steps"), whole.get("logging_steps")))
        self.layout = Layout("step")
        self._read_rows(state["log_history"])
        if "global_step" in whole:
            self.events.append(Saved(whole["global_step"], None))

    def _read_columns(self, lists: dict[str, list[Any]]) -> None:
        """Lists of unequal length cannot be lined up with a step, so only those as long as it are read."""
        columns = {key: values for key, values in lists.items() if values and len(key) <= MAX_KEY_LENGTH}
        if len(columns) > MAX_KEYS or not any(map(words.is_training_key, columns)):
            return
        counters = words.counters_among(columns)
        length = len(columns[counters[0][1]]) if counters else max(map(len, columns.values()))
        even = {key: values for key, values in columns.items() if len(values) == length}
        if any(isinstance(values[0], dict) for values in even.values()):
            return
        self.survey_objects(islice(_transposed(even), HEAD_ROWS), _as_object)
        self._read_rows(_transposed(even))
        if uneven := len(columns) - len(even):
            self.report(None, f"{uneven} of the lists are left out: they do not have {length} values")

    def _read_rows(self, history: Iterable[Any]) -> None:
        self.line = 0
        self.read_each(map(_as_object, history), self.take_object)


class TrainerStateReader(JsonDocumentReader):
    kind = "trainer_state"
    max_record_bytes = 64 << 20
    samples = (
        Sample(
            "trainer_state.json",
            b"""{"global_step": 10, "logging_steps": 5, "max_steps": 10, "log_history": [
                {"epoch": 0.5, "grad_norm": Infinity, "loss": 1.5, "step": 5},
                {"epoch": 1.0, "eval_loss": 1.25, "step": 10},
                {"epoch": 1.0, "step": 10, "train_loss": 1.4, "train_runtime": 61.2}
            ]}""",
            [
                Plan(10, 5),
                Record(1, 5, ("epoch", "grad_norm", "loss"), [0.5, float("inf"), 1.5], kind),
                Record(2, 10, ("eval_loss",), [1.25], kind, is_validation=True),
                Saved(10, None),
            ],
        ),
    )


def _lists_in(document: dict[str, Any]) -> dict[str, list[Any]]:
    """Those at the top, and those in a section, as `train/loss`."""
    inner = {f"{name}/{key}": it for name in document for key, it in _as_object(document[name]).items()}
    return {key: value for key, value in (inner | document).items() if isinstance(value, list)}


def _as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _transposed(columns: dict[str, list[Any]]) -> Iterable[dict[str, Any]]:
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    rest = error.doc[error.pos :].strip()
    is_last_token = len(rest) < _LONGEST_CUT_TOKEN and not rest.endswith(("}", "]"))
    return is_last_token or error.msg.startswith("Unterminated string")
