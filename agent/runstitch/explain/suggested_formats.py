"""Writes a `[[formats]]` entry that would read a kind of line."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from runstitch.config.reading import LATEST_STEP, RECORD_NUMBER
from runstitch.formats import vocabulary as words
from runstitch.formats.console.believing import UNREAD
from runstitch.formats.console.line import Line, without_logger_prefix
from runstitch.formats.console.numbers import parse_number
from runstitch.formats.counting import is_step, named_counter, rising_field
from runstitch.formats.masking import mask_secrets

_ANY_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?|nan"
_NUMBER = re.compile(r"((?:(?<![\w.])-)?(?<![\d.@])\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_LINES_TRIED = 24
_MOST_ENTRIES = 5


def suggestions(path: str, problems: Iterable[tuple[int, str]], has_steps: bool) -> Iterator[tuple[str, str]]:
    """Headings and lines for the problems that are about lines that were not read."""
    unread = [(line, message.partition(UNREAD)[2]) for line, message in problems if UNREAD in message]
    for index, (line, sample) in enumerate(unread[:_MOST_ENTRIES], 1):
        with open(path, "rb") as log:
            entry = suggested_format(f"mine {index}", sample, _lines_from(log, line), has_steps)
        if entry:
            yield "To read", f"lines like line {line}, add this to runstitch.toml:"
            yield from (("", text) for text in entry)


def _lines_from(raw_lines: Iterable[bytes], first: int) -> Iterator[str]:
    for raw in islice(raw_lines, first - 1, first + 20_000):
        for piece in filter(bytes.strip, raw.splitlines()):
            yield Line.parse(0, piece[:2000]).text


def suggested_format(name: str, sample: str, lines: Iterable[str], has_steps: bool) -> list[str]:
    """The lines of TOML. The log's `lines` show which of the sample's numbers rises."""
    sample = without_logger_prefix(sample.removesuffix("…"))
    gaps, numbers = (parts := _NUMBER.split(sample))[::2], parts[1::2]
    literals = [
        re.sub(r"(\\[ \t])+", r"\\s+", re.escape(gap)).replace(r"\*\*\*", r"\S+") for gap in gaps[:-1]
    ]
    names = _names(gaps, numbers)

    def pattern() -> str:
        groups = [f"(?P<{it}>{_ANY_NUMBER})" if it else r"[\d.]+" for it in names]
        return "".join(map(str.__add__, literals, groups)).replace(f"<step>{_ANY_NUMBER}", r"<step>\d+")

    matches = islice(filter(None, map(re.compile(pattern()).search, lines)), _LINES_TRIED)
    rows = [{key: parse_number(text) or 0 for key, text in it.groupdict().items()} for it in matches]
    if not any(names):
        return []
    step = rising_field(rows) or named_counter(rows) if len(set(names) - {""}) > 1 else None
    if step and all(is_step(row[step]) for row in rows):
        names = ["step" if it == step else f"{it}_" if it == "step" else it for it in names]
    else:
        names, step = [f"{it}_" if it == "step" else it for it in names], None
    entry = {"name": name, "pattern": pattern(), "sample": sample}
    if step is None:
        entry["step"] = LATEST_STEP if has_steps else RECORD_NUMBER
    return ["[[formats]]", *(f"{key} = {_toml_text(mask_secrets(it))}" for key, it in entry.items())]


def _names(gaps: list[str], numbers: list[str]) -> list[str]:
    """A result's name before or after each number, or else the word before it. Totals and times get none."""
    names: list[str] = []
    for index, (before, after) in enumerate(pairwise(gaps)):
        near = re.findall(r"[A-Za-z]\w*", before)[::-1]
        following = re.match(r" ?([A-Za-z]\w*)(?![\w:=])", after)
        results = [word for word in near[:4] if words.is_result_key(word)] if "." in numbers[index] else []
        if following and not results and (not near or words.counter_of(following[1])):
            near = [following[1]]
        name = next(iter(results or near), "value")
        is_detail = before in ("/", ":") or (after == ":" and index + 1 < len(numbers))
        names.append("" if is_detail else name if name not in names else f"{name}_{index + 1}")
    return names


def _toml_text(text: str) -> str:
    return f"'{text}'" if "'" not in text and text.isprintable() else json.dumps(text, ensure_ascii=False)
