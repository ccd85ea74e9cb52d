"""What every rollout format is read into."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct

Json = dict[str, Any]
Outcome = Literal["completed", "failed", "cut_short"]

# Weights such as 0.7 + 0.2 + 0.1 must reach 1, also after a trip through float32.
_ROUNDING = 1e-6


class MalformedError(Exception):
    """A record of a known format that breaks that format's rules."""


class Conversation(Struct):
    """Messages and tools as logged; `chat` converts them."""

    messages: list[Any]
    tools: Any = None
    context: int = 0
    """How many leading messages were given to the model, not written by it."""


class Trace(Struct, kw_only=True):
    """One agent's part in a rollout."""

    total: float | None
    scores: Mapping[str, float | None] = {}
    """Named rewards, unweighted. None means that scoring did not run."""
    weights: Mapping[str, float] = {}
    outcome: Outcome = "completed"
    error: str | None = None
    stop_reason: str | None = None
    turns: int | None = None
    conversations: Callable[[], list[Conversation]] = list
    """One per branch, made on demand: most readers want only the reward."""

    def score(self, reward: str | None = None) -> float | None:
        """The reward of this name, or the sum of `a+b`; by default `solved`, else the total."""
        if not reward:
            return self.scores.get("solved", self.total)
        names = [reward] if reward in self.scores else [name.strip() for name in reward.split("+")]
        return sum_of(self.scores[name] for name in names) if self.scores.keys() >= set(names) else None

    def is_solved(self, reward: str | None = None, threshold: float = 1) -> bool:
        score = self.score(reward)
        return score is not None and score >= threshold - _ROUNDING


class Rollout(Struct, kw_only=True):
    """One record: a line, a row or a trial."""

    format: str
    task: str
    traces: list[Trace]
    """Those that train the policy: no judges, no simulated users."""
    task_data: Json = {}
    """What the record says about its task, such as its `answer`."""
    doubt: str | None = None
    """Why the total reward may be wrong."""
    error: str | None = None
    """The episode's own, which is all there is to see where it has no trace."""
    group: str | None = None
    step: int | None = None
    is_eval: bool = False
    has_roles: bool = True
    line: int = 1
    offset: int = 0

    def best_trace(self) -> Trace | None:
        def merit(trace: Trace) -> tuple[bool, float]:
            return trace.is_solved(), -math.inf if trace.total is None else trace.total

        return max(self.traces, key=merit, default=None)


class Position(Struct):
    """Whole records end at byte `offset`, which has `line` newlines before it."""

    offset: int
    line: int


class HalfWritten(Struct):
    """The file ends inside a record."""

    line: int


def digest(value: object) -> str:
    """A short, stable name for a task that has none."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]


def as_number(value: object) -> float | None:
    """`json.dumps(default=str)` writes NumPy's numbers as text."""
    try:
        number = float(value) if isinstance(value, int | float | str) else math.nan
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_step(value: object) -> int | None:
    number = as_number(value)
    return int(number) if number is not None and 0 <= number < 2**63 else None


def as_text(value: object) -> str | None:
    return str(value) if isinstance(value, str | int) and value != "" else None


def as_table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def error_text(logged: object) -> str | None:
    """The words of an error, or of the last in a list, without its traceback."""
    error = logged[-1] if isinstance(logged, list) and logged else logged
    keys = ("type", "error", "exception_type", "message", "exception_message")
    return (
        as_text(error) or ": ".join(filter(None, (as_text(as_table(error).get(key)) for key in keys))) or None
    )


def numbers_in(record: Json) -> dict[str, float | None]:
    return {name: as_number(value) for name, value in record.items() if isinstance(value, int | float)}


def sum_of(values: Iterable[float | None]) -> float | None:
    """The sum of the known values; None where there is none."""
    known = [value for value in values if value is not None]
    return as_number(math.fsum(known)) if known else None
