"""What the daemon keeps of rollouts: a summary of each, and where to find the rest."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from runstitch.formats.events import Problem
from runstitch.formats.masking import mask_secrets
from runstitch.rollouts.chat import to_messages
from runstitch.rollouts.layout import may_hold_rollouts, stream_identity
from runstitch.rollouts.model import Json, MalformedError, Position, Rollout, Trace
from runstitch.rollouts.reading import malformed_if_misshapen, read_rollouts

__all__ = [
    "Position",
    "Problem",
    "RolloutSummary",
    "may_hold_rollouts",
    "read_summaries",
    "read_transcript",
    "stream_identity",
]

_MAX_MESSAGES = 40
_MAX_CHARACTERS = 2000


class RolloutSummary(Struct):
    step: int | None
    task: str
    group: str | None
    """As logged. Where there is none, the rollouts of one task at one step are a group."""
    reward: float | None
    """The weighted total."""
    solved: bool
    is_eval: bool
    stop_reason: str | None
    turns: int | None
    line: int
    offset: int
    text_bytes: int | None = None
    """The size of the messages, by which the site's sample is bounded before any is read."""


def read_summaries(path: Path, offset: int, line: int) -> Iterator[RolloutSummary | Problem | Position]:
    """Summarise the records after an earlier `Position`, or all of them from `(0, 0)`.

    A plain JSON Lines file with rollouts ends with a `Position`. Other files are read whole.
    A half-written record is left for later. Raises only OSError.
    """
    is_resumable = path.suffix == ".jsonl"
    doubt = None
    for item in read_rollouts(path, offset, line) if is_resumable else read_rollouts(path):
        if isinstance(item, Rollout):
            if item.doubt and item.doubt != doubt:
                doubt = item.doubt
                yield Problem(None, f"The rewards may be too low: {doubt}, so it is not counted.")
            yield _summarise(item)
        elif isinstance(item, Problem) or (isinstance(item, Position) and is_resumable):
            yield item


def _summarise(rollout: Rollout) -> RolloutSummary:
    trace = rollout.best_trace()
    return RolloutSummary(
        step=rollout.step,
        task=rollout.task,
        group=rollout.group,
        reward=trace.total if trace else None,
        solved=trace.is_solved() if trace else False,
        is_eval=rollout.is_eval,
        stop_reason=trace.stop_reason if trace else None,
        turns=trace.turns if trace else None,
        line=rollout.line,
        offset=rollout.offset,
        text_bytes=_text_bytes(trace) if trace else 0,
    )


def _text_bytes(trace: Trace) -> int | None:
    try:
        with malformed_if_misshapen():
            distinct = {
                id(message): message for branch in trace.conversations() for message in branch.messages
            }
            return len(msgspec.json.encode(list(distinct.values())))
    except MalformedError:
        return None


def read_transcript(path: Path, offset: int, line: int) -> list[tuple[str, str]]:
    """Role and text of a summary's longest conversation, shortened and masked; empty if it is gone."""
    try:
        rollout = _rollout_at(path if path.exists() else Path(f"{path}.zst"), offset, line)
        trace = rollout.best_trace() if rollout else None
        with malformed_if_misshapen():
            branches = [branch.messages for branch in trace.conversations()] if trace else []
            messages = to_messages(max(branches, key=len, default=[]))
    except (OSError, MalformedError):
        return []
    if (extra := len(messages) - _MAX_MESSAGES) > 1:
        half = _MAX_MESSAGES // 2
        messages[half:-half] = [{"role": "…", "content": f"{extra} messages left out"}]
    return [(_quoted(message["role"]), _quoted(_text_of(message))) for message in messages]


def _rollout_at(path: Path, offset: int, line: int) -> Rollout | None:
    for item in read_rollouts(path, offset, line - 1):
        if isinstance(item, Rollout) and item.line >= line:
            return item if item.line == line else None
    return None


def _text_of(message: Json) -> str:
    functions = [call["function"] for call in message.get("tool_calls", [])]
    calls = [f"{function['name']}({function['arguments']})" for function in functions]
    return "\n".join(filter(None, [message.get("reasoning_content"), message["content"], *calls]))


def _quoted(text: str) -> str:
    text = mask_secrets(text)  # First: a secret cut in two would no longer be recognised.
    half = _MAX_CHARACTERS // 2
    return text if len(text) <= _MAX_CHARACTERS else f"{text[:half]}\n…\n{text[-half:]}"
