"""The built-in patterns and the user's, ready to take a path apart."""

import functools
import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files

from msgspec.structs import asdict

from runstitch.config.layout import LayoutSettings

BLANK = "\0"
"""Stands where a match was, so that the rest of a path keeps its positions."""


class Words:
    """Patterns that match whole words, ignoring case."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = [re.compile(rf"(?<![a-z0-9])(?:{p})(?![a-z0-9])", re.I) for p in patterns]

    def find(self, text: str) -> list[re.Match[str]]:
        """From left to right. Of matches that overlap, the earlier pattern's counts."""
        found: list[re.Match[str]] = []
        for pattern in self._patterns:
            found += [
                match
                for match in pattern.finditer(text)
                if match[0] and not any(match.start() < m.end() and m.start() < match.end() for m in found)
            ]
        return sorted(found, key=re.Match.start)

    def remove(self, text: str) -> str:
        return tidy(blank(text, self.find(text)))

    def is_all_of(self, name: str) -> bool:
        return any(pattern.fullmatch(name) for pattern in self._patterns)


@functools.lru_cache(maxsize=2)
def patterns(settings: LayoutSettings) -> dict[str, Words]:
    built_in = tomllib.loads((files("runstitch") / "layout" / "patterns.toml").read_text("utf-8"))
    return {kind: Words([*added, *built_in[kind]]) for kind, added in asdict(settings).items()}


def blank(text: str, matches: Iterable[re.Match[str]]) -> str:
    for match in matches:
        text = text[: match.start()] + re.sub("[^/]", BLANK, match[0]) + text[match.end() :]
    return text


def tidy(name: str) -> str:
    """Close the holes in a blanked name."""
    return re.sub(f"[-_. ]*{BLANK}+", "", name).strip("-_. ") if BLANK in name else name
