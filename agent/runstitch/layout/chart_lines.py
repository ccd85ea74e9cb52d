"""`add_scalars("loss", {"train": ...})` writes each line to a folder such as `loss_train` or `loss/train`."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from runstitch.layout.places import opened_at

_CLOCK_SLACK = 5


class Writers:
    """Event files by folder. A writer's own file may well be empty."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_folder: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for path in paths:
            self._by_folder[posixpath.dirname(path)].append((opened_at(path) or 0, path))

    def above(self, path: str) -> list[str]:
        """In each higher folder, the file that was opened last before this one."""
        limit = (opened_at(path) or 0) + _CLOCK_SLACK
        folders = (self._by_folder.get(str(folder), ()) for folder in PurePosixPath(path).parent.parents)
        earlier = ([file for file in files if file[0] <= limit] for files in folders)
        return [max(files)[1] for files in earlier if files]

    def line_of(self, path: str, tag: str) -> tuple[str, str] | None:
        """The writer's own file and the line's name, if the folder is named after the file's one `tag`."""
        for writer in self.above(path):
            below = posixpath.relpath(posixpath.dirname(path), posixpath.dirname(writer))
            if below.replace("/", "_").startswith(f"{tag.replace('/', '_')}_"):
                return writer, below[len(tag) + 1 :]
        return None
