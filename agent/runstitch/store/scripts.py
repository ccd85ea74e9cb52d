"""Loads the files in `sql/`."""

import functools
from importlib.resources import files


@functools.cache
def folders() -> list[str]:
    return sorted(entry.name for entry in (files("runstitch") / "sql").iterdir() if entry.is_dir())


@functools.cache
def scripts(folder: str) -> dict[str, str]:
    """The text of each file in `sql/<folder>/`, by its name."""
    entries = sorted((files("runstitch") / "sql" / folder).iterdir(), key=lambda entry: entry.name)
    return {entry.name: entry.read_text("utf-8") for entry in entries if entry.name.endswith(".sql")}
