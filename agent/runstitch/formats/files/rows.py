"""The one path from rows to records. Tables and JSON differ only in how they come by their rows."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from msgspec import field

from runstitch.formats.events import Declared, Record
from runstitch.formats.files.base import FormatReader, Unreadable, quoted
from runstitch.formats.files.layout import Layout, Row, find_layout
from runstitch.formats.masking import mask_secrets
from runstitch.formats.vocabulary import is_arm_key, is_time_key

_MAX_ARMS = 200
_AMBIGUOUS_DATE = re.compile(r"\d\d?[-/]\d\d?[-/]\d\d")


class RowReader(FormatReader):
    """Also tells apart the runs, or arms, of a file that mixes several under `run`, `seed` or the like."""

    layout: Layout = field(default_factory=Layout)
    arm_keys: list[str] = field(default_factory=list)
    arms: list[str] = field(default_factory=list)
    arm: str = ""
    first_step: int = 0
    has_ambiguous_dates: bool = False

    def survey(self, head: Sequence[Row]) -> None:
        """Learn from the file's first rows how to read them all. May raise `PassedOver`."""
        self.layout, self.arm_keys = find_layout(head, self.name), []
        if step_key := self.layout.step_key:
            has_one_step = len({row.numbers.get(step_key) for row in head}) == 1
            for key in sorted({key for row in head for key in (*row.texts, *row.numbers) if is_arm_key(key)}):
                # A column that never repeats from step to step, such as each episode's seed, names no run.
                if has_one_step or len({_arm_name(row, key) for row in head}) < len(head):
                    self.arm_keys.append(key)

    def take(self, row: Row) -> Record | None:
        """Report the row's record, if it has one."""
        for key, text in row.texts.items():
            if not self.has_ambiguous_dates and is_time_key(key) and _AMBIGUOUS_DATE.match(text):
                self.has_ambiguous_dates = True
                cause = "day and month could be either way round; write them as 2026-03-01"
                self.report(row.line, f"dates such as {quoted(text)} are left out: {cause}")
        if record := self.layout.to_record(row, self.kind):
            if self.arm_keys:
                self._follow_arm("-".join(filter(None, (_arm_name(row, it) for it in self.arm_keys))), record)
            self.events.append(record)
        return record

    def _follow_arm(self, name: str, record: Record) -> None:
        """A second name is a second run only if it starts at the first step: an id can change on resuming."""
        if name in ("", self.arm):
            return
        if not self.arms:
            self.first_step, self.arms, self.arm = record.step, [name], name
            return
        if len(self.arms) == 1:
            if record.step > self.first_step or record.is_validation:
                return
            self.events.append(declared_arm(self.arm, self.name))
        if name not in self.arms:
            if len(self.arms) == _MAX_ARMS:
                raise Unreadable(
                    f"the row is left out: {quoted(self.arm_keys[0])} names over {_MAX_ARMS} runs"
                )
            self.arms.append(name)
        self.arm = name
        self.events.append(declared_arm(name, self.name))


def _arm_name(row: Row, key: str) -> str:
    return f"{key}_{row.numbers[key]:.15g}" if key in row.numbers else row.texts.get(key, "")[:100]


@lru_cache(maxsize=_MAX_ARMS)
def declared_arm(name: str, file_name: str) -> Declared:
    name = mask_secrets(name).replace("/", "_")
    return Declared(name, f"{PurePosixPath(file_name).stem}/{name}", name)
