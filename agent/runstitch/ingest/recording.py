"""Writes what the tracker made of a file into the ledger."""

import base64
from typing import Any

from runstitch.attempts.filing import Filed
from runstitch.attempts.hyperparameters import is_hyperparameter
from runstitch.attempts.part import Part
from runstitch.ingest.cursor import Cursor
from runstitch.ingest.ledger import FileRow, Ledger


def record_rows(ledger: Ledger, file: FileRow, cursor: Cursor, filed: Filed, is_provisional: bool) -> None:
    lots: dict[int, int] = {}

    def lot_of(ordinal: int) -> int:
        if ordinal not in lots:
            lots[ordinal] = ledger.lot(_part_id(ledger, file, cursor, ordinal), is_provisional)
        return lots[ordinal]

    for row in filed.rows:
        record, lot = row.record, lot_of(row.part)
        ledger.add_point(lot, row)
        if record.clue is not None:
            clue = base64.b64encode(record.clue).decode()
            ledger.append(
                "recent_clues",
                {"lot": lot, "line": record.line, "is_validation": record.is_validation, "clue": clue},
            )
    for ordinal, values in filed.params:
        for key, value in values.items():
            setting = {"key": key, "value": value, "is_hyperparameter": is_hyperparameter(key)}
            ledger.append("recent_params", {"lot": lot_of(ordinal), **setting})
    for table, ordinal, entry in filed.entries:
        ledger.append(f"recent_{table}", {"lot": lot_of(ordinal), **entry})
    for ordinal, problem, track in filed.notes:
        note = {"line": problem.line, "message": problem.message, "repeats_in_track": track}
        ledger.append("recent_problems", {"lot": lot_of(ordinal), **note})


def record_parts(
    ledger: Ledger, file: FileRow, cursor: Cursor, parts: list[Part], mtime: float, unchanged: int
) -> None:
    """Save the parts after the first `unchanged`, and withdraw those that were only provisional."""
    for part in parts[unchanged:]:
        part_id = _part_id(ledger, file, cursor, part.ordinal)
        ledger.save_part(_part_row(part_id, part, file, cursor, mtime), _track_rows(part_id, part))
    while len(cursor.part_ids) > len(parts):
        ledger.withdraw_part(cursor.part_ids.pop())


def _part_id(ledger: Ledger, file: FileRow, cursor: Cursor, ordinal: int) -> int:
    while len(cursor.part_ids) <= ordinal:
        cursor.part_ids.append(ledger.new_part(file, cursor.generation, len(cursor.part_ids)))
    return cursor.part_ids[ordinal]


def _part_row(part_id: int, part: Part, file: FileRow, cursor: Cursor, mtime: float) -> dict[str, Any]:
    as_they_are = (
        *("ordinal", "format", "records", "digest", "says_fresh", "says_resumed", "resume_step"),
        *("resume_folder", "total_steps", "logging_steps", "progress", "started_at", "seed"),
        *("is_new_training", "is_stepless", "declared", "cut_off"),
    )
    return {name: getattr(part, name) for name in as_they_are} | {
        "part_id": part_id,
        "file_id": file.file_id,
        "generation": cursor.generation,
        "seen_at": cursor.seen_at,
        "first_mtime": cursor.first_mtime,
        "mtime": mtime,
        "kind": file.kind,
        "saves": [{"folder": folder, "steps": steps} for folder, steps in part.saves.items()],
        "ending": part.ending and part.ending.kind,
        "evidence": part.ending and part.ending.evidence,
        "ending_cause": part.ending and part.ending.cause,
        "ending_node": part.ending and part.ending.node,
        "ending_rank": part.ending and part.ending.rank,
        "ended_at": part.ending and part.ended_at,
        "hyperparameters": ",".join(map(str, part.hyperparameters)) or None,
    }


def _track_rows(part_id: int, part: Part) -> list[dict[str, Any]]:
    as_they_are = (
        *("counter", "is_stray", "step_source", "records", "last_step", "min_step", "max_step"),
        *("first_time", "last_time", "is_averaged", "has_duplicates"),
    )
    return [
        {name: getattr(track, name) for name in as_they_are}
        | {
            "part_id": part_id,
            "track": index,
            "first_step": track.first_step(part.says_fresh, part.resume_step),
            "step_interval": track.interval,
        }
        for index, track in enumerate(part.tracks)
    ]
