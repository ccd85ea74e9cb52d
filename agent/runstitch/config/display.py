"""Settings for the site."""

from typing import Annotated

from msgspec import Meta, Struct


class SiteSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """The `[site]` table."""

    title: str = "runstitch"
    headline: tuple[str, ...] = ()
    """Metrics or roles to compare first."""
    baseline: str | None = None
    """The run that others are measured against at matched steps."""
    transcripts: Annotated[int, Meta(ge=0, le=50)] = 0
    """How many groups of rollouts the site keeps at each step. None by default: the site may be shared."""
