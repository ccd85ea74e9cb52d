"""Each destination is a program that takes one alert on stdin, so that any of them can be timed out."""

import hashlib
import importlib.util
import os
import sys
from dataclasses import dataclass, field

import msgspec

from runstitch.config.operations import NotifySettings
from runstitch.errors import UserError
from runstitch.inert import break_mentions


@dataclass(frozen=True)
class Destination:
    name: str
    """Safe to show."""
    command: tuple[str, ...]
    url: str | None = field(default=None, repr=False)

    @property
    def digest(self) -> str:
        """Stands for the destination in the store."""
        return hashlib.sha256(msgspec.json.encode(self.url or self.command)).hexdigest()[:8]

    def stdin(self, text: str) -> bytes:
        line = "\n".join(
            "".join(c if c.isprintable() else " " for c in each).strip() for each in text.split("\n")
        )
        line = break_mentions(line)
        # Other users of the node can read a command line, but not a pipe.
        return msgspec.json.encode([self.url, line]) if self.url else f"{line}\n".encode()


def destinations(settings: NotifySettings) -> list[Destination]:
    if settings.urls and not importlib.util.find_spec("apprise"):
        raise UserError("`notify.urls` needs apprise; in a clone, run `pip install '.[notify]'`.")
    sender = (sys.executable, "-P", "-m", "runstitch.notify.apprise_sender")
    found = [
        Destination(f"notify.urls[{number}] ({url.partition(':')[0]})", sender, url)
        for number, url in enumerate(settings.urls, 1)
    ]
    if settings.command:
        found.append(
            Destination(f"notify.command ({os.path.basename(settings.command[0])})", settings.command)
        )
    return list({destination.digest: destination for destination in found}.values())
