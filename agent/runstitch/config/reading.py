"""Settings that teach runstitch a user's own files."""

import re
from re import _parser  # type: ignore[attr-defined]
from typing import Literal

from msgspec import Struct

LATEST_STEP = "latest step"
"""The source of a step that was taken from a neighbouring line."""
RECORD_NUMBER = "record number"
"""The source of a step that only counts the records, as the log gives none."""


class CustomFormat(Struct, forbid_unknown_fields=True, frozen=True, omit_defaults=True):
    """A `[[formats]]` entry. Each named group is a metric, unless another key gives it a part to play."""

    name: str
    pattern: str
    sample: str
    step: str = "step"
    """The group, or the key in the `rest`, that counts. Or `LATEST_STEP`, or `RECORD_NUMBER`."""
    rest: Literal["pairs", "dict", "block"] | None = None
    """How to read what follows the match. A block is a dict or a ruled table over many lines."""
    separator: str = ""
    """What stands between pairs whose names may hold anything else."""
    total: str = ""
    prefix: str = ""
    """The group whose text goes before each metric's name."""
    names: dict[str, str] = {}
    """Metrics' names that a group cannot have."""
    durations: tuple[str, ...] = ()
    """Groups that hold such as `1m 23s`, and give seconds."""
    counter: str = ""
    validation: bool | None = None
    averaged: bool = False
    contains: tuple[str, ...] = ()
    """Texts, one of which is in every line that matches. Logs are searched for these alone."""

    def __post_init__(self) -> None:
        try:
            pattern = re.compile(self.pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise self._error(f"is not a regular expression ({error})") from error
        groups = set(pattern.groupindex)
        if self.step not in (*groups, LATEST_STEP, RECORD_NUMBER) and (self.step == "step" or not self.rest):
            raise self._error(rf'needs a group for the step: (?P<{self.step}>\d+), or step = "{LATEST_STEP}"')
        if missing := {self.total, self.prefix, *self.names, *self.durations} - groups - {""}:
            raise self._error(f"has no group `{min(missing)}`")
        metrics = groups - {self.step, self.total, self.prefix}
        if not (metrics or self.rest):
            raise self._error(r"needs a group for a metric, as in (?P<loss>\S+)")
        match = pattern.search(self.sample.partition("\n")[0])
        if match is None or not any(marker in self.sample + "\n" for marker in self.markers):
            raise self._error("does not match its `sample`; change one of them")
        found = match.groupdict("")
        if not re.fullmatch(r"\d[\d,_]*", (step := found.get(self.step, "0")).strip()):
            raise self._error(f"finds {step!r} as the step; match only its digits")
        if not (self.rest or any(re.match(r"(?i)\s*[-+]?(\.?\d|nan|inf)", found[it]) for it in metrics)):
            raise self._error("finds no number in its `sample` besides the step")

    def _error(self, complaint: str) -> ValueError:
        return ValueError(f"`pattern` of `{self.name}` {complaint}")

    @property
    def markers(self) -> tuple[str, ...]:
        """By default the pattern's longest word: colour codes may lie between words. Else any digit."""
        if self.contains and all(self.contains):
            return self.contains
        parsed = _parser.parse(self.pattern)
        literal = "".join(chr(value) if kind == _parser.LITERAL else " " for kind, value in parsed)
        is_exact = not parsed.state.flags & re.IGNORECASE
        word = max(re.findall(r"\w+", literal), key=len, default="") if is_exact else ""
        return (word,) if word else tuple("0123456789")
