"""The copy of the configuration that a store keeps, for reading it from another folder."""

import contextlib

import msgspec

from runstitch.config.schema import Config

# A list of what to keep, so that a new table with a secret or a command stays out until it is named here.
REMEMBERED_KEYS = frozenset(
    "paths exclude run_pattern group_pattern overlap layout runs metrics roles derived formats columns"
    " smoothing site".split()
)


def remember(config: Config) -> str:
    settings = msgspec.to_builtins(config)
    return msgspec.json.encode({key: settings[key] for key in settings if key in REMEMBERED_KEYS}).decode()


def recall(text: str) -> Config:
    """The store may be a colleague's, so the list applies again. A table of a newer release is left out."""
    kept = {}
    for key, value in msgspec.json.decode(text, type=dict[str, object]).items():
        if key in REMEMBERED_KEYS:
            with contextlib.suppress(msgspec.ValidationError):
                msgspec.convert({key: value}, Config)
                kept[key] = value
    return msgspec.convert(kept, Config)
