"""A rollout to quote on a run's page."""

from collections.abc import Callable, Sequence

from msgspec import Struct


class Transcript(Struct, frozen=True):
    task: str | None
    step: int | None
    reward: float | None
    messages: list[tuple[str, str]]
    """Role and text."""


Quoter = Callable[[str], Sequence[Transcript]]
"""Gives the transcripts for a run."""
