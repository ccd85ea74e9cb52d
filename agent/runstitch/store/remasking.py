"""Masks the secrets in text that was stored under earlier rules."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from runstitch.formats.masking import RULES_VERSION, mask_secrets, mask_setting
from runstitch.store import segments
from runstitch.store.engine import Connection, quote
from runstitch.store.tables import insert

META = {"masking": str(RULES_VERSION)}

_SEALED_TEXT = {
    "params": "value",
    "problems": "message",
    "log_events": "example",
    "saves": "path",
    "rollouts": "task",
}
_OTHER_TEXT = (
    *(("parts", "evidence"), ("parts", "resume_folder"), ("files", "problem")),
    *(("sent_alerts", "text"), ("raised_alerts", "message")),
)
GROWING_TABLES = tuple(_SEALED_TEXT)


def is_due(meta: Mapping[str, str]) -> bool:
    return bool(meta) and not META.items() <= meta.items()


def mask(connection: Connection, out: Path) -> Iterator[tuple[str, str, str]]:
    """Mask the head's rows. Yield each segment that holds a secret: its table, file, and masked rows."""
    connection.execute("create or replace temp table masks (name varchar, plain varchar, masked varchar)")
    for table, column in (*_OTHER_TEXT, *((f"recent_{name}", text) for name, text in _SEALED_TEXT.items())):
        if masked := _masked(connection, f"from {table}", column):
            connection.execute(f"update {table} as stored set {column} = {masked}")
    if masked := _masked(connection, "from parts", "cut_off.evidence"):
        connection.execute(
            f"update parts as stored set cut_off = struct_update(cut_off, evidence := {masked})"
            " where cut_off is not null"
        )
    whole = "select table_name, file from segments where dropped_at is null and fault is null"
    for table, file in connection.execute(whole).fetchall():
        rows, text = segments.scan(out, [file]), _SEALED_TEXT.get(table)
        if text and (masked := _masked(connection, rows, text)):
            yield table, file, f"select * replace ({masked} as {text}) from ({rows}) as stored"


def mask_in_memory(connection: Connection, out: Path) -> None:
    """For a reader, which may write no segment."""
    for table, file, rows in mask(connection, out):
        connection.execute(f"insert into recent_{table} by name {rows}")
        segments.drop(connection, [file], 0)


def _masked(connection: Connection, rows: str, column: str) -> str | None:
    """SQL for the column of `stored` with its secrets masked, or None if these rows hold none."""
    name = "stored.key" if column == _SEALED_TEXT["params"] else quote("")
    texts = f"select distinct {name}, {column} from ({rows}) as stored where {column} is not null"
    masks = [
        {"name": key, "plain": text, "masked": masked}
        for key, text in connection.execute(texts).fetchall()
        if (masked := mask_setting(key, text) if key else mask_secrets(text)) != text
    ]
    connection.execute("delete from masks")
    insert(connection, "masks", masks)
    found = f"select masked from masks where masks.name = {name} and plain = stored.{column}"
    return f"coalesce(({found}), stored.{column})" if masks else None
