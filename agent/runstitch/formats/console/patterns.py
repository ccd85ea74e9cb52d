"""Runs formats that are written as patterns: the user's `[[formats]]`, and those of `trainers.toml`."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import product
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
    gives: str = ""
    """What the sample must be read as."""


class Trainer(Struct, frozen=True, forbid_unknown_fields=True):
    formats: tuple[BuiltInFormat, ...] = ()
    messages: tuple[Message, ...] = ()
    appears_with: tuple[str, ...] = ()
    """Trainers in whose logs its lines are looked for too. `*` is any, and then it claims no log."""
    yields_to: str = ""
    """A trainer that prints the same values, more exactly."""


TRAINERS = {
    name: msgspec.convert(
        table | {"formats": [{"name": name} | it for it in table.get("formats", ())]}, Trainer
    )
    for name, table in tomllib.loads((files(__package__) / "trainers.toml").read_text("utf-8")).items()
}


class Patterns(Listener):
    trainer: ClassVar[Trainer]
    formats: ClassVar[tuple[tuple[CustomFormat, re.Pattern[str]], ...]] = ()

    block: Block | None = None
    opening: tuple[int, dict[str, str]] | None = None
    """Which of the formats opened the block, and what its groups held."""
    numbered: dict[str, int] = msgspec.field(default_factory=dict)

    @classmethod
    def markers_for(cls, memory: Memory) -> tuple[str, ...]:
        """While another trainer is at work in the log, its generations may hold any of these words."""
        allowed = (None, cls.name, *cls.trainer.appears_with)
        is_wanted = not memory.is_training or memory.claimed_by in allowed or "*" in allowed
        return super().markers_for(memory) if is_wanted else ()

    @property
    def is_open(self) -> bool:
        return self.block is not None

    def read(self, line: Line, log: Log) -> bool:
        wordings = [line, Line(line.number, f"{line.label}: {line.text}")] if line.may_be_numbered else [line]
        for (index, (format, pattern)), each in product(enumerate(self.formats), wordings):
            is_searched = format.rest or len(each.text) <= MAX_SEARCHED_CHARACTERS
            if is_searched and (match := pattern.search(each.text, 0, MAX_SEARCHED_CHARACTERS)):
                return self._read_match(index, match, each, log)
        return False

    def repeats(self) -> Callable[[bytes], object] | None:
        if len(self.formats) != 1 or self.numbered or self.formats[0][0].rest:
            return None
        search = self.formats[0][1].search
        return lambda raw: search(raw.decode(errors="replace").rstrip("\r\n"))

    def _read_match(self, index: int, match: re.Match[str], line: Line, log: Log) -> bool:
        format, groups, rest = self.formats[index][0], match.groupdict(""), line.text[match.end() :]
        if format.rest == "block":
            self._end_block(log)
            is_ruled = rest.startswith(("|", "│", "╒", "╭"))
            self.block = Block(line.stub(), None if is_ruled else Flattener(), awaits_rule=is_ruled)
            self.opening = index, {name: text[:100] for name, text in groups.items()}
            return bool(rest) and self._extend(line, rest, log)
        metrics, is_cut = _pairs(rest, format.separator) if format.rest == "pairs" else ({}, False)
        if format.rest == "dict":
            metrics = log.parse_dict(line, format.name, match.end())
            if rest.startswith("_serialize_error", 2):
                log.problem(line, format.name, "the trainer could not serialize them")
        self._report(format, groups, metrics, line, log)
        if is_cut:
            log.problem(line, format.name, "other output cuts a value short")
        return True

    def follow(self, line: Line, log: Log) -> bool:
        return self._extend(line, None, log)

    def _extend(self, line: Line, text: str | None, log: Log) -> bool:
        belongs = self.block is not None and self.block.take(line, text)
        if self.block and self.block.is_over:
            self._end_block(log)
        return belongs

    def close(self, log: Log) -> None:
        if self.block and not self.block.is_cut_short:
            self._end_block(log)

    def _end_block(self, log: Log) -> None:
        block, opening, self.block, self.opening = self.block, self.opening, None, None
        if block and opening:
            format = self.formats[opening[0]][0]
            if block.fault or block.is_cut_short:
                log.problem(block.first, format.name, block.fault or "the dict is cut short")
            elif block.numbers:
                self._report(format, opening[1], block.numbers, block.first, log)

    def _report(
        self, format: CustomFormat, groups: dict[str, str], metrics: dict[str, float], line: Line, log: Log
    ) -> None:
        name, source = format.name, format.step if format.step in (LATEST_STEP, RECORD_NUMBER) else "logged"
        step: int | None
        if source == LATEST_STEP:
            step = log.memory.last_step or 0
        elif source == RECORD_NUMBER:
            step = self.numbered[name] = self.numbered.get(name, 0) + 1
        elif format.step not in groups:
            step = as_step(metrics.pop(format.step, None))
        elif (step := as_step(parse_number(groups.pop(format.step).replace("_", "")))) is None:
            log.problem(line, name, "the step is not a whole number")
        if step is None:
            return
        total = as_step(parse_number(groups.pop(format.total))) if format.total else None
        if total and log.is_new_total(total, step):
            log.emit(Plan(total))
        prefix = excerpt(groups.pop(format.prefix), 100) if format.prefix else ""
        for group, text in groups.items():
            if (value := (parse_duration if group in format.durations else parse_number)(text)) is not None:
                metrics[format.names.get(group, group)] = value
            elif text:
                log.problem(line, name, f"`{group}` is {excerpt(text, 40)!r}, which is not a number")
        is_validation = bool(split_of_row(tuple(metrics))) if format.validation is None else format.validation
        metrics = {f"{prefix}/{key}": value for key, value in metrics.items()} if prefix else metrics
        record = log.build(line.number, name, step, metrics, is_validation=is_validation)
        if record and self.trainer.yields_to != log.memory.claimed_by:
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
    trainer = Trainer(appears_with=("*",)) if own_formats else TRAINERS[name]
    formats = msgspec.json.decode(own_formats, type=list[CustomFormat]) if own_formats else trainer.formats
    namespace = {
        "name": name,
        "trainer": trainer,
        "formats": tuple((format, re.compile(format.pattern)) for format in formats),
        "markers": tuple(marker for format in formats for marker in format.markers),
        "messages": trainer.messages,
    }
    return msgspec.defstruct("Patterns", [], bases=(Patterns,), namespace=namespace)  # type: ignore[return-value]
