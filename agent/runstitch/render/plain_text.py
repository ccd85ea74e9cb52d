"""Numbers and moments for a terminal or a message."""

from datetime import datetime

from runstitch.render.wording import MINUS, number


def plain_number(value: float | None) -> str:
    """With a hyphen for its sign, so that it can be pasted. A zero has no sign."""
    return number(0 if value == 0 else value).replace(MINUS, "-")


def local_time(when: datetime, now: datetime) -> str:
    """As much of the date as a reader needs, in the local time zone."""
    days = abs(now - when).days
    return when.astimezone().strftime("%a %H:%M" if days < 6 else "%b %d %H:%M" if days < 300 else "%Y-%m-%d")
