"""Files records under the part and track that they belong to."""

import functools
import math
import struct
import zlib
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from runstitch.attempts.endings import BY_SCHEDULER
from runstitch.attempts.part import Part
from runstitch.attempts.track import Track
from runstitch.formats.events import ACROSS_EPOCHS, Problem, Record
from runstitch.formats.vocabulary import is_validation_key

_NOTED_REPEATS = 20
_FILED_ALONE = 3
"""A track remembers its first steps."""
_STEPS_OF_GRACE = 3
"""Training can log this much between Slurm's banner and the kill."""

History = tuple[int, int]
"""A part's record count and digest."""


class Row(Struct, gc=False):
    part: int
    track: int
    record: Record
    packed_values: bytes


class Note(NamedTuple):
    part: int
    problem: Problem
    repeats_in_track: int | None = None
    """Set for a repeated step, which is no problem if that track turns out to hold samples."""


@dataclass
class Filed:
    """What was read since it was last taken, by the ordinal of its part."""

    rows: list[Row] = field(default_factory=list)
    params: list[tuple[int, dict[str, str]]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    entries: list[tuple[str, int, dict[str, Any]]] = field(default_factory=list)
    """Rows of the other growing tables: the table, the part, and the row but for its lot."""
    retold: set[History] = field(default_factory=set)
    """The known histories that turned out to be the beginning of a part."""


class KeySet(NamedTuple):
    shape: int
    hashes: frozenset[int]


def hash_key(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))


@functools.lru_cache(maxsize=256)
def key_set(keys: tuple[str, ...]) -> KeySet:
    """Keys are remembered as hashes, to keep a file's stored state small."""
    hashes = frozenset(map(hash_key, keys))
    return KeySet(shape=hash_key(keys[0]), hashes=hashes)


class Packed(Struct, gc=False):
    """A record, with what is costly to work out from it."""

    record: Record
    keys: KeySet
    values: bytes


def pack(record: Record) -> Packed:
    values = packer(len(record.values)).pack(*record.values)
    return Packed(record, key_set(record.keys), values)


@functools.lru_cache(maxsize=64)
def packer(count: int) -> struct.Struct:
    return struct.Struct(f"{count}d")


def file_record(
    part: Part, packed: Packed, filed: Filed, known: Container[History], is_stray: bool = False
) -> None:
    record, keys, values = packed.record, packed.keys, packed.values
    # An export's keys have their prefix already.
    if record.is_validation and record.format != "export":
        record = replace(record, keys=_validation_keys(record.keys, part))
        keys = key_set(record.keys)
    index, track = _track_for(part, record, is_stray)
    is_training = not (record.is_validation or is_stray)
    if is_training:
        _note_training(part, track, record, keys)
    track.has_samples |= record.is_sample
    is_repeat = track.add(record.step, keys.shape, keys.hashes, is_training, record.time)
    if is_repeat and is_training and not track.has_samples and track.repeats <= _NOTED_REPEATS:
        message = f"Step {record.step} is logged again; the curve keeps its first row."
        filed.notes.append(Note(part.ordinal, Problem(record.line, message), index))

    filed.rows.append(Row(part.ordinal, index, record, values))
    part.format = part.format or record.format
    part.is_stepless |= record.clue is not None
    part.started_at = part.started_at or record.time
    part.records += 1
    part.digest = zlib.crc32(_summary(record).encode(), part.digest)
    if known and (part.records, part.digest) in known:
        filed.retold.add((part.records, part.digest))


def file_steady(part: Part, records: list[Record], filed: Filed, known: Container[History]) -> None:
    """Training records that follow a filed one with its keys, at rising steps. Most need only be counted."""
    is_short = len(records) < 2 * _FILED_ALONE
    for record in records if known or is_short else records[:_FILED_ALONE]:
        file_record(part, pack(record), filed, known)
    if known or is_short:
        return
    *middle, last = records[_FILED_ALONE:]
    index, track = _track_for(part, last, is_stray=False)
    track.add_rising(middle, key_set(last.keys).shape)
    packed = packer(len(last.keys)).pack
    filed.rows += [Row(part.ordinal, index, record, packed(*record.values)) for record in middle]
    part.records += len(middle)
    part.digest = zlib.crc32("".join(map(_summary, middle)).encode(), part.digest)
    part.started_at = part.started_at or next((record.time for record in middle if record.time), None)
    file_record(part, pack(last), filed, known)


def _summary(record: Record) -> str:
    # Blind to the order of values: a table that gains a column is rewritten with its columns rearranged.
    try:
        total = math.fsum(record.values)
    except (OverflowError, ValueError):
        total = math.nan
    return f"{record.step} {total.hex()}"


def _validation_keys(keys: tuple[str, ...], part: Part) -> tuple[str, ...]:
    def collides(key: str) -> bool:
        if is_validation_key(key):
            return False
        # With no training line to compare, a resumed job's key could land on its parent's training curve.
        return hash_key(key) in part.training_keys if part.has_trained else part.says_resumed

    return tuple(f"val/{key}" if collides(key) else key for key in keys)


def _track_for(part: Part, record: Record, is_stray: bool) -> tuple[int, Track]:
    for index in reversed(range(len(part.tracks))):
        track = part.tracks[index]
        if track.counter == record.counter and track.is_stray == is_stray:
            return index, track
    part.tracks.append(Track(record.counter, is_stray, record.step_source))
    return len(part.tracks) - 1, part.tracks[-1]


def _note_training(part: Part, track: Track, record: Record, keys: KeySet) -> None:
    if keys.hashes is not part.training_keys:
        part.training_keys = (
            keys.hashes if keys.hashes >= part.training_keys else part.training_keys | keys.hashes
        )
    if record.step_source == ACROSS_EPOCHS and record.step > (part.total_steps or 0) + 1:
        part.total_steps = None  # It was the length of an epoch.
    goes_on = track.last_step is None or record.step > track.last_step
    if part.ending and goes_on and not record.precedes_ending:
        part.steps_since_ending += 1
        if part.ending.kind not in BY_SCHEDULER or part.steps_since_ending > _STEPS_OF_GRACE:
            part.ending = None
