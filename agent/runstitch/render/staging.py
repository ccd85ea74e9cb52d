"""Replaces a set of files so that no reader sees half of one, and a full disk replaces none."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial"


class Staging:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._targets: dict[Path, Path] = {}
        self._made: set[Path] = set()

    def write(self, name: str, content: str | bytes) -> None:
        target = self._folder / name
        partial = target.with_name(f".{target.name}{PARTIAL}")
        self._targets[partial] = target
        if target.parent not in self._made:
            target.parent.mkdir(parents=True, exist_ok=True)
            self._made.add(target.parent)
        partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)

    def commit(self) -> None:
        for partial, target in self._targets.items():
            os.replace(partial, target)

    def discard(self) -> None:
        for partial in self._targets:
            partial.unlink(missing_ok=True)


@contextmanager
def staged(folder: Path) -> Iterator[Staging]:
    """Files appear when the block ends, in the order written: write a file before any that names it."""
    staging = Staging(folder)
    try:
        yield staging
        staging.commit()
    except BaseException:
        staging.discard()
        raise
