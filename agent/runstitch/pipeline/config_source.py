"""Where the configuration comes from, and what it says now."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from runstitch.config.loading import DEFAULT_CONFIG_FILE, load_config
from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.pipeline.paths import watched_paths

_SAVING_SECONDS = 0.3


class ConfigSource:
    def __init__(self, file: Path | None, given_paths: Sequence[str]) -> None:
        """`file` and `given_paths` are as on the command line."""
        self.file = (file or DEFAULT_CONFIG_FILE).absolute()
        self._given_paths = given_paths
        self._is_named = self._is_expected = file is not None
        self._text = self._read()
        self._matches: dict[str, list[str]] = {}

    def has_changed(self) -> bool:
        """By content, since NFS caches `stat`."""
        return self._read() != self._text

    def load(self) -> tuple[list[str], Config]:
        """The paths to read, and the configuration."""
        # An editor empties the file before it fills it.
        while (text := self._read()) != self._text:
            self._text = text
            time.sleep(_SAVING_SECONDS)
        self._is_expected |= os.path.lexists(self.file)
        config = load_config(self.file) if self._is_expected else Config()
        self._check_owner(config)
        return watched_paths(self._given_paths, config, self._matches), config

    def _read(self) -> bytes | None:
        try:
            return self.file.read_bytes()
        except OSError:
            return None

    def _check_owner(self, config: Config) -> None:
        """Scanning from inside a colleague's folder must not run their commands as you."""
        acts = config.notify.command or config.notify.urls or config.after_publish.command
        if acts and not self._is_named and self.file.stat().st_uid not in (0, os.getuid()):
            raise UserError(
                f"{self.file} belongs to another user, and runs commands or sends alerts;"
                " name it with --config if you trust it."
            )
