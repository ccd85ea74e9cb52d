"""Runs formats that are written as patterns: the user's `[[formats]]`, and those of `trainers.toml`."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import ClassVar

import msgspec
from msgspec import Struct

from runstitch.config.reading import LATEST_STEP, RECORD_NUMBER, CustomFormat
from runstitch.formats.console.blocks import Block
from runstitch.formats.console.line import Line, cut_at_intruder
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.literals import Flattener
from runstitch.formats.console.log import Log, Memory
from runstitch.formats.console.messages import Message
from runstitch.formats.console.numbers import as_step, parse_duration, parse_number
from runstitch.formats.console.pairs import metrics_in
from runstitch.formats.counting import split_of_row
from runstitch.formats.events import RECORD, Plan
from runstitch.formats.masking import excerpt

MAX_SEARCHED_CHARACTERS = 10_000
_THREE_DECIMALS = re.compile(r"\d\.\d{3}$")


class BuiltInFormat(CustomFormat, frozen=True):
    name: str = ""
    pattern: str = ""
    sample: str = ""
    gives: str = ""
    """What the sample must be read as."""


class Trainer(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    formats: tuple[BuiltInFormat, ...] = ()
    messages: tuple[Message, ...] = ()
    appears_with: tuple[str, ...] = ()
    """Trainers in whose logs its lines are looked for too. `*` is any, and then it claims no log."""
    yields_to: str = ""
    """A trainer that prints the same values, more exactly."""


TRAINERS = {
    trainer.name: trainer
    for trainer in msgspec.convert(
        tomllib.loads((files(__package__) / "trainers.toml").read_text("utf-8"))["trainers"], list[Trainer]
    )
}


class _Open(Struct, array_like=True):
    block: Block
    format: int
    groups: dict[str, str]


class Patterns(Listener):
    trainer: ClassVar[Trainer]
    formats: ClassVar[tuple[tuple[CustomFormat, re.Pattern[str]], ...]] = ()

    open: _Open | None = None
    numbered: dict[str, int] = msgspec.field(default_factory=dict)

    @classmethod
    def is_wanted(cls, memory: Memory) -> bool:
        """While another trainer is at work in the log, its generations may hold any of these words."""
        allowed = (None, cls.name, *cls.trainer.appears_with)
        return not memory.is_training or memory.claimed_by in allowed or "*" in allowed

    @property
    def is_open(self) -> bool:
        return self.open is not None

    def read(self, line: Line, log: Log) -> bool:
        for index, (format, pattern) in enumerate(self.formats):
            match = pattern.search(line.text, 0, MAX_SEARCHED_CHARACTERS)
            if match is None and line.may_be_numbered:
                text = f"{line.label}: {line.text}"
                if match := pattern.search(text, 0, MAX_SEARCHED_CHARACTERS):
                    line = Line(line.number, text)
            if match is None or (format.rest is None and len(line.text) > MAX_SEARCHED_CHARACTERS):
                continue
            if format.rest is None:
                self._report(format, match.groupdict(""), {}, line, log)
                return True
            return self._read_rest(index, match, line, log)
        return False

    def repeats(self) -> Callable[[bytes], object] | None:
        if len(self.formats) != 1 or self.numbered or self.formats[0][0].rest:
            return None
        search = self.formats[0][1].search
        return lambda raw: search(raw.decode(errors="replace").rstrip("\r\n"))

    def _read_rest(self, index: int, match: re.Match[str], line: Line, log: Log) -> bool:
        format, rest = self.formats[index][0], line.text[match.end() :]
        if format.rest == "block":
            self._end_block(log)
            is_table = rest.startswith(("|", "│", "╒", "╭"))
            block = Block(line.stub(), None if is_table else Flattener())
            self.open = _Open(block, index, {key: text[:100] for key, text in match.groupdict("").items()})
            return self._extend(line, rest, log) if rest else False
        if format.rest == "dict":
            metrics, is_cut = log.parse_dict(line, self._name(format), match.end()), False
            if rest.startswith("_serialize_error", 2):
                log.problem(line, self._name(format), "the trainer could not serialize them")
        else:
            metrics, is_cut = _pairs(rest, format.separator)
        self._report(format, match.groupdict(""), metrics, line, log)
        if is_cut:
            log.problem(line, self._name(format), "other output cuts a value short")
        return True

    def follow(self, line: Line, log: Log) -> bool:
        return self._extend(line, None, log)

    def _extend(self, line: Line, text: str | None, log: Log) -> bool:
        belongs = self.open is not None and self.open.block.take(line, text)
        if self.open and self.open.block.is_over:
            self._end_block(log)
        return belongs

    def close(self, log: Log) -> None:
        if self.open and not self.open.block.is_cut_short:
            self._end_block(log)

    def _end_block(self, log: Log) -> None:
        if self.open:
            block, format, groups = self.open.block, self.formats[self.open.format][0], self.open.groups
            self.open = None
            if block.fault or block.is_cut_short:
                log.problem(block.first, self._name(format), block.fault or "the dict is cut short")
            elif block.numbers:
                self._report(format, groups, block.numbers, block.first, log)

    def _name(self, format: CustomFormat) -> str:
        return format.name or self.name

    def _report(
        self, format: CustomFormat, groups: dict[str, str], metrics: dict[str, float], line: Line, log: Log
    ) -> None:
        name, memory = self._name(format), log.memory
        if format.step == LATEST_STEP:
            step, source = memory.last_step or 0, LATEST_STEP
        elif format.step == RECORD_NUMBER:
            step, source = self.numbered.get(name, 0) + 1, RECORD_NUMBER
            self.numbered[name] = step
        else:
            printed = groups.pop(format.step, None)
            value = (
                metrics.pop(format.step, None) if printed is None else parse_number(printed.replace("_", ""))
            )
            if (found := as_step(value)) is None:
                if printed is not None:
                    log.problem(line, name, "the step is not a whole number")
                return
            step, source = found, "logged"
        total = as_step(parse_number(groups.pop(format.total))) if format.total else None
        if total and log.is_new_total(total, step):
            log.emit(Plan(total))
        prefix = excerpt(groups.pop(format.prefix), 100) if format.prefix else ""
        for group, text in groups.items():
            if (
                value := parse_duration(text) if group in format.durations else parse_number(text)
            ) is not None:
                metrics[format.names.get(group, group)] = value
            elif text:
                log.problem(line, name, f"`{group}` is {excerpt(text, 40)!r}, which is not a number")
        is_validation = bool(split_of_row(tuple(metrics))) if format.validation is None else format.validation
        if prefix:
            metrics = {f"{prefix}/{key}": value for key, value in metrics.items()}
        if self.trainer.yields_to != memory.claimed_by and (
            record := log.build(line.number, name, step, metrics, is_validation=is_validation)
        ):
            record.counter = format.counter or (RECORD if source == RECORD_NUMBER else "")
            record.step_source, record.is_sample = source, format.averaged
            log.report(line, record, claims="*" not in self.trainer.appears_with)


def _pairs(text: str, separator: str) -> tuple[dict[str, float], bool]:
    """The metrics, and whether other output cut the last of them short."""
    text, is_cut = cut_at_intruder(text)
    if not separator:
        return metrics_in(text.rpartition(" ")[0] if is_cut else text), is_cut
    fields = text.split(separator)
    # Some print exactly three decimals, which shows that the last value is whole.
    is_cut = is_cut and not (len(fields) > 1 and all(map(_THREE_DECIMALS.search, fields)))
    metrics = {}
    for field in fields[:-1] if is_cut else fields:
        key, _, printed = field.rpartition("=" if "=" in field and ":" not in field else ":")
        if key and (value := parse_number(printed)) is not None:
            metrics[key.strip()] = value
        elif key and printed.strip()[:1].isdigit() and "/" not in printed:
            is_cut = True
    return metrics, is_cut


@cache
def trainer_listener(name: str, own_formats: bytes = b"") -> type[Listener]:
    """That of a known trainer, or of the user's formats. Those come as JSON, which can be hashed."""
    trainer = Trainer(name, appears_with=("*",)) if own_formats else TRAINERS[name]
    formats = msgspec.json.decode(own_formats, type=list[CustomFormat]) if own_formats else trainer.formats
    namespace = {
        "name": name,
        "trainer": trainer,
        "formats": tuple((format, re.compile(format.pattern)) for format in formats),
        "markers": tuple(marker for format in formats for marker in format.markers),
        "messages": trainer.messages,
    }
    return msgspec.defstruct("Patterns", [], bases=(Patterns,), namespace=namespace)  # type: ignore[return-value]
