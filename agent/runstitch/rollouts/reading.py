"""Reads any rollout file, telling the formats apart by their keys."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from runstitch.formats.events import Problem
from runstitch.rollouts import dumps, harbor, trl, verifiers
from runstitch.rollouts.json_lines import MAX_LINE_BYTES, Line, decode, read_lines
from runstitch.rollouts.layout import Place, place_of
from runstitch.rollouts.model import HalfWritten, Json, MalformedError, Position, Rollout
from runstitch.rollouts.parquet_rows import has_footer, read_parquet_rows

Item = Rollout | Problem | HalfWritten | Position
Reader = Callable[[Json, Place], Rollout]

_READERS: tuple[tuple[set[str], Reader], ...] = (
    ({"traces"}, verifiers.read_episode),
    ({"nodes", "rewards"}, verifiers.read_episode),
    ({"nodes", "task"}, verifiers.read_episode),
    ({"prompt", "completion", "reward"}, verifiers.read_legacy),
    ({"prompt", "completion", "example_id"}, verifiers.read_legacy),
    ({"prompt", "error", "example_id"}, verifiers.read_legacy),
    ({"input", "output", "score"}, dumps.read_verl),
    ({"input_prompt", "output_response"}, dumps.read_skyrl),
    ({"content", "rewards"}, dumps.read_nemo),
)
# A file that starts with this many lines and no rollout holds something else.
_FOREIGN_AFTER_LINES = 20
_HEAD_BYTES = 8192


@contextmanager
def malformed_if_misshapen() -> Iterator[None]:
    """Around the reading of one record, whose values may be of any type at any depth."""
    try:
        yield
    except (TypeError, ValueError, LookupError, OverflowError, RecursionError) as error:
        raise MalformedError(f"the record has an unexpected shape ({error})") from error


def read_rollouts(path: Path, offset: int = 0, lines_before: int = 0) -> Iterator[Item]:
    """Stream a file from `offset`. One that holds no rollouts yields nothing. Raises only OSError."""
    place = place_of(path)
    try:
        if path.suffix == ".parquet":
            yield from _read_parquet(place)
        elif path.name == "result.json":
            yield from _read_trial(place)
        else:
            yield from _read_json_lines(place, offset, lines_before)
    except MalformedError as error:
        yield Problem(None, str(error))


def read_rollouts_at(path: Path, offsets: Mapping[int, int]) -> Iterator[Rollout]:
    """The rollouts on some lines, given with their offsets. Raises OSError and MalformedError."""
    items: Iterable[Item]
    if path.suffix == ".parquet" or path.name == "result.json":
        items = read_rollouts(path)
    else:
        place = place_of(path)
        items = (_read_line(line, place) for line in _lines_at(path, offsets))
    return (item for item in items if isinstance(item, Rollout) and item.line in offsets)


def _lines_at(path: Path, offsets: Mapping[int, int]) -> Iterator[Line]:
    if path.suffix == ".zst":  # Each seek would start again from the top.
        first, last = min(offsets), max(offsets)
        lines = islice(read_lines(path, offsets[first], first - 1), last - first + 1)
        return (line for line in lines if line.number in offsets)
    return (line for number in offsets for line in islice(read_lines(path, offsets[number], number - 1), 1))


def _read_json_lines(place: Place, offset: int, lines_before: int) -> Iterator[Item]:
    has_rollouts, is_foreign = offset > 0, False
    held: list[Problem | HalfWritten] = []
    position = Position(offset, lines_before)
    for line in read_lines(place.path, offset, lines_before):
        item = None if line.text and line.text.isspace() else _read_line(line, place)
        if isinstance(item, Rollout):
            has_rollouts = True
        elif item:
            held.append(item)
            is_foreign = is_foreign or (not has_rollouts and _is_foreign(line))
        if has_rollouts:
            yield from held
            held.clear()
        elif len(held) >= _FOREIGN_AFTER_LINES and (is_foreign or len(held) >= 100 * _FOREIGN_AFTER_LINES):
            return
        if isinstance(item, Rollout):
            yield item
        if not isinstance(item, HalfWritten) and (item or line.is_terminated):
            position = Position(line.end, line.number if line.is_terminated else line.number - 1)
    if has_rollouts:
        yield position
    elif not is_foreign:
        yield from held


def _is_foreign(line: Line) -> bool:
    """Whether a line is something else altogether, as opposed to a damaged rollout."""
    try:
        return _reader_for(decode(line.text)) is None
    except MalformedError:
        return line.text is not None and not line.text.lstrip().startswith(b"{")


def _read_line(line: Line, place: Place) -> Rollout | Problem | HalfWritten:
    try:
        record = (line.text and verifiers.decode_without_tokens(line.text)) or decode(line.text)
    except MalformedError as error:
        return Problem(line.number, str(error)) if line.is_terminated else HalfWritten(line.number)
    reader = _reader_for(record)
    if reader is None:
        return Problem(line.number, "the line is not a rollout in any known format")
    return _read_record(reader, record, place, line.number, line.offset)


def _reader_for(record: Any) -> Reader | None:
    if not isinstance(record, dict):
        return None
    return next((reader for keys, reader in _READERS if record.keys() >= keys), None)


def _read_record(reader: Reader, record: Json, place: Place, line: int, offset: int = 0) -> Rollout | Problem:
    try:
        with malformed_if_misshapen():
            rollout = reader(record, place)
    except MalformedError as error:
        return Problem(line, str(error))
    rollout.line, rollout.offset = line, offset
    return rollout


def _read_parquet(place: Place) -> Iterator[Item]:
    if not has_footer(place.path):
        yield HalfWritten(1)
        return
    rest = map(decode, read_parquet_rows(place.path))
    first: Json = next(rest, {})
    if not first.keys() >= {"prompt", "completion"}:
        return
    rows: Iterable[Json] = chain([first], rest)
    reader: Reader = verifiers.read_legacy
    if "advantage" in first or "reward" not in first:
        rows = list(rows)  # One batch of generations.
        reader = partial(trl.read_row, columns=trl.sort_columns(rows, place.path))
    for number, row in enumerate(rows, 1):
        yield _read_record(reader, row, place, number)


def _read_trial(place: Place) -> Iterator[Item]:
    with place.path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if b'"task_name"' not in head and b'"trial_name"' not in head and len(head) == _HEAD_BYTES:
            return  # Ray Tune's `result.json`, for one, grows without end.
        text = head + file.read(MAX_LINE_BYTES)
    try:
        result = decode(text)
    except MalformedError:
        if b'"task_name"' in head:
            yield HalfWritten(1)
        return
    if harbor.is_trial(result):
        yield _read_record(harbor.read_trial, result, place, 1)
