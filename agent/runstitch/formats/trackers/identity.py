"""The settings by which the lineage knows a tracker's run."""

from runstitch.formats.events import Params
from runstitch.formats.files.stated import settings_events


def identity_events(**known: str | None) -> list[Params]:
    """`sql/staging/part_settings.sql` reads `run_id`, `run_name` and `slurm_id`."""
    return settings_events({"tracker": {name: value for name, value in known.items() if value}})
