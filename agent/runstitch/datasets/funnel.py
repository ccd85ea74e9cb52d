"""The account of a harvest: what was read, what was dropped and why, and what is left."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

_LINES_NAMED = 5


class Drop(Enum):
    """In the order of testing; each rollout or conversation counts under the first that applies."""

    NO_ROLES = "logged without roles", "harvest a format that keeps its messages"
    EVAL = "eval rollout", "pass --include-eval"
    FAILED = "ended in an error", "look at why the rollouts fail"
    CUT_SHORT = "cut short by a limit", "raise the run's limits"
    MALFORMED = "malformed messages", "see the warnings"
    NO_REPLY = "no assistant turn", "have the trainer save its completions"
    MEDIA = "has images or audio", "harvest a text-only run"
    MESSAGE_COUNT = "message count out of range", "widen --min-messages and --max-messages"
    NO_SYSTEM = "no system prompt", "leave out --require-system"
    NO_TOOL_CALL = "no tool call", "leave out --require-tool-call"
    TEMPLATE_ERROR = "chat template error", "use a tokenizer whose template takes these messages"
    TOO_LONG = "too many tokens", "raise --max-tokens"
    FILTERED = "excluded by --where", "loosen the filter"
    DUPLICATE = "duplicate solve", ""
    OVER_QUOTA = "over the per-task limit", ""

    def __init__(self, reason: str, remedy: str) -> None:
        self.reason = reason
        self.remedy = remedy


class TokenStatistics(NamedTuple):
    mean: float
    p50: int
    p90: int
    max: int


@dataclass
class Funnel:
    files: int = 0
    malformed: int = 0
    read: int = 0
    read_without_roles: int = 0
    solved: int = 0
    extra_branches: int = 0
    """Conversations beyond one for each solved rollout."""
    dropped: Counter[Drop] = field(default_factory=Counter)
    kept: int = 0
    tasks: int = 0
    rows_by_source: dict[str, int] = field(default_factory=dict)
    rows_by_stop_reason: dict[str, int] = field(default_factory=dict)
    tokens: TokenStatistics | None = None
    has_tokenizer: bool = False
    formats_without_roles: set[str] = field(default_factory=set)
    reward_names: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    _lines_named: int = 0

    def point_at(self, path: Path, line: int | None, message: str) -> None:
        """Warn of the first few bad records; the rest are only counted."""
        self._lines_named += 1
        if self._lines_named <= _LINES_NAMED:
            self.warnings.append(f"{path}{f', line {line}' if line else ''}: {message}; skipped.")

    def report(self) -> str:
        counts = [("files", self.files), ("malformed or half-written lines", self.malformed)]
        counts += [("read", self.read), ("solved", self.solved)]
        if self.extra_branches:
            counts.append(("  added: further branches", self.extra_branches))
        counts += [(f"  dropped: {drop.reason}", self.dropped[drop]) for drop in Drop if self.dropped[drop]]
        counts += [("unique tasks", self.tasks), ("rows", self.kept)]
        counts += [(f"  from {source}", rows) for source, rows in self.rows_by_source.items()]
        counts += [(f"  stop reason {reason}", rows) for reason, rows in self.rows_by_stop_reason.items()]
        width = max(len(label) for label, _ in counts)
        lines = [f"{label:<{width}} {count:>9}" for label, count in counts]
        if self.tokens:
            lines.append("tokens: mean {:.1f}, p50 {}, p90 {}, max {}".format(*self.tokens))
        elif not self.has_tokenizer:
            lines.append("tokens: not counted, as no --tokenizer was given; n_tokens is null")
        return "\n".join(lines)
