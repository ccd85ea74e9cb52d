"""Maps records that came without a step to one, and again when better evidence arrives. Points stay put."""

import base64
import functools
from collections import Counter
from itertools import pairwise, takewhile
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from runstitch.formats.events import RECORD_NUMBER, Progress
from runstitch.formats.trainer_clues import History, StepHints
from runstitch.formats.trainer_steps import HISTORY_KEYS, resolve
from runstitch.ingest.ledger import Ledger
from runstitch.store.changes import NO_STEP, list_parts
from runstitch.store.engine import transaction
from runstitch.store.scripts import scripts
from runstitch.store.segments import MAP_BLOCK, Listing
from runstitch.store.tables import insert

_FIRST_LINE = 0
_TAIL_RECORDS = 256


class _Record(NamedTuple):
    lot: int
    line: int
    number: int
    earlier_step: int | None
    is_validation: bool
    step: int
    step_source: str


class _Stretch(Struct):
    """A row of `step_maps`."""

    lot: int
    block: int
    step_source: str
    from_line: int
    to_line: int
    base: int
    stride: int = 0


class _Summary(NamedTuple):
    """The columns of `tracks` that depend on the steps."""

    counter: str
    step_source: str
    first_step: int | None
    last_step: int | None
    min_step: int
    step_interval: int | None
    has_duplicates: bool


class Tail(NamedTuple):
    """The newest records of a long part. While they keep their steps, the older ones need no second look."""

    from_line: int
    after_step: int
    summary: _Summary


def find_steps(ledger: Ledger) -> None:
    """Resolve each stepless part that changed, or whose evidence elsewhere did. Flush the ledger first."""
    store = ledger.store
    list_parts(store.connection, ledger.changed_parts)
    as_logged = Listing(store.connection, store.out).as_logged("points")
    store.connection.execute(f"create or replace temp view unmapped_points as {as_logged}")
    # Steps found in the first round may settle those of the chain's other jobs.
    if _find_all(ledger, unsettled_only=False) > 1:
        _find_all(ledger, unsettled_only=True)


def _find_all(ledger: Ledger, *, unsettled_only: bool) -> int:
    """Returns how many parts it resolved."""
    connection, sql = ledger.store.connection, scripts("finding_steps")

    @functools.cache
    def history(part_id: int) -> History:
        rows = connection.execute(sql["history.sql"], [part_id, list(HISTORY_KEYS)]).fetchall()
        return [(step, dict(zip(keys, values, strict=True))) for step, keys, values in rows]

    parts = connection.execute(sql["hints.sql"], {"unsettled_only": unsettled_only}).fetchall()
    for part_id, *facts, progress, completed, twins, states, siblings, has_other_news in parts:
        hints = StepHints(*facts)
        hints.progress, hints.completed = progress and Progress(**progress), completed
        if not hints.resume_step:
            [(hints.logs_first_step,)] = connection.execute(
                sql["logs_first_step.sql"], {"parts": twins}
            ).fetchall()
        tail = ledger.stepless_tails.pop(part_id, None)
        if has_other_news or completed or not tail or not _find_for_tail(ledger, part_id, hints, tail):
            hints.histories, hints.siblings = [*map(history, states)], [*map(history, siblings)]
            records = _resolved(ledger, part_id, hints, _FIRST_LINE)
            _store(ledger, part_id, records, _FIRST_LINE, _summary(records) if records else None)
    ledger.store.list_segments()
    return len(parts)


def _find_for_tail(ledger: Ledger, part_id: int, hints: StepHints, tail: Tail) -> bool:
    """Resolve the tail as if a job had resumed there. Return whether it kept the steps that it had."""
    if ledger.changed_parts.get(part_id, NO_STEP) is None:
        return False
    records = _resolved(ledger, part_id, replace(hints, resume_step=tail.after_step), tail.from_line)
    known = [one for one in records if one.earlier_step is not None and one.lot == ledger.parts[part_id].lot]
    if not known or any(one.step != one.earlier_step or one.step_source == RECORD_NUMBER for one in known):
        return False
    recent = _summary(records)
    summary = tail.summary._replace(
        step_source=recent.step_source,
        last_step=recent.last_step,
        has_duplicates=tail.summary.has_duplicates or recent.has_duplicates,
    )
    ledger.stepless_tails[part_id] = tail._replace(summary=summary)
    _store(ledger, part_id, records, tail.from_line, summary)
    return True


