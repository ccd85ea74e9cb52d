"""Tells apart the runs of a table that mixes several under a column such as `run` or `seed`."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from msgspec import Struct

from runstitch.formats.events import Declared, Record
from runstitch.formats.files.base import Unreadable, quoted
from runstitch.formats.files.rows import Row
from runstitch.formats.masking import mask_secrets
from runstitch.formats.vocabulary import is_arm_key

_MAX_ARMS = 200


class Arms(Struct, omit_defaults=True):
    """A second name is a second run only if it starts at the first step: an id can change on resuming."""

    keys: list[str] = []
    first_step: int | None = None
    names: list[str] = []
    current: str = ""

    @classmethod
    def of(cls, head: Sequence[Row], step_key: str | None) -> "Arms":
        """A column that never repeats from step to step, such as each episode's seed, names no run."""
        has_one_step = len({row.numbers.get(step_key or "") for row in head}) == 1
        keys = []
        for key in sorted({key for row in head for key in (*row.texts, *row.numbers) if is_arm_key(key)}):
            values = [row.texts.get(key, row.numbers.get(key)) for row in head]
            if step_key and (has_one_step or len(set(values)) < len(values)):
                keys.append(key)
        return cls(keys)

    def _name_of(self, row: Row) -> str:
        return "-".join(
            f"{key}_{row.numbers[key]:.15g}" if key in row.numbers else row.texts[key][:100]
            for key in self.keys
            if key in row.numbers or key in row.texts
        )

    def declare(self, row: Row, record: Record, file_name: str) -> list[Declared]:
        """What must be said before the record, for it to be filed under its run."""
        name = self._name_of(row) if self.keys else ""
        if name in ("", self.current):
            return []
        if self.first_step is None:
            self.first_step, self.names, self.current = record.step, [name], name
            return []
        is_split = len(self.names) > 1
        if not is_split and (record.step > self.first_step or record.is_validation):
            return []
        if name not in self.names:
            if len(self.names) == _MAX_ARMS:
                raise Unreadable(f"the row is left out: {quoted(self.keys[0])} names over {_MAX_ARMS} runs")
            self.names.append(name)
        self.current = name
        return [declared_arm(each, file_name) for each in ([name] if is_split else self.names)]


@lru_cache(maxsize=_MAX_ARMS)
def declared_arm(name: str, file_name: str) -> Declared:
    name = mask_secrets(name).replace("/", "_")
    return Declared(name, f"{PurePosixPath(file_name).stem}/{name}", name)
