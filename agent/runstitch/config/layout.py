"""The `[layout]` table."""

import re

from msgspec import Struct
from msgspec.structs import asdict


class LayoutSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """Patterns that are added to the lists of the same names in `layout/patterns.toml`."""

    launch: tuple[str, ...] = ()
    plumbing: tuple[str, ...] = ()
    process: tuple[str, ...] = ()
    split: tuple[str, ...] = ()
    everyday: tuple[str, ...] = ()
    resume: tuple[str, ...] = ()
    sequel: tuple[str, ...] = ()
    training: tuple[str, ...] = ()
    other: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for key, patterns in asdict(self).items():
            for pattern in patterns:
                try:
                    re.compile(f"(?:{pattern})")
                except re.error as error:
                    raise ValueError(
                        f"`{key}` has {pattern!r}, which is no regular expression: {error}"
                    ) from error
