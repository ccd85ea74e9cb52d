"""Full dates and times in a line."""

import re
from datetime import UTC, datetime

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_TIME = r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)"
_YEAR = r"(?P<year>20\d\d)"
_ZONE = r"(?: (?P<half>[AP]M))?(?: (?P<zone>[A-Z]{2,5}|[-+]\d{2,4}))?"
TIME_OF_DAY = re.compile(r":(?<=\d\d:)\d\d:\d\d")
ISO_TIME = re.compile(r"20\d\d-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[-+]\d\d:?\d\d(?![\d:]))?")
_OTHERS = (
    re.compile(rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)-{_TIME}"),
    re.compile(rf"{_YEAR}[/-](?P<month>\d\d)[/-](?P<day>\d\d)[ _-]{_TIME}"),
    re.compile(
        rf"(?P<month>\d\d)/(?P<day>\d\d)/{_YEAR} {_TIME}(?= - [A-Z]{{4,8}} - )"
    ),  # Hugging Face examples
    re.compile(rf"{_MONTH} {{1,2}}(?P<day>\d\d?) {_TIME}{_ZONE} {_YEAR}"),  # `date`
    re.compile(rf"(?P<day>\d\d?) {_MONTH} {_YEAR} {_TIME}{_ZONE}"),
)


def find_time(text: str) -> float | None:
    """Seconds since the epoch for the first date and time in the text. With no zone, it is local."""
    if "20" not in text or ":" not in text or not TIME_OF_DAY.search(text):
        return None
    try:
        if iso := ISO_TIME.search(text):
            return datetime.fromisoformat(iso[0]).timestamp()
        for pattern in _OTHERS:
            if match := pattern.search(text):
                return _from_parts(match.groupdict(""))
    except ValueError:
        pass  # Shaped like a date, but not on the calendar.
    return None


def _from_parts(parts: dict[str, str]) -> float:
    month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else int(parts["month"])
    hour = int(parts["hour"])
    if parts.get("half"):
        hour = hour % 12 + (12 if parts["half"] == "PM" else 0)
    zone = UTC if parts.get("zone") in ("UTC", "GMT") else None
    year, day, minute, second = (int(parts[name]) for name in ("year", "day", "minute", "second"))
    return datetime(year, month, day, hour, minute, second, tzinfo=zone).timestamp()
