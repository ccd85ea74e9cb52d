"""What `runstitch.open` returns."""

import contextlib
import os
from typing import Self

from runstitch.config.schema import Config
from runstitch.query import Reader
from runstitch.query.finding import out_to_read
from runstitch.store.snapshot import open_snapshot


class Store(Reader):
    """An output folder as of its last commit. It writes nothing there, and holds no daemon up."""

    def __init__(self, out: str | os.PathLike[str] | None = None, config: Config | None = None) -> None:
        self.out = out_to_read(out)
        self._opened = contextlib.ExitStack()
        super().__init__(self._opened.enter_context(open_snapshot(self.out)), config)

    def refresh(self) -> Self:
        """Move on to the newest commit. Relations made before this can no longer be read."""
        newest = Store(self.out, self._given_config)
        self.close()
        self.__dict__ = newest.__dict__
        return self

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"runstitch.open({str(self.out)!r})"
