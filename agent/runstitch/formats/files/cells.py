"""Numbers and times as programs, people and spreadsheets spell them."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import product

from msgspec import Struct

from runstitch.formats.console.numbers import MULTIPLES
from runstitch.formats.files.base import Unreadable, quoted

MISSING = frozenset({"", "none", "null", "na", "n/a", "#n/a", "<na>", "-", "--", "\u2013", "\u2014", "."})

_LONGEST_DATE = 40
_DAYS, _TIMES = ("%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"), ("%H:%M:%S", "%H:%M")
_DATE_LAYOUTS = ("%a %b %d %H:%M:%S %Y", "%Y-%m-%d_%H-%M-%S", *map(" ".join, product(_DAYS, _TIMES)))
_LONGEST_NUMBER = 100
_WRAPPED = re.compile(
    r"(?:tensor|array|np\.\w+)\(\[?([^,\])]+)\]?(?:, ?\w+=.*)?\)|\[([^,]+)\]|=\"(.+)\"|'(.+)"
)
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)[$€£]?(?:(?P<word>nan|inf(?:inity)?)|(?P<digits>[.,]?\d[\d.,]*)(?P<exponent>e[-+]?\d+)?)"
    r" ?(?P<unit>%|[$€£]|[mµun]?s|secs?|min|m|h|[kmgt]i?b|[kbgt]|(?:it|tok|tokens|samples|steps)/s|s/it)?",
    re.IGNORECASE | re.ASCII,
)
_GROUP_GAP = re.compile(r"(?<=\d)[ '\u2019_](?=\d{3}(?!\d))")
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u221e": "inf"})
_WRITTEN_WITH = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?"),
    ",": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"),
}


class Notation(Struct, omit_defaults=True):
    """How one file writes numbers, as far as its values have shown."""

    decimal_marks: str = ""
    """Each mark that some value has used in a way that can only be decimal."""
    comma_may_be_decimal: bool = False
    units: dict[str, str] = {}

    def learn(self, text: str) -> None:
        marks = _match_number(text)[1]
        if len(marks) == 1 and marks not in self.decimal_marks:
            self.decimal_marks += marks

    def parse(self, text: str, column: str) -> float | None:
        """The number in `text`, without its unit; None if it is not one. Raises if it could be two."""
        if "," not in self.decimal_marks and "_" not in text:
            try:
                return float(text)
            except ValueError:
                pass
        match, marks = _match_number(text)
        if match is None or not marks:
            return None
        if match["word"]:
            return float(match["sign"] + match["word"])
        self.learn(text)
        digits, unit = match["digits"], match["unit"]
        mark = marks if len(marks) == 1 else self._usual_mark(digits)
        if mark is None:
            raise Unreadable(
                f"{quoted(text)} in {quoted(column)} is left out: the file does not show whether the mark is "
                "decimal or groups thousands; save it with decimal points and no grouping"
            )
        if unit and unit not in MULTIPLES and self.units.setdefault(column, unit) != unit:
            raise Unreadable(
                f"{quoted(text)} in {quoted(column)} is left out: earlier values are in {self.units[column]}"
            )
        digits = digits.replace("," if mark == "." else ".", "").replace(",", ".")
        return float(match["sign"] + digits + (match["exponent"] or "")) * MULTIPLES.get(unit, 1)

    def _usual_mark(self, digits: str) -> str | None:
        if len(self.decimal_marks) == 1:
            return self.decimal_marks
        is_doubtful = self.decimal_marks or ("," in digits and self.comma_may_be_decimal)
        return None if is_doubtful and not digits.isdigit() else "."


def _match_number(text: str) -> tuple[re.Match[str] | None, str]:
    """A number's parts, and the decimal marks under which it is well formed."""
    text = text.translate(_TYPOGRAPHY).strip() if len(text) <= _LONGEST_NUMBER else ""
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[wrapped.lastindex or 0]
    match = _NUMBER.fullmatch(_GROUP_GAP.sub("", text))
    if match is None:
        return None, ""
    digits = match["digits"] or ""
    marks = "".join(mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(digits))
    if match["exponent"] and len(marks) > 1 and not digits.isdigit():
        return match, "." if "." in digits else ","  # Nobody groups the thousands of `1,234e5`.
    return match, marks


def is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal() or bool(_match_number(text)[1])


def step_of_total(text: str) -> float | None:
    """The 3 of `3/100`."""
    match = re.fullmatch(r"([0-9]{1,15}) ?/ ?[0-9]+", text)
    return float(match[1]) if match else None


def is_count_or_number(text: str) -> bool:
    return is_number(text) or step_of_total(text) is not None


def time_from_number(value: float) -> float | None:
    """Seconds since the epoch, if `value` is a date of this era in seconds or a finer unit."""
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e9 <= value / per_second < 4e9:
            return value / per_second
    return None


def time_from_text(text: str) -> float | None:
    """Seconds since the epoch, for a date that can be read only one way."""
    if len(text) > _LONGEST_DATE or not re.search(r"20\d\d", text):
        return None
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(text.replace("/", "-").replace(" UTC", "Z")).timestamp()
    for layout in _DATE_LAYOUTS:
        with suppress(ValueError, OverflowError, OSError):
            return datetime.strptime(text, layout).timestamp()
    return None
