"""Whoever waits to hear that the daemon is up."""

import sys
from typing import Protocol


class StartListener(Protocol):
    def started(self) -> None:
        """It holds the lock and has opened the store."""

    def ready(self, summary: str, warnings: list[str]) -> None:
        """It has published for the first time."""


class Console:
    def started(self) -> None:
        pass

    def ready(self, summary: str, warnings: list[str]) -> None:
        for warning in warnings:
            print(f"warning: {warning}", file=sys.stderr)
        print(summary, flush=True)
