"""Which paths to read."""

import glob
import os
from collections.abc import Sequence

from runstitch.config.schema import Config
from runstitch.errors import UserError


def watched_paths(
    given: Sequence[str], config: Config, known: dict[str, list[str]] | None = None
) -> list[str]:
    """The paths on the command line, else those of the configuration, made absolute.

    `known` carries matches from one call to the next: a path that was once there may be away for a while.
    """
    if not given and not config.paths:
        raise UserError("No path to read; name a folder of logs, or set `paths` in runstitch.toml.")
    known = {} if known is None else known
    paths: list[str] = []
    for path in map(os.path.expanduser, given or config.paths):
        if path not in known or glob.has_magic(path):
            matches = [path] if os.path.exists(path) else sorted(glob.glob(path))
            if matches:
                known[path] = list(map(os.path.abspath, matches))
            elif path not in known:
                where = "" if given else " in `paths`"
                raise UserError(f"{path} does not exist or cannot be reached; correct the path{where}.")
        paths += known[path]
    return paths