def _resolved(ledger: Ledger, part_id: int, hints: StepHints, from_line: int) -> list[_Record]:
    entry = ledger.parts[part_id]
    chosen = {"lot": entry.lot, "provisional_lot": entry.provisional_lot, "from_line": from_line}
    stored = ledger.store.connection.execute(scripts("finding_steps")["clues.sql"], chosen).fetchall()
    resolved = resolve([base64.b64decode(clue) for *_, clue in stored], hints)
    return [_Record._make((*row[:-1], *step)) for row, step in zip(stored, resolved, strict=True)]


def _store(
    ledger: Ledger, part_id: int, records: list[_Record], from_line: int, summary: _Summary | None
) -> None:
    """Replace the part's map from this line on."""
    connection, entry = ledger.store.connection, ledger.parts[part_id]
    if part_id in ledger.changed_parts or any(record.step != record.earlier_step for record in records):
        ledger.mark_changed(part_id, _first_changed_step(records, entry.provisional_lot))
    else:
        ledger.mark_changed(part_id, NO_STEP)
    stretches = _as_stretches(records)
    with transaction(connection):
        connection.execute(
            "delete from step_maps where lot = ? or (lot = ? and from_line >= ?)",
            [entry.provisional_lot, entry.lot, from_line],
        )
        insert(connection, "step_maps", stretches)
        if summary:
            update = scripts("finding_steps")["update_track.sql"]
            connection.execute(update, {"part_id": part_id, **summary._asdict()})
    starts = {stretch.from_line for stretch in stretches}
    for before, first in pairwise(records[-2 * _TAIL_RECORDS : -_TAIL_RECORDS]):
        if summary and first.line in starts and not first.is_validation:
            ledger.stepless_tails[part_id] = Tail(first.line, before.step, summary)


def _first_changed_step(records: list[_Record], provisional_lot: int | None) -> int | None:
    """It starts a record early, since a provisional one that is gone now came no sooner than that."""
    kept = takewhile(lambda one: one.step == one.earlier_step and one.lot != provisional_lot, records)
    if not (count := sum(1 for _ in kept)):
        return None
    return min(
        step for one in records[count - 1 :] for step in (one.step, one.earlier_step) if step is not None
    )


def _as_stretches(records: list[_Record]) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    previous = None
    for record in records:
        key = record.lot, record.number // MAP_BLOCK, record.step_source
        last = stretches[-1] if stretches else None
        if last and previous and key == (last.lot, last.block, last.step_source):
            if last.from_line == last.to_line and record.number != previous.number:
                last.stride = (record.step - previous.step) // (record.number - previous.number)
                last.base = previous.step - last.stride * previous.number
            if last.base + last.stride * record.number == record.step:
                last.to_line, previous = record.line, record
                continue
        stretches.append(_Stretch(*key, record.line, record.line, base=record.step))
        previous = record
    return stretches


def _summary(rows: list[_Record]) -> _Summary:
    training = [row for row in rows if not row.is_validation]
    steps = [row.step for row in training]
    strides = Counter(later - earlier for earlier, later in pairwise(steps) if later > earlier)
    source = (training or rows)[-1].step_source
    return _Summary(
        counter=RECORD_NUMBER if source == RECORD_NUMBER else "",
        step_source=source,
        first_step=min(steps, default=None),
        last_step=max(steps, default=None),
        min_step=min(row.step for row in rows),
        step_interval=min(strides, key=lambda stride: (-strides[stride], stride), default=None),
        has_duplicates=len({(row.step, row.is_validation) for row in rows}) < len(rows),
    )
