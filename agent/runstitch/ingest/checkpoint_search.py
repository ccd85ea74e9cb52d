"""Finds out which checkpoints are still on disk, by listing each folder that the logs name once."""

import itertools
import os
import re
import time
from collections import defaultdict
from dataclasses import dataclass

from runstitch.ingest.ledger import Ledger
from runstitch.store.scripts import scripts
from runstitch.store.tables import delete, insert
from runstitch.tail.hang_guard import HangGuard

MAX_JOBS = 200
"""In one look. The others get their turn in the next."""
AGAIN_SECONDS = 900
_LONGEST_LOOK_SECONDS = 2
_MAX_NAMES = 20_000


@dataclass(frozen=True)
class Save:
    step: int
    folder: str
    name: str | None
    """None where the log names only the folder of all checkpoints."""
    is_placed: bool
    """A relative path is tried from the job's root, which may not be where the job ran."""

    @staticmethod
    def at(step: int, path: str, root: str) -> "Save":
        names = os.path.normpath(os.path.join(root, path)).split("/")
        is_placed = os.path.isabs(path)
        for depth in reversed(range(1, len(names))[-3:]):
            if step in _numbers(names[depth]):
                return Save(step, "/".join(names[:depth]) or "/", names[depth], is_placed)
        return Save(step, "/".join(names), None, is_placed)


Sighting = tuple[int, list[int]]
"""The last step that was looked for, and those that were found."""


class CheckpointSearch:
    """`plan` and `record` use the database. `look` does not, so it can wait on a thread of its own."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._guard = HangGuard(_LONGEST_LOOK_SECONDS)
        self._looked_at: dict[tuple[int, int], float] = {}
        """By lot and its last save, so that a new save is looked for at once."""

    def run(self) -> None:
        self.record(self.look(self.plan(time.time())))

    def plan(self, now: float) -> dict[int, list[Save]]:
        """The saves to look for, by lot."""
        connection = self._ledger.store.connection
        wanted = connection.execute(scripts("sightings")["wanted.sql"], {"now": now}).fetchall()
        roots = {lot: root for lot, root, _ in wanted}
        looked = self._looked_at = {
            (lot, last): self._looked_at.get((lot, last), 0) for lot, _, last in wanted
        }
        due = sorted((key for key in looked if looked[key] < now - AGAIN_SECONDS), key=looked.__getitem__)[
            :MAX_JOBS
        ]
        looked |= dict.fromkeys(due, now)
        saves = defaultdict(list)
        if due:
            query = "select distinct lot, step, path from stored_saves where lot in (select unnest(?))"
            for lot, step, path in connection.execute(query, [[lot for lot, _ in due]]).fetchall():
                saves[lot].append(Save.at(step, path, roots[lot]))
        return saves

    def look(self, saves: dict[int, list[Save]]) -> dict[int, Sighting]:
        folders = sorted({save.folder for each in saves.values() for save in each})
        listings = dict(zip(folders, self._guard.each(folders, _list), strict=True))
        self._guard.close()
        sightings = {}
        for lot, each in saves.items():
            answers = {(save.step, _is_there(save, listings[save.folder])) for save in each}
            steps = {step for step, answer in answers if answer is not None}
            if steps == {save.step for save in each}:
                sightings[lot] = max(steps), sorted(step for step, is_there in answers if is_there)
        return sightings

    def record(self, sightings: dict[int, Sighting]) -> bool:
        """Return whether anything is other than it was."""
        connection = self._ledger.store.connection
        rows = connection.execute("select lot, (through_step, steps) from checkpoint_sightings").fetchall()
        known = dict(rows)
        news = {lot: found for lot, found in sightings.items() if known.get(lot) != found}
        delete(connection, "checkpoint_sightings", "lot", news)
        changed = [{"lot": lot, "through_step": last, "steps": steps} for lot, (last, steps) in news.items()]
        insert(connection, "checkpoint_sightings", changed)
        self._ledger.has_changes |= bool(news)
        return bool(news)


@dataclass(frozen=True)
class _Listing:
    names: set[str]
    steps: set[int]


def _list(folder: str) -> _Listing:
    with os.scandir(folder) as entries:
        names = {entry.name for entry in itertools.islice(entries, _MAX_NAMES)}
    return _Listing(names, {step for name in names for step in _numbers(name)[-1:]})


def _is_there(save: Save, listing: _Listing | Exception) -> bool | None:
    if isinstance(listing, NotADirectoryError) and save.name is None:
        return True  # It is the checkpoint itself, such as `last.ckpt`.
    if isinstance(listing, Exception):
        return False if isinstance(listing, FileNotFoundError) and save.is_placed else None
    is_listed = save.name in listing.names if save.name else save.step in listing.steps
    is_unnumbered = save.name is None and listing.names and not listing.steps
    return is_listed or (None if is_unnumbered or len(listing.names) >= _MAX_NAMES else False)


def _numbers(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,18}", name)]
