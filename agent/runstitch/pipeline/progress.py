"""A progress bar for long reads."""

import sys
from collections.abc import Sequence

from runstitch.ingest.intake import Change, Intake

_LONG_READ_BYTES = 8 << 20
_LONG_READ_FILES = 200


def read_with_progress(intake: Intake, changes: Sequence[Change], refresh: bool = False) -> None:
    total = sum(change.unread_bytes for change in changes)
    if not sys.stderr.isatty() or (total < _LONG_READ_BYTES and len(changes) < _LONG_READ_FILES):
        intake.read(changes, refresh)
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0
    title = f"Reading {len(changes):,} file{'s' * (len(changes) > 1)}"
    # tqdm draws nothing on a terminal that reports no size.
    with tqdm(desc=title, total=total, unit="B", unit_scale=True, ncols=79, nrows=24) as bar:
        # Compressed files give more bytes than their size.
        intake.read(changes, refresh, lambda size: bar.update(min(size, total - bar.n)))
        bar.update(total - bar.n)
