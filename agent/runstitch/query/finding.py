"""Where the store is, when nobody says."""

import os
from pathlib import Path

from runstitch.config.remembered import recall
from runstitch.config.schema import Config
from runstitch.store import head
from runstitch.store.engine import connect

DEFAULT_OUT = Path("runstitch-out")


def out_to_write(given: str | os.PathLike[str] | None) -> Path:
    """A writer never looks in parent folders: a scan in a subfolder must not change the store above it."""
    out = given or os.environ.get("RUNSTITCH_OUT") or DEFAULT_OUT
    return Path(os.path.realpath(os.path.expanduser(out)))


def out_to_read(given: str | os.PathLike[str] | None) -> Path:
    """The folder given, else `RUNSTITCH_OUT`, else the nearest output folder from here upwards."""
    if not given and not os.environ.get("RUNSTITCH_OUT"):
        here = Path.cwd()
        for folder in (here, *here.parents):
            # A daemon on its first read has a folder, and no store yet.
            if os.path.isdir(folder / DEFAULT_OUT):
                return out_to_write(folder / DEFAULT_OUT)
            if os.path.exists(folder / head.FILE_NAME):
                return folder
    return out_to_write(given)


def remembered_config(out: Path) -> Config:
    """That of the last scan into `out`, without its commands and addresses. With no store, the defaults."""
    if not (out / head.FILE_NAME).exists():
        return Config()
    with connect() as connection:
        return recall(head.attach(connection, out).get("config", "{}"))
