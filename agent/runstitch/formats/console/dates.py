"""Follows the dates in a log, for the records whose own lines have none."""

import re
from datetime import datetime, timedelta

from msgspec import Struct

from runstitch.formats.console.times import TIME_OF_DAY, find_time

ABOUT_ANOTHER_TIME = re.compile(
    r"\bSMP\b|\b[Bb]uilt\b|[Bb]uild[ _]?(?:[Dd]ate|[Tt]ime)|[Cc]ommit|^Date: {3}|^[-dl][-r][-w][-xs]"
    r"|(?:Submit|Eligible|Accrue|End)[ _]?[Tt]ime|[Mm]odif|[Ee]xpir|[Dd]eadline|[Mm]aintenance|created_at"
)
_OWN_TIME = re.compile(r"[^\d{]{0,12}(?:\d\d[-/]?\d\d )?([01]\d|2[0-3]):([0-5]\d):([0-5]\d)")
_DATE_AT_THE_START = 120
_NEAR_BYTES = 8192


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
            time = find_time(text)
            if time and not ABOUT_ANOTHER_TIME.search(text):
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
