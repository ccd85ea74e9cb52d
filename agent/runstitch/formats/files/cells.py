"""Numbers and times as programs, people and spreadsheets spell them."""

import re
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from runstitch.formats.console.numbers import MULTIPLES
from runstitch.formats.files.base import Unreadable, quoted

MISSING = frozenset({"", "none", "null", "na", "n/a", "#n/a", "<na>", "-", "--", "\u2013", "\u2014", "."})

_LONGEST_DATE = 40
_YEAR = re.compile(r"20\d\d")
_DATE_LAYOUTS = (
    "%a %b %d %H:%M:%S %Y",
    "%Y-%m-%d_%H-%M-%S",
    *(
        f"{day} {time}"
        for day in ("%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y")
        for time in ("%H:%M:%S", "%H:%M")
    ),
)
_LONGEST_NUMBER = 100
_WRAPPED = re.compile(
    r"(?:tensor|array|np\.\w+)\(\[?([^,\])]+)\]?(?:, ?\w+=.*)?\)|\[([^,]+)\]|=\"(.+)\"|'(.+)"
)
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)[$€£]?(?:(?P<word>nan|inf(?:inity)?)|(?P<digits>[.,]?\d[\d.,]*)(?P<exponent>e[-+]?\d+)?)"
    r" ?(?P<unit>%|[$€£]|[mµun]?s|secs?|min|m|h|[kmgt]i?b|[kbgt]|(?:it|tok|tokens|samples|steps)/s|s/it)?",
    re.IGNORECASE,
)
_GROUP_GAP = re.compile(r"(?<=\d)[ '\u2019_](?=\d{3}(?!\d))")
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u221e": "inf"})
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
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
        match = _match_number(text)
        if match and match["digits"]:
            marks = _possible_marks(match)
            if len(marks) == 1 and marks not in self.decimal_marks:
                self.decimal_marks += marks

    def parse(self, text: str, column: str) -> float | None:
        """The number in `text`, without its unit; None if it is not one. Raises if it could be two."""
        match = _match_number(text)
        if match is None:
            return None
        if match["word"]:
            return float(match["sign"] + match["word"])
        marks = _possible_marks(match)
        if not marks:
            return None
        self.learn(text)
        mark = self._settle_mark(text, column, match["digits"]) if len(marks) > 1 else marks
        digits = match["digits"].replace("," if mark == "." else ".", "").replace(",", ".")
        value = float(match["sign"] + digits + (match["exponent"] or ""))
        unit = match["unit"]
        if unit in MULTIPLES:
            return value * MULTIPLES[unit]
        if unit and self.units.setdefault(column, unit) != unit:
            raise Unreadable(
                f"{quoted(text)} in {quoted(column)} is left out: earlier values are in {self.units[column]}"
            )
        return value

    def _settle_mark(self, text: str, column: str, digits: str) -> str:
        if len(self.decimal_marks) == 1:
            return self.decimal_marks
        if digits.isdigit() or not (self.decimal_marks or ("," in digits and self.comma_may_be_decimal)):
            return "."
        raise Unreadable(
            f"{quoted(text)} in {quoted(column)} is left out: the file does not show whether the mark is "
            "decimal or groups thousands; save it with decimal points and no grouping"
        )


def is_number(text: str) -> bool:
    if text.isdecimal():
        return True
    match = _match_number(text)
    return match is not None and bool(match["word"] or _possible_marks(match))


def step_of_total(text: str) -> float | None:
    """The 3 of `3/100`."""
    match = re.fullmatch(r"([0-9]{1,15}) ?/ ?[0-9]+", text)
    return float(match[1]) if match else None


def is_count_or_number(text: str) -> bool:
    return is_number(text) or step_of_total(text) is not None


def job_id(text: str) -> str:
    """Undo what pandas and spreadsheets do to a column of ids: `5001.0` and `5,001` are `5001`."""
    if re.fullmatch(r"\d{1,3}(?:[,. \u00a0\u202f]\d{3})+", text):
        return re.sub(r"\D", "", text)
    return re.sub(r"^(\d+)[.,]00?$", r"\1", text)


def time_from_number(value: float) -> float | None:
    """Seconds since the epoch, if `value` is a date of this era in seconds or a finer unit."""
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e9 <= value / per_second < 4e9:
            return value / per_second
    return None


def time_from_text(text: str) -> float | None:
    """Seconds since the epoch, for a date that can be read only one way."""
    if len(text) > _LONGEST_DATE or not _YEAR.search(text):
        return None
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(text.replace("/", "-").replace(" UTC", "Z")).timestamp()
    for layout in _DATE_LAYOUTS:
        with suppress(ValueError, OverflowError, OSError):
            return datetime.strptime(text, layout).timestamp()
    return None


def is_ambiguous_date(text: str) -> bool:
    """Whether the day and the month could be either way round."""
    return re.match(r"\d\d?[-/]\d\d?[-/]\d\d", text) is not None


def _match_number(text: str) -> re.Match[str] | None:
    if len(text) > _LONGEST_NUMBER:
        return None
    text = text.translate(_TYPOGRAPHY).strip()
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[wrapped.lastindex or 0]
    return _NUMBER.fullmatch(_GROUP_GAP.sub("", text)) if text.isascii() or _is_plain(text) else None


def _is_plain(text: str) -> bool:
    """False where letters such as a dotless i would match `inf` but not convert."""
    return all(character.isascii() or character in "€£µ\u2019" for character in text)


def _possible_marks(match: re.Match[str]) -> str:
    """The decimal marks under which the digits are a well-formed number."""
    digits = match["digits"]
    if match["exponent"] and _EITHER_WAY.fullmatch(digits):
        return "." if "." in digits else ","
    return "".join(mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(digits))
