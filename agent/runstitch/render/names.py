"""File names and short forms for names that come from logs."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping

_PLAIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,59}")
_CUT = "\N{HORIZONTAL ELLIPSIS}"


def slug(name: str) -> str:
    """A file name that is safe in a URL, and distinct for distinct names even where case is ignored."""
    if _PLAIN.fullmatch(name):
        return name
    readable = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:48] or "x"
    return f"{readable}.{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def short_slugs(names: Iterable[str]) -> list[str]:
    """Slugs for files that people handle, with a hash only where these names would clash without one."""
    slugs = list(map(slug, names))
    stems = [one.partition(".")[0] for one in slugs]
    uses = Counter(stems)
    return [stem if uses[stem] == 1 else one for stem, one in zip(stems, slugs, strict=True)]


def short_labels(labels: Mapping[str, str], longest: int = 32) -> dict[str, str]:
    """Short forms of the labels that are too long for a legend.

    The words that most labels share go first, and none goes that is needed to tell a label from the others.
    """
    words = {run: re.findall(r"[^-_/ @,]*[-_/ @,]?", label)[:-1] for run, label in labels.items()}
    users: dict[str, set[str]] = {}
    for run, some in words.items():
        for word in some:
            users.setdefault(word, set()).add(run)

    def matches(kept: Iterable[str]) -> int:
        sets = sorted((users[word] for word in kept if word != _CUT), key=len)
        return len(sets[0].intersection(*sets[1:])) if sets else 0

    short = {}
    for run, label in labels.items():
        kept = words[run]
        for _, place in sorted((-len(users[word]), place) for place, word in enumerate(kept)):
            if len(label) <= longest:
                break
            fewer = [*kept[:place], _CUT, *kept[place + 1 :]]
            if len(users[kept[place]]) == len(labels) > 1 or matches(fewer) == matches(kept):
                kept, label = fewer, re.sub(f"[-_/ @,]?{_CUT}+", _CUT, "".join(fewer))
        short[run] = label
    taken = Counter(short.values())
    return {
        run: label for run, label in short.items() if label not in (labels[run], _CUT) and taken[label] == 1
    }
