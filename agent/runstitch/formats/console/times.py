"""Finds dates and times in a line, and follows them through a log for the lines that have none."""

import re
from datetime import UTC, datetime, timedelta

from msgspec import Struct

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
    # The logger of Hugging Face's examples. Elsewhere the day may come first.
    re.compile(rf"(?P<month>\d\d)/(?P<day>\d\d)/{_YEAR} {_TIME}(?= - [A-Z]{{4,8}} - )"),
    re.compile(rf"{_MONTH} {{1,2}}(?P<day>\d\d?) {_TIME}{_ZONE} {_YEAR}"),  # `date`
    re.compile(rf"(?P<day>\d\d?) {_MONTH} {_YEAR} {_TIME}{_ZONE}"),
)
_ABOUT_ANOTHER_TIME = re.compile(
    r"\bSMP\b|\b[Bb]uilt\b|[Bb]uild[ _]?(?:[Dd]ate|[Tt]ime)|[Cc]ommit|^Date: {3}|^[-dl][-r][-w][-xs]"
    r"|(?:Submit|Eligible|Accrue|End)[ _]?[Tt]ime|[Mm]odif|[Ee]xpir|[Dd]eadline|[Mm]aintenance|created_at"
)
_OWN_TIME = re.compile(r"[^\d{]{0,12}(?:\d\d[-/]?\d\d )?([01]\d|2[0-3]):([0-5]\d):([0-5]\d)")
_DATE_AT_THE_START = 120
_NEAR_BYTES = 8192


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


def time_printed(text: str) -> float | None:
    """The same, unless the line speaks of another time than its own."""
    time = find_time(text)
    return time if time and not _ABOUT_ANOTHER_TIME.search(text) else None


def _from_parts(parts: dict[str, str]) -> float:
    month = _MONTHS.index(parts["month"]) + 1 if parts["month"] in _MONTHS else int(parts["month"])
    hour = int(parts["hour"])
    if parts.get("half"):
        hour = hour % 12 + (12 if parts["half"] == "PM" else 0)
    zone = UTC if parts.get("zone") in ("UTC", "GMT") else None
    year, day, minute, second = (int(parts[name]) for name in ("year", "day", "minute", "second"))
    return datetime(year, month, day, hour, minute, second, tzinfo=zone).timestamp()


class Dates(Struct, omit_defaults=True):
    decade: bytes = b""
    """Searching for `202` is far quicker than for a date. Empty until the log has shown one."""
    latest: float = 0.0
    bytes_since: int = 0
    is_used: bool = False

    @classmethod
    def starting(cls, time: float) -> "Dates":
        return cls(str(datetime.fromtimestamp(time).year // 10).encode(), time)

    def search(self, window: bytes, start: int, end: int) -> None:
        """Take note of the last dated line among some whole lines."""
        self.bytes_since = min(self.bytes_since + end - start, _NEAR_BYTES)
        before = end
        while self.decade and (found := window.rfind(self.decade, start, before)) >= 0:
            before = found
            if window[found - 1 : found].isdigit() and found > start:
                continue
            reach = max(start, found - _DATE_AT_THE_START)
            opening = max(window.rfind(b"\n", reach, found), window.rfind(b"\r", reach, found)) + 1
            if not opening and reach > start:
                continue
            before = max(opening, start)
            text = window[before : min(found + 40, end)].splitlines()[0].decode(errors="replace")
            if time := time_printed(text):
                self.latest, self.is_used, self.bytes_since = time, False, min(end - before, _NEAR_BYTES)
                return

    def near(self, text: str) -> float | None:
        """A line's time of day on the latest date, or the time of a line just above it."""
        if TIME_OF_DAY.search(text, 0, 40) and (own := _OWN_TIME.match(text)):
            latest = datetime.fromtimestamp(self.latest)
            time = latest.replace(hour=int(own[1]), minute=int(own[2]), second=int(own[3]), microsecond=0)
            self.latest = (time + timedelta(days=time < latest - timedelta(hours=1))).timestamp()
            return self.latest
        is_fresh, self.is_used = not self.is_used and self.bytes_since < _NEAR_BYTES, True
        return self.latest if is_fresh else None
