"""Settings that a file holds as data, written as a console's dump would give them."""

import itertools
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

from runstitch.formats.events import Params
from runstitch.formats.files.json_rows import storable
from runstitch.formats.masking import mask_secrets, mask_setting

_MOST_SETTINGS = 5000
_DEEPEST = 12
_LONGEST = 500


def settings_events(settings: Mapping[str, Any]) -> list[Params]:
    values = {
        mask_secrets(key[:_LONGEST]): mask_setting(key, text[: 4 * _LONGEST])[:_LONGEST]
        for key, text in itertools.islice(_leaves(settings, "", 1), _MOST_SETTINGS)
    }
    return [Params(values)] if values else []


def identity_events(**known: str | None) -> list[Params]:
    """A tracker's run. `sql/staging/part_settings.sql` reads `run_id`, `run_name` and `slurm_id`."""
    return settings_events({"tracker": {name: value for name, value in known.items() if value}})


def _leaves(settings: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, dict) and value and depth < _DEEPEST:
            yield from _leaves(value, f"{prefix}{key}.", depth + 1)
        else:
            yield storable(f"{prefix}{key}"), storable(_as_text(value))


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        # YAML's aliases can make a small file stand for a huge value.
        return ", ".join(each if isinstance(each, str) else reprlib.repr(each) for each in value[:_LONGEST])
    return reprlib.repr(value) if isinstance(value, dict) else str(value)
