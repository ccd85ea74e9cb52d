"""What the daemon keeps of rollouts: a summary of each, and where to find the rest."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from runstitch.formats.events import Problem
from runstitch.rollouts.layout import may_hold_rollouts, stream_identity
from runstitch.rollouts.model import MalformedError, Position, Rollout, Trace
from runstitch.rollouts.reading import malformed_if_misshapen, read_rollouts

__all__ = [
    "Position",
    "Problem",
    "RolloutSummary",
    "may_hold_rollouts",
    "read_summaries",
    "stream_identity",
]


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
