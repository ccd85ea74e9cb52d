"""The settings and id of a W&B run whose `.wandb` file is gone, from the `config.yaml` in its folder."""

import os

import msgspec

from runstitch.formats.decoding import file_to_text
from runstitch.formats.events import Event
from runstitch.formats.files.stated import identity_events, settings_events
from runstitch.formats.trackers.paths import WANDB_CONFIG
from runstitch.formats.trackers.wandb import WandbReader
from runstitch.ingest.cursor import Cursor
from runstitch.ingest.event_sink import EventSink
from runstitch.ingest.ledger import FileRow, Ledger
from runstitch.tail.position import ReadAt
from runstitch.tail.stat import Stat

_LARGEST = 1 << 20


class _Entry(msgspec.Struct):
    value: object = None


def read_wandb_settings(ledger: Ledger, file: FileRow, read_at: ReadAt, stat: Stat, now: float) -> None:
    found = WANDB_CONFIG.search(file.path)
    if found is None or os.path.exists(f"{found['folder']}/run-{found['id']}.wandb"):
        file.passed_over = "the run's .wandb file has its settings"
        return
    if stat.size > _LARGEST:
        file.problem = f"Not read: it is larger than {_LARGEST >> 20} MB."
        return
    try:
        entries = msgspec.yaml.decode(file_to_text(read_at(0, _LARGEST)), type=dict[str, _Entry | int] | None)
    except (msgspec.DecodeError, RecursionError):
        file.problem = "Not read: it is not a configuration as W&B writes it."
        return
    settings = {
        key: it.value for key, it in (entries or {}).items() if isinstance(it, _Entry) and key != "_wandb"
    }
    for part_id in list(ledger.parts_by_file[file.file_id]):
        ledger.withdraw_part(part_id)
    events: list[Event] = [*identity_events(run_id=found["id"]), *settings_events(settings)]
    file.passed_over, file.root = None, os.path.dirname(file.path)
    EventSink(ledger, file, Cursor(0, now, stat.mtime), stat.mtime).finish(events, WandbReader.kind)
    file.is_finished = True
