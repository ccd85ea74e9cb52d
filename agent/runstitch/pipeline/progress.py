"""A progress bar for long reads."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence

from runstitch.ingest.intake import Change

_LONG_READ_BYTES = 8 << 20
_LONG_READ_FILES = 200


@contextlib.contextmanager
def progress_bar(changes: Sequence[Change]) -> Iterator[Callable[[int], object]]:
    """Yields a function to call with each number of bytes read."""
    total = sum(change.unread_bytes for change in changes)
    if not sys.stderr.isatty() or (total < _LONG_READ_BYTES and len(changes) < _LONG_READ_FILES):
        yield int
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0
    title = f"Reading {len(changes):,} file{'s' * (len(changes) > 1)}"
    # tqdm draws nothing on a terminal that reports no size.
    with tqdm(desc=title, total=total, unit="B", unit_scale=True, ncols=79, nrows=24) as bar:
        # Compressed files give more bytes than their size.
        yield lambda size: bar.update(min(size, total - bar.n))
        bar.update(total - bar.n)
