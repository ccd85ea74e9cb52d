"""runstitch: Slurm training logs in, one live curve per run out."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runstitch.library import Store

__version__ = "0.2.0"

_Path = str | os.PathLike[str]


def scan(
    paths: _Path | Iterable[_Path] = (),
    out: _Path | None = None,
    *,
    config: _Path | None = None,
    refresh: bool = False,
) -> Path:
    """Read what is new under `paths` into the store and site in `out`, and return that folder.

    `out` is by default `RUNSTITCH_OUT`, else `runstitch-out`. `config` is a TOML file, by default
    `runstitch.toml`. Unlike the command, this sends no alerts and runs no `after_publish` command.
    """
    from runstitch.pipeline import scanning
    from runstitch.query.finding import out_to_write

    return scanning.scan(paths, out_to_write(out), config=config, refresh=refresh)


def open(out: _Path | None = None) -> "Store":
    """Read the store in `out`: by default `RUNSTITCH_OUT`, else the nearest `runstitch-out` from here up."""
    from runstitch.library import Store

    return Store(out)
