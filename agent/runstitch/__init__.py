"""runstitch: Slurm training logs in, one live curve per run out."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runstitch.library import Store

__version__ = "0.1.0"


def open(out: str | os.PathLike[str] | None = None) -> "Store":
    """Read the store in `out`: by default `RUNSTITCH_OUT`, else the nearest `runstitch-out` from here up."""
    from runstitch.library import Store

    return Store(out)
