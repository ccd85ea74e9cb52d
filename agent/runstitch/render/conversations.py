"""Writes a run's sample of rollouts into the site: an index, and a few packs of conversations.

A conversation is read from the trainer's file once. After that it comes from its pack, so an update reads
only what is new, and the sample outlives the files.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from runstitch.render.assets import code_version
from runstitch.render.names import slug
from runstitch.render.payloads import as_script, fingerprint, read_script
from runstitch.render.queries import Row
from runstitch.rollouts.transcripts import Address, Transcript, label, read_transcripts
from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts
from runstitch.tail.hang_guard import HangGuard

LIMITS = {
    "budget": 16_000_000,  # characters for a run
    "longest": 32_000,  # characters for a conversation
    "overhead": 1500,  # charged for each rollout, which also bounds the index
    "group_size": 8,
    "stop_reasons": 4,
    "stepless_share": 25,  # rollouts with no step, as an evaluation's, get the groups of so many steps
}
_PACK_CHARACTERS = 1_000_000
_TASK_CHARACTERS = 200

Write = Callable[[str, bytes], None]


class Sampled(Struct):
    id: str
    step: int | None
    is_eval: bool
    task: str
    group: str
    group_size: int
    reward: float | None
    solved: bool
    stop_reason: str | None
    turns: int | None
    pack: int


class Stored(Struct):
    source: str
    transcript: Transcript


class Index(Struct):
    steps: list[Row] = []
    tasks: dict[str, Row] = {}
    rollouts: list[Sampled] = []
    packs: list[str | None] = []
    """The name of each one's file, if it has any rollouts."""


class Sampler:
    """`earlier` names the index that the site in `folder` has for the run now."""

    def __init__(self, connection: Connection, run: str, folder: Path, earlier: str | None) -> None:
        self._connection, self._run, self._folder = connection, run, folder
        self._earlier = (earlier and read_script(folder / earlier, Index)) or Index()
        self._questions = {name: task["question"] for name, task in self._earlier.tasks.items()}

    def sample(self, groups: int, write: Write) -> Index:
        """Write the packs that the site lacks."""
        sample = self._rows("sample", groups=groups, **LIMITS)
        tasks = self._rows("sampled_tasks", tasks=list({row["task"] for row in sample}))
        names = {row["task"]: label(row["task"], _TASK_CHARACTERS) for row in tasks}
        index = Index(self._rows("sampled_steps", steps=list({row["step"] for row in sample})))
        index.packs = self._write_packs(sample, write)
        for task in tasks:
            name = names[task.pop("task")]
            index.tasks[name] = task | {"question": self._questions.get(name, "")}
        for row in sample:
            reason = row["stop_reason"] and label(row["stop_reason"])
            shown = row | {"task": names[row["task"]], "stop_reason": reason}
            index.rollouts.append(msgspec.convert(shown, Sampled))
        return index

    def _write_packs(self, sample: list[Row], write: Write) -> list[str | None]:
        """Give each row its `pack`. A step lies in one, so a new step leaves most of them as they are."""
        count = 1 << (sum(row["cost"] for row in sample) // _PACK_CHARACTERS).bit_length()
        count = min(count, LIMITS["budget"] // _PACK_CHARACTERS)
        packs: list[list[Row]] = [[] for _ in range(count)]
        for row in sample:
            row["pack"] = int(fingerprint(row["step"]), 16) % count
            packs[row["pack"]].append(row)
        files = [self._file_of(rows) if rows else None for rows in packs]
        lacking = {
            file: rows
            for file, rows in zip(files, packs, strict=True)
            if file and not (self._folder / file).exists()
        }
        wanted = [row for rows in lacking.values() for row in rows]
        stored = self._from_earlier_packs({row["id"] for row in wanted})
        stored |= self._from_trainer([row for row in wanted if row["id"] not in stored])
        for file, rows in lacking.items():
            write(file, as_script({row["id"]: stored[row["id"]] for row in rows if row["id"] in stored}))
        return files

    def _file_of(self, rows: list[Row]) -> str:
        return f"data/{slug(self._run)}~{fingerprint(code_version(), [row['id'] for row in rows])}.js"

    def _from_earlier_packs(self, ids: set[str]) -> dict[str, Stored]:
        stored: dict[str, Stored] = {}
        for file in {self._earlier.packs[one.pack] for one in self._earlier.rollouts if one.id in ids}:
            stored |= (file and read_script(self._folder / file, dict[str, Stored])) or {}
        return stored

    def _from_trainer(self, rows: list[Row]) -> dict[str, Stored]:
        by_file: dict[str, dict[int, Row]] = defaultdict(dict)
        for row in rows:
            by_file[row["file"]][row["line"]] = row
        stored = {}
        with contextlib.closing(HangGuard()) as guard:
            for file, by_line in by_file.items():
                addresses = [Address(line, row["offset"], row["task"]) for line, row in by_line.items()]
                next_one = partial(next, read_transcripts(Path(file), addresses, LIMITS["longest"]), None)
                with contextlib.suppress(OSError):
                    while found := guard.call(file, next_one):
                        row, transcript = by_line[found[0]], found[1]
                        stored[row["id"]] = Stored(f"{file}, line {row['line']}", transcript)
                        self._questions[label(row["task"], _TASK_CHARACTERS)] = transcript.question
        return stored

    def _rows(self, query: str, **parameters: object) -> list[Row]:
        result = self._connection.execute(
            scripts("rollouts")[f"{query}.sql"], parameters | {"run": self._run}
        )
        names = [name for name, *_ in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
