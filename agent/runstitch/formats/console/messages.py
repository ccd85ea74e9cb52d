"""Fixed sentences that say a job resumed, saved or ended, as data."""

import re
from functools import cache
from typing import Literal

from msgspec import Struct

from runstitch.formats.checkpoint_names import step_in_path
from runstitch.formats.console.line import Line
from runstitch.formats.console.log import Log
from runstitch.formats.console.numbers import STEP, parse_step
from runstitch.formats.events import Ended, Event, Fresh, Params, Plan, Resumed, Saved
from runstitch.formats.masking import excerpt, mask_secrets


class Message(Struct, frozen=True, forbid_unknown_fields=True):
    says: str
    """The literal that is searched for."""
    means: Literal[
        "resumed", "fresh", "saved", "total", "interval", "completed", "time_limit", "setting", "nothing"
    ]
    then: str = ""
    """A pattern for what follows it, in which `{step}` and `{path}` stand for their groups."""
    setting: str = ""
    """The key of the setting that `{path}` is the value of."""
    names_next_step: bool = False
    counts_rollouts_under_ray: bool = False

    def read(self, line: Line, log: Log) -> bool:
        start = line.text.find(self.says)
        match = _compiled(self.then).match(line.text, start + len(self.says)) if start >= 0 else None
        if match is None or line.is_code:
            return False
        if self.means == "nothing":
            return True
        event = self._event(match.groupdict(""), line, start)
        is_late = log.is_bystander(line) if isinstance(event, Resumed | Fresh) else line.is_repeat
        if isinstance(event, Ended) or not is_late:
            log.emit(event)
        return True

    def _event(self, found: dict[str, str], line: Line, start: int) -> Event:
        path = clean_path(found.get("path", "")) or None
        step = parse_step(found["step"]) if found.get("step") else step_in_path(path or "")
        if step and self.names_next_step:
            step -= 1
        if self.means == "fresh" or (self.means == "resumed" and step == 0):
            return Fresh()
        if self.counts_rollouts_under_ray and line.process:
            step = None
        match self.means:
            case "resumed":
                return Resumed(step, path)
            case "saved":
                return Saved(step, path)
            case "setting":
                return Params({self.setting: path or ""})
            case "total":
                return Plan(total_steps=step or None)
            case "interval":
                return Plan(logging_steps=step or None)
        return Ended("completed" if self.means == "completed" else "time_limit", evidence(line.text, start))


@cache
def _compiled(then: str) -> re.Pattern[str]:
    path = r"""["']?(?P<path>[^\s"',;()]{1,1000}+)["']?"""
    return re.compile(then.replace("{step}", f"(?P<step>{STEP})").replace("{path}", path))


def clean_path(text: str) -> str:
    return mask_secrets(text.rstrip(".:!…"))


def evidence(text: str, position: int) -> str:
    """The line, or its part from `position` where that lies too far in to be shown."""
    return excerpt(text[position:] if position > 160 else text)
