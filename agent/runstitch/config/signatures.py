"""A signature: a kind of line that tells how and why a job ended."""

import re
from typing import Literal

from msgspec import Struct

EndingKind = Literal[
    "completed",
    "time_limit",
    "preempted",
    "requeued",
    "cancelled",
    "node_failure",
    "oom",
    "nccl",
    "traceback",
]
Cause = Literal[
    "gpu", "network", "storage", "gpu_memory", "host_memory", "numerics", "hang", "signal", "code"
]
Rank = Literal["symptom", "error", "cause"]
"""How much a line explains. A symptom is a report at second hand, or what the death of a peer brings on."""

_SHORTEST_LITERAL = 4


class Signature(Struct, forbid_unknown_fields=True, frozen=True):
    """A `[[signatures]]` entry, of the configuration or built in."""

    contains: str | tuple[str, ...]
    """Text that the line has. Logs are searched for this alone, which keeps reading quick."""
    sample: str
    """One or more lines, each of which must match."""
    pattern: str = ""
    """What the line must match as well. A group `node` names the node."""
    cause: Cause | None = None
    ending: EndingKind | Literal["none"] = "traceback"
    """With `none`, the line is only counted among the warnings."""
    rank: Rank = "cause"

    def __post_init__(self) -> None:
        if any(len(text) < _SHORTEST_LITERAL or not text.isprintable() for text in self.literals or [""]):
            raise ValueError(f"`contains` needs {_SHORTEST_LITERAL} or more characters of one line")
        try:
            re.compile(self.pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"`pattern` is not a regular expression ({error})") from error
        for line in self.sample.strip("\n").split("\n"):
            if self.search(line) is None:
                raise ValueError(f"`sample` {line[:60]!r} lacks the `contains` text or the `pattern`")

    @property
    def literals(self) -> tuple[str, ...]:
        return (self.contains,) if isinstance(self.contains, str) else self.contains

    def search(self, text: str) -> tuple[int, str | None] | None:
        """Where in the line the signature begins, and the node that it names."""
        for literal in self.literals:
            if (start := text.find(literal)) >= 0:
                match = re.search(self.pattern, text[max(start - 1000, 0) : start + 1000])
                return match and (start, match.groupdict().get("node"))
        return None
