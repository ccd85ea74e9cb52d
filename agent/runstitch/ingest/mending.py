"""When a segment turns out damaged, or whole again, its logs are read again and its runs rebuilt."""

from pathlib import PurePosixPath

from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.store.scripts import scripts


def mend(ledger: Ledger) -> None:
    """A log that is gone stays marked, in case it comes back."""
    store = ledger.store
    if not store.unmended:
        return
    ledger.flush()
    files = {file.file_id: file for file in ledger.files.values()}
    held = store.connection.execute(scripts("upkeep")["held_parts.sql"], [list(store.unmended)]).fetchall()
    for part_id, is_damaged in held:
        ledger.mark_changed(part_id)
        if is_damaged:
            file = _on_disk(ledger, files[ledger.parts[part_id].file_id])
            file.read_with = 0
            ledger.save_file(file)
    store.unmended.clear()
    ledger.has_changes = True


def marked_paths(ledger: Ledger) -> list[str]:
    return [path for path, file in ledger.files.items() if file.read_with == 0 and file.real_path]


def _on_disk(ledger: Ledger, file: FileRow) -> FileRow:
    """The file itself, or the archive that it is a member of."""
    holders = () if file.real_path else map(str, PurePosixPath(file.path).parents)
    return next((ledger.files[path] for path in holders if path in ledger.files), file)
