"""Settings for what runstitch does beyond its output folder: sending alerts, and copying the site."""

import re
from typing import Annotated

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class NotifySettings(Struct, forbid_unknown_fields=True, frozen=True):
    """The `[notify]` table."""

    urls: tuple[str, ...] = ()
    """apprise URLs. They hold secrets: never log, store or quote one."""
    command: tuple[str, ...] = ()
    timeout_seconds: Seconds = 30
    digest: str | None = None
    """When the daemon sends what has happened, in local time: `09:00`, `mon-fri 09:00`, `mon,thu 17:30`."""

    def __post_init__(self) -> None:
        _check_command(self.command)
        if self.digest is not None:
            _check_schedule(self.digest)
            if not (self.urls or self.command):
                raise ValueError("`digest` needs `urls` or `command` to send it to")
        for number, url in enumerate(self.urls, 1):
            if not re.match(r"\w{1,20}://", url):
                raise ValueError(f"`urls` entry {number} does not start with a scheme such as slack://")


class AfterPublishSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """The `[after_publish]` table."""

    command: tuple[str, ...] = ()
    every_seconds: Seconds = 60
    """The least time from one start to the next."""
    timeout_seconds: Seconds = 600

    def __post_init__(self) -> None:
        _check_command(self.command)


def _check_schedule(text: str) -> None:
    week = "mon|tue|wed|thu|fri|sat|sun"
    days = f"(?:{week})(?:-(?:{week}))?"
    is_backwards = any(week.find(a) > week.find(b) for a, b in re.findall(r"(\w+)-(\w+)", text))
    if is_backwards or not re.fullmatch(rf"({days}(,{days})* )?([01]?[0-9]|2[0-3]):[0-5][0-9]", text):
        raise ValueError('`digest` must be like "09:00", "mon-fri 09:00" or "mon,thu 17:30"')


def _check_command(command: tuple[str, ...]) -> None:
    if command and (not command[0].strip() or "\0" in "".join(command)):
        raise ValueError(
            '`command` must be a program and its arguments, such as ["mail", "-s", "alert", "me"]'
        )
