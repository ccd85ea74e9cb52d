"""Rows that take many lines: a pretty-printed dict, a ruled table of names and values, an indented list."""

import re

from msgspec import Struct

from runstitch.formats.console.line import Line
from runstitch.formats.console.literals import MAX_DEPTH, MAX_KEYS, Flattener, Malformed, numbers_among
from runstitch.formats.console.numbers import parse_number
from runstitch.formats.console.pairs import metrics_in, row_in
from runstitch.formats.console.row import UNNAMED
from runstitch.formats.masking import is_secret_key
from runstitch.formats.vocabulary import counter_in

_MAX_FOREIGN_LINES = 200
_OPENS_DICT = re.compile(r""" *\{(?:["']|\s*$)""")
_CONTINUES_DICT = re.compile(r""" +["'\]}\d-]|\}""")
_INNER_RULE = re.compile(r"\s*(?:[├╞╒╭┌┏┡][─═━]|$)")
_SECTION = re.compile(r"(\s*)([^\W\d][\w./ -]{0,100}):(\s*$)?")
_PANEL_LINE = re.compile(r" {1,2}([\w/.-]{1,100}) {2,}(?=\S)")
_ALIGNED = re.compile(r"[^\W\d][^:=|]{0,100}?\S {2,}\S+$")


class Block(Struct, omit_defaults=True):
    """Is shown each line from its first until `is_over`."""

    first: Line
    flattener: Flattener | None = None
    """Set for a dict."""
    numbers: dict[str, float] = {}
    label: str = ""
    last_line: int = 0
    sections: list[tuple[int, str]] = []
    wrapped_name: str = ""
    foreign_lines: int = 0
    is_yaml: bool = False
    """Its outermost sections are not indented."""
    awaits_rule: bool = False
    """It is known to be a ruled table, so other output that breaks into it does not end it."""
    is_over: bool = False
    fault: str = ""

    def take(self, line: Line, text: str | None = None) -> bool:
        """Whether the line, or the given part of it, belongs to the block."""
        if text is None:
            text = line.text if line.text[:1] in " \t|│{}" else line.body
        is_ours = line.speaker == self.first.speaker
        is_ours &= not self.awaits_rule or line.text.lstrip()[:1] in "|│╒╭├╞╰╘└-+" or text[:1] in "|│╒╭"
        if is_ours and self.flattener is None:
            belongs = self._take_row(text)
            self.is_over = not belongs
        elif belongs := bool(is_ours and self.flattener and self._take_part_of_dict(text, self.flattener)):
            self.foreign_lines = 0
        else:
            self.foreign_lines += 1
        if self.foreign_lines > _MAX_FOREIGN_LINES or len(self.numbers) > MAX_KEYS:
            self.is_over = True
        self.last_line = line.number if belongs and text.strip() else self.last_line
        return belongs

    @property
    def is_cut_short(self) -> bool:
        return self.flattener is not None and self.flattener.is_open

    def _take_part_of_dict(self, text: str, flattener: Flattener) -> bool:
        if not (_CONTINUES_DICT if flattener.is_open else _OPENS_DICT).match(text):
            return False
        try:
            self.numbers |= numbers_among(flattener.feed(text))
            self.numbers.pop("", None)
        except Malformed as error:
            self.fault = f"the dict cannot be read, as {error}"
        flattener.mask()
        self.is_over = bool(self.fault) or not flattener.is_open
        return True

    def _take_row(self, text: str) -> bool:
        if _INNER_RULE.match(text):
            return True
        inner = text.strip()
        found = self._in_cells(inner) if inner[0] in "|│" and inner[-1] == inner[0] else self._listed(text)
        if found is None or not found.keys().isdisjoint(self.numbers):
            return False
        self.numbers |= found
        return True

    def _in_cells(self, text: str) -> dict[str, float] | None:
        cells = text[1:-1].split(text[0])
        if len(cells) == 1 and text[0] == "│":
            return self._in_panel(cells[0])
        if len(cells) % 2 or any(re.search(r"^\s*[-\d.]+\s*$|[ =:]-?\d+\.\d", it) for it in cells[::2]):
            return None
        found = {}
        for name, printed in zip(cells[::2], cells[1::2], strict=True):
            key = name.strip()
            if key.endswith("/"):
                self.sections = [(0, key)]
            elif key and (value := parse_number(printed)) is not None and not is_secret_key(key):
                found[(self.sections[0][1] if self.sections and name[:3].isspace() else "") + key] = value
        return found

    def _in_panel(self, text: str) -> dict[str, float]:
        """A name and its value, or a section's name and then pairs that wrap anywhere."""
        if section := _PANEL_LINE.match(text):
            if (value := parse_number(text[section.end() :])) is not None:
                return {} if is_secret_key(section[1]) else {section[1]: value}
            self.sections, text = [(0, f"{section[1]}/".removeprefix("other/"))], text[section.end() :]
        text = f"{self.wrapped_name} {text.strip()}"
        self.wrapped_name = text.rpartition("|")[2] if text.endswith(":") else ""
        prefix = self.sections[0][1] if self.sections else ""
        return {prefix + key: value for key, value in metrics_in(text).items()}

    def _listed(self, text: str) -> dict[str, float] | None:
        if not (text[0].isspace() or _ALIGNED.match(text) or (self.is_yaml and text.endswith(":"))):
            return None
        if self.sections and text.lstrip().startswith("- ") and ":" not in text:
            return {}  # an item of a list
        section, row = _SECTION.match(text), row_in(text.strip())
        if section:
            self.sections = [each for each in self.sections if each[0] < len(section[1])][:MAX_DEPTH]
            if section[3] is not None:
                self.sections.append((len(section[1]), section[2] + "/"))
        if row is None or row.label or row.totals or UNNAMED in "".join(row.numbers):
            is_text = section is not None and (row is None or len(row.numbers) < 2)
            return {} if is_text and (self.numbers or (section and section[3] is not None)) else None
        if len(row.numbers) > 1 and any(map(counter_in, row.numbers)):
            return None
        prefix = "".join(name for _, name in self.sections)
        return {prefix + key: value for key, value in row.numbers.items()}
