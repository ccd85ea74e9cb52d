"""One JSON object a line."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from msgspec import field

from runstitch.formats.counting import is_step
from runstitch.formats.events import Plan, Problem, Record
from runstitch.formats.files.arms import Arms
from runstitch.formats.files.base import BeyondLimit, FormatReader, Memory, Sample, Unreadable
from runstitch.formats.files.json_rows import flatten, parse_json
from runstitch.formats.files.lines import complete_lines, first_lines, is_terminated
from runstitch.formats.files.rows import Layout, Row, survey

REWARD_CALL = "reward call"

_HEAD_ROWS = 24
_FIRST_ROW_BYTES = 1 << 20
_GENERATIONS = re.compile(r"(?<![a-z])generations(?![a-z])", re.IGNORECASE)
_CONVERSATION_KEYS = (
    {"messages"},
    {"conversations"},
    {"traces"},
    {"nodes"},
    {"content", "rewards"},
    {"prompt", "completion"},
    {"prompt", "response"},
    {"input", "output"},
    {"input_prompt", "output_response"},
    {"instruction", "output"},
    {"question", "answer"},
    {"chosen", "rejected"},
)


class _Memory(Memory):
    layout: Layout | None = None
    arms: Arms = field(default_factory=Arms)
    total_steps: int | None = None


class JsonlReader(FormatReader[_Memory]):
    kind = "jsonl"
    memory_type = _Memory
    samples = (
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

    def read(self, data: bytes, is_final: bool) -> int:
        layout = self.memory.layout or self._survey(data, is_final)
        if layout is None:
            return 0
        holds_samples = layout.counter == REWARD_CALL
        lines = complete_lines(data, is_final)
        for line in lines:
            self.memory.line += 1
            if self.is_log and not line.lstrip().startswith(b"{"):
                self.read_as_console(line)
                continue
            try:
                fields = _parse_line(line)
                if fields is None:
                    continue
                row = flatten(fields, self.memory.line, reads_quoted_numbers=not holds_samples)
                self._take_total(row)
                if record := layout.to_record(row, self.kind):
                    record.is_sample = holds_samples
                    self.events += [*self.memory.arms.declare(row, record, self.name), record]
            except Unreadable as error:
                self.report(self.memory.line, str(error))
        return sum(map(len, lines))

    def _survey(self, data: bytes, is_final: bool) -> Layout | None:
        # Rollouts are long, so they are told by their first row rather than after many.
        first = _first_object(first_lines(data, 1, is_final))
        holds_samples = _GENERATIONS.search(self.name)
        if _is_conversation(first) and not (holds_samples and "step" in first):
            self.memory.passed_over = "a dataset or rollouts"
            return None
        head = first_lines(data, _HEAD_ROWS, is_final)
        try:
            rows = _rows(head)
            layout = survey(rows, self.name)
        except BeyondLimit:
            rows, layout = [], Layout("step")  # each row's problem is then reported in its place
        if isinstance(layout, str):
            self.memory.passed_over = layout
            return None
        if holds_samples:
            layout.counter = REWARD_CALL
        else:
            self.memory.arms = Arms.of(rows, layout.step_key)
        self.memory.layout = layout
        return layout

    def _take_total(self, row: Row) -> None:
        """LLaMA-Factory repeats the planned length on every row."""
        if "current_steps" in row.numbers and is_step(row.numbers.get("total_steps", -1)):
            total = int(row.numbers.pop("total_steps"))
            if total != self.memory.total_steps:
                self.memory.total_steps = total
                self.events.append(Plan(total))


def is_curve_of_generations(path: str, read_at: Callable[[int, int], bytes]) -> bool:
    """Whether these are rewards by step, though each row may also hold its prompt and completion."""
    if not (path.endswith(".jsonl") and _GENERATIONS.search(path.rpartition("/")[2])):
        return False
    first = _first_object(first_lines(read_at(0, _FIRST_ROW_BYTES), 1, is_final=True))
    return "step" in first and isinstance(first.get("reward"), int | float)


def is_all_json_rows(head: Sequence[bytes]) -> bool:
    """Whether the first lines of a log are nothing but JSON objects, most of them steps."""
    lines = [line for line in head if not line.isspace()]
    if not lines or not all(line.lstrip().startswith(b"{") for line in lines):
        return False
    try:
        objects = [_parse_line(line) for line in lines]
        rows = [flatten(fields, 0) for fields in objects if fields]
    except Unreadable:
        return False
    layout = survey(rows, "")
    return isinstance(layout, Layout) and sum(layout.step_key in row.numbers for row in rows) * 2 >= len(
        lines
    )


def _parse_line(line: bytes) -> dict[str, Any] | None:
    """The line's object; None for a blank line, a comment, or a last line that is still being written."""
    text = line.strip(b" \t\r\n\0\x1a\x1e").removesuffix(b",")
    if not text or text.startswith((b"#", b"//")):
        return None
    try:
        fields = parse_json(text)
    except json.JSONDecodeError as error:
        if not is_terminated(line):
            return None
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise Unreadable(f"the line is left out: it is not JSON ({cause})") from None
    if not isinstance(fields, dict):
        raise Unreadable("the line is left out: it is not a JSON object")
    return fields


def _first_object(head: Sequence[bytes]) -> dict[str, Any]:
    with suppress(Unreadable):
        return (_parse_line(head[-1]) if head else None) or {}
    return {}


def _rows(lines: Sequence[bytes]) -> list[Row]:
    """The rows that can be read. Raises if there are none because of the limits."""
    rows, refusal = [], None
    for line in lines:
        try:
            if fields := _parse_line(line):
                rows.append(flatten(fields, 0))
        except BeyondLimit as error:
            refusal = error
        except Unreadable:
            continue
    if refusal and not rows:
        raise refusal
    return rows


def _is_conversation(fields: dict[str, Any]) -> bool:
    texts = {key for key, value in fields.items() if isinstance(value, str | list)}
    return "loss" not in fields and any(keys <= texts for keys in _CONVERSATION_KEYS)
