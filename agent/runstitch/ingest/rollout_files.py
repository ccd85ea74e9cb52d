"""Indexes a file of rollouts. One that is overwritten replaces its rows: the step was redone."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from runstitch.attempts.filing import History
from runstitch.formats.events import Problem
from runstitch.formats.files.jsonl import is_curve_of_generations
from runstitch.ingest.cursor import Cursor
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.rollouts import index, layout
from runstitch.tail.hang_guard import HangGuard
from runstitch.tail.position import Position, ReadAt
from runstitch.tail.stat import Stat

KIND = "rollouts"
_RECORDS_AT_ONCE = 64
_MAX_PROBLEMS = 200
_INSIDE_A_RUN = re.compile(
    r"(/(run_default|rollouts?|monitors|file|traces|stream|step_\d+|train|eval|all|completions|exp_\d+"
    r"|dumped_evals|global_step_\d+_evals|eval_only|(rollout|validation)_data)){0,8}/([^/]+/result\.json|[^/]+)$"
)

Item = index.RolloutSummary | Problem | index.Position


def run_folder(path: str) -> str:
    return _INSIDE_A_RUN.sub("", path, count=1)


class RolloutFiles:
    def __init__(self, ledger: Ledger, guard: HangGuard) -> None:
        self._ledger, self._guard = ledger, guard

    def read(self, file: FileRow, read_at: ReadAt, stat: Stat, refresh: bool) -> bool:
        """Return whether the file holds rollouts and nothing else."""
        ledger = self._ledger
        if is_curve_of_generations(file.path, read_at):
            self._read_beside_curve(file, read_at, stat, refresh)
            return False
        parts = ledger.parts_by_file[file.file_id]
        has_metrics = file.kind != KIND and any(ledger.parts[part].history[0] for part in parts)
        if has_metrics or not index.may_hold_rollouts(file.path):
            return False
        if self._is_superseded(file):
            return True
        cursor = ledger.cursor(file) if file.kind == KIND else None
        continuity = cursor.position.compare(read_at) if cursor and cursor.consumed else "rewritten"
        if continuity == "shorter":
            return True
        if cursor is None or continuity == "rewritten" or refresh:
            cursor = Cursor(0, stat.mtime, stat.mtime)
        # Nothing is recorded or replaced until the reading has succeeded.
        items = list(self._items(file, cursor.consumed, int(cursor.reader or 0)))
        if not cursor.part_ids and not any(isinstance(item, index.RolloutSummary) for item in items):
            return file.kind == KIND
        for item in items:
            if isinstance(item, index.Position):
                cursor.consumed, cursor.reader = item.offset, b"%d" % item.line
        cursor.position = Position.at(cursor.consumed, read_at)
        if not cursor.part_ids:
            for replaced in set(parts) | self._superseded_parts(file):
                ledger.withdraw_part(replaced)
            cursor.part_ids.append(ledger.new_part(file, 0))
        [part_id] = cursor.part_ids
        records = ledger.parts[part_id].history[0] + sum(isinstance(it, index.RolloutSummary) for it in items)
        self._record(file, part_id, items, (records, 0), stat.mtime)
        file.kind, file.root, file.passed_over = KIND, run_folder(file.path), None
        # There can be many thousands of these, and no curve waits on them.
        file.is_finished = True
        ledger.save_cursor(file, cursor)
        return True

    def _read_beside_curve(self, file: FileRow, read_at: ReadAt, stat: Stat, refresh: bool) -> None:
        """The file's cursor is the curve's, so the rollouts keep their lines and bytes as their history."""
        ledger = self._ledger
        cursor = ledger.cursor(file) if file.kind != KIND else None
        continuity = cursor.position.compare(read_at) if cursor and not refresh else "rewritten"
        if continuity == "shorter":
            return
        own = [part for part in ledger.parts_by_file[file.file_id] if ledger.parts[part].kind == KIND]
        line, offset = ledger.parts[own[0]].history if own and continuity == "same" else (0, 0)
        items = list(self._items(file, offset, line))
        if file.kind == KIND:  # An earlier release read only its rollouts.
            file.kind = None
            ledger.save_cursor(file, Cursor(0, stat.mtime, stat.mtime))
        while own and not offset:
            ledger.withdraw_part(own.pop())
        if items and isinstance(end := items[-1], index.Position) and end.offset > offset:
            part_id = own[0] if own else ledger.new_part(file, 0)
            self._record(file, part_id, items, (end.line, end.offset), stat.mtime)

    def _record(self, file: FileRow, part_id: int, items: list[Item], history: History, mtime: float) -> None:
        ledger = self._ledger
        lot = ledger.lot(part_id, is_provisional=False)
        summaries = [item for item in items if isinstance(item, index.RolloutSummary)]
        for summary in summaries:
            ledger.append("recent_rollouts", asdict(summary) | {"lot": lot})
        for problem in [item for item in items if isinstance(item, Problem)][:_MAX_PROBLEMS]:
            ledger.append("recent_problems", asdict(problem) | {"lot": lot})
        part = {"part_id": part_id, "file_id": file.file_id, "generation": 0, "kind": KIND}
        ledger.save_part(part | {"records": history[0], "digest": history[1], "mtime": mtime}, [])
        ledger.save_file(file)

    def _items(self, file: FileRow, offset: int, line: int) -> Iterator[Item]:
        items = index.read_summaries(Path(file.path), offset, line)
        while some := self._guard.call(file.path, lambda: list(itertools.islice(items, _RECORDS_AT_ONCE))):
            yield from some

    def _is_superseded(self, file: FileRow) -> bool:
        """A live chunk gives way to its `.zst`, and `effective/` to `all/`."""
        is_compressed = any(other.path == f"{file.path}.zst" for other in self._indexed(file.path))
        return is_compressed or bool(self._indexed(layout.superset_of(file.path)))

    def _superseded_parts(self, file: FileRow) -> set[int]:
        lesser = self._indexed(file.path, layout.subset_of(file.path))
        return {
            part
            for other in lesser
            if other is not file
            for part in self._ledger.parts_by_file[other.file_id]
        }

    def _indexed(self, *paths: str | None) -> list[FileRow]:
        """The files of rollouts at these paths, compressed or not."""
        names = (layout.stream_identity(path) + suffix for path in paths if path for suffix in ("", ".zst"))
        return [file for file in map(self._ledger.files.get, names) if file and file.kind == KIND]
