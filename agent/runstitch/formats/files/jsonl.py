"""One JSON object a line."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from runstitch.formats.counting import is_step
from runstitch.formats.events import Plan, Problem, Record
from runstitch.formats.files.base import PassedOver, Sample, T, Unreadable
from runstitch.formats.files.json_rows import HEAD_ROWS, BeyondLimit, flatten, parse_json
from runstitch.formats.files.layout import Layout, find_layout
from runstitch.formats.files.lines import complete_lines, first_lines, is_terminated
from runstitch.formats.files.rows import RowReader

REWARD_CALL = "reward call"

_FIRST_ROW_BYTES = 1 << 20
_GENERATIONS = re.compile(r"(?<![a-z])generations(?![a-z])", re.IGNORECASE)
_CONVERSATION_KEYS = (
    *("messages", "conversations", "traces", "nodes", "content rewards", "prompt completion"),
    *("prompt response", "input output", "input_prompt output_response", "instruction output"),
    *("question answer", "chosen rejected"),
)


class JsonlReader(RowReader):
    kind = "jsonl"
    samples: ClassVar[Sequence[Sample]] = (
        Sample(
            "metrics.jsonl",
            b'{"config": {"lr": 0.1}, "steps": 900}\n'
            b'{"step": 1, "train": {"loss": 2.5, "ok": true}, "note": "warm", "timestamp": 1800000000}\n'
            b'{"step": 2, "train": {"loss": Infinity}}\n'
            b'{"step": 2, "eval/acc": "0.25"}\n'
            b'{"step": 3, "tra\n',
            [
                Record(2, 1, ("train/loss",), [2.5], kind, time=1_800_000_000),
                Record(3, 2, ("train/loss",), [float("inf")], kind),
                Record(4, 2, ("eval/acc",), [0.25], kind, is_validation=True),
                Problem(
                    5, "the line is left out: it is not JSON (Unterminated string starting at column 13)"
                ),
            ],
        ),
        Sample(
            "verl_grpo.jsonl",
            b'{"step": 1, "data": {"actor/entropy": 0.5, "timing_s/step": 41}}\n',
            [Record(1, 1, ("actor/entropy", "timing_s/step"), [0.5, 41], kind)],
        ),
        Sample(
            "generations.jsonl",
            b'{"step": 3, "prompt": "6*7?", "completion": "42", "reward": 1, "parts": {"format": 0.5}}\n',
            [Record(1, 3, ("reward", "parts/format"), [1, 0.5], kind, is_sample=True, counter=REWARD_CALL)],
        ),
        Sample(
            "trainer_log.jsonl",
            b'{"current_steps": 5, "total_steps": 80, "loss": 1.5, "elapsed_time": "0:00:12"}\n',
            [Plan(80), Record(1, 5, ("loss",), [1.5], kind)],
        ),
    )

    total_steps: int | None = None

    def read(self, data: bytes, is_final: bool) -> int:
        if not self.line:
            self._begin(data, is_final)
        lines = complete_lines(data, is_final)
        self.read_each(lines, self._read_line)
        return sum(map(len, lines))

    def _begin(self, data: bytes, is_final: bool) -> None:
        # Rollouts are long, so they are told by their first row rather than after many.
        self.refuse_conversation(_first_object(data, is_final))
        self.survey_objects(first_lines(data, HEAD_ROWS, is_final), _parse_line)

    def refuse_conversation(self, first: dict[str, Any]) -> None:
        texts = {key for key, value in first.items() if isinstance(value, str | list)}
        is_curve = "loss" in first or ("step" in first and _GENERATIONS.search(self.name))
        if not is_curve and any(texts.issuperset(keys.split()) for keys in _CONVERSATION_KEYS):
            raise PassedOver("a dataset or rollouts")

    def survey_objects(self, opening: Iterable[T], parse: Callable[[T], dict[str, Any]]) -> None:
        head, is_beyond_limit = [], False
        for each in opening:
            try:
                if fields := parse(each):
                    head.append(flatten(fields, 0))
            except Unreadable as error:
                is_beyond_limit |= isinstance(error, BeyondLimit)
        if is_beyond_limit and not head:
            self.layout = Layout("step")  # Each row's problem is then reported in its place.
        else:
            self.survey(head)
        if _GENERATIONS.search(self.name):
            self.layout.counter, self.arm_keys = REWARD_CALL, []

    def _read_line(self, line: bytes) -> None:
        if self.is_log and not line.lstrip().startswith(b"{"):
            self.read_as_console(line)
        else:
            self.take_object(_parse_line(line))

    def take_object(self, fields: dict[str, Any]) -> None:
        holds_samples = self.layout.counter == REWARD_CALL
        row = flatten(fields, self.line, has_free_text=holds_samples)
        # LLaMA-Factory repeats the planned length on every row.
        if "current_steps" in row.numbers and is_step(row.numbers.get("total_steps", -1)):
            total = int(row.numbers.pop("total_steps"))
            if total != self.total_steps:
                self.total_steps = total
                self.events.append(Plan(total))
        if record := self.take(row):
            record.is_sample = holds_samples


def is_curve_of_generations(path: str, read_at: Callable[[int, int], bytes]) -> bool:
    """Whether these are rewards by step, though each row may also hold its prompt and completion."""
    if not (path.endswith(".jsonl") and _GENERATIONS.search(path.rpartition("/")[2])):
        return False
    first = _first_object(read_at(0, _FIRST_ROW_BYTES), is_final=True)
    return "step" in first and isinstance(first.get("reward", []), int | float | str | None)


def is_all_json_rows(head: Sequence[bytes]) -> bool:
    """Whether the first lines of a log are nothing but JSON objects, most of them steps."""
    lines = [line for line in head if not line.isspace()]
    if lines and all(line.lstrip().startswith(b"{") for line in lines):
        with suppress(Unreadable, PassedOver):
            rows = [flatten(fields, 0) for fields in map(_parse_line, lines) if fields]
            step_key = find_layout(rows, "").step_key
            return sum(step_key in row.numbers for row in rows) * 2 >= len(lines)
    return False


def _parse_line(line: bytes) -> dict[str, Any]:
    """The line's object. It is empty for a blank line, a comment, or a last line that is being written."""
    text = line.strip(b" \t\r\n\0\x1a\x1e").removesuffix(b",")
    try:
        fields = parse_json(text) if text and not text.startswith((b"#", b"//")) else {}
    except json.JSONDecodeError as error:
        if not is_terminated(line):
            return {}
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise Unreadable(f"the line is left out: it is not JSON ({cause})") from None
    if not isinstance(fields, dict):
        raise Unreadable("the line is left out: it is not a JSON object")
    return fields


def _first_object(data: bytes, is_final: bool) -> dict[str, Any]:
    with suppress(Unreadable):
        return _parse_line(b"".join(first_lines(data, 1, is_final)))
    return {}
