"""Settings for Slurm and for alerts."""

import difflib
import re
from typing import Annotated

from msgspec import Meta, Struct

_RESERVED_KINDS = (
    *("non_finite", "stalled", "crash_loop", "job_failed", "resume_mismatch", "superseded"),
    *("entropy_collapse", "grad_spike", "reward_collapse"),
)
BUILT_IN_KINDS = (
    *_RESERVED_KINDS,
    # These came later, so a configuration may have an alert of its own by one of their names.
    *("unfinished", "completed", "no_progress", "bad_node", "slowdown", "reward_dip", "no_learning_signal"),
    *("sampler_mismatch", "truncation", "eval_divergence"),
)


class AlertingSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """The `[alerting]` table."""

    mute: tuple[str, ...] = ()
    grace_minutes: Annotated[float, Meta(ge=0, le=7200)] = 30
    """How long a run that was cut off may be without a next job before it is `unfinished`."""
    completed: bool = False

    def __post_init__(self) -> None:
        for kind in self.mute:
            if kind not in BUILT_IN_KINDS:
                [nearest] = difflib.get_close_matches(kind, BUILT_IN_KINDS, n=1, cutoff=0)
                raise ValueError(
                    f"`mute` has {kind!r}, which is no built-in kind; the nearest is `{nearest}`"
                )

    @property
    def silent_kinds(self) -> list[str]:
        return sorted({*self.mute, *([] if self.completed else ["completed"])})


class SlurmSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """The `[slurm]` table."""

    enabled: bool = True


class CustomAlert(Struct, forbid_unknown_fields=True, frozen=True):
    """An `[[alerts]]` entry. The store checks its query, since that takes the views."""

    name: str
    query: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^\s\0][^\0-\x1f]{0,63}", self.name):
            raise ValueError("`name` must be one line of 1 to 64 characters")
        if self.name in _RESERVED_KINDS:
            raise ValueError(f"`name` {self.name!r} is a built-in kind of alert; choose another")
