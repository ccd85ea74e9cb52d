"""Every key of `runstitch.toml`."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from runstitch.config.alerting import AlertingSettings, CustomAlert, SlurmSettings
from runstitch.config.display import SiteSettings
from runstitch.config.harvesting import HarvestSettings
from runstitch.config.layout import LayoutSettings
from runstitch.config.operations import AfterPublishSettings, NotifySettings
from runstitch.config.reading import CustomFormat
from runstitch.config.signatures import Signature

DEFAULT_EXCLUDE = ("*__dryrun*",)


def check_regex(key: str, pattern: str | None) -> None:
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise ValueError(f"`{key}` is not a regular expression ({error})") from error


class RunSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """A `[runs.NAME]` table. The name may be a glob."""

    label: str | None = None
    color: str | None = None
    group: str | None = None
    roots: tuple[str, ...] = ()
    jobs: tuple[str | int, ...] = ()
    stages: bool = False
    """Show jobs that start afresh end to end, as the stages of a curriculum."""
    hidden: bool | None = None
    tags: tuple[str, ...] = ()
    note: str | None = None
    notes: dict[str, str] = {}
    """By step."""

    def __post_init__(self) -> None:
        for step in self.notes:
            if not re.fullmatch(r"[0-9]{1,18}", step):
                raise ValueError(f'`notes` has {step!r} where a step belongs; write notes.1200 = "text"')


class MetricSettings(Struct, forbid_unknown_fields=True, frozen=True):
    """A `[metrics."KEY"]` table."""

    name: str | None = None
    note: str | None = None
    role: str | None = None


class Smoothing(Struct, forbid_unknown_fields=True, frozen=True):
    """The `[smoothing]` table."""

    ema: Annotated[float, Meta(ge=0, lt=1)] = 0.6
    window: Annotated[int, Meta(ge=1)] = 10
    gap: Annotated[float, Meta(ge=1)] = 5
    """A jump of more than this many logging intervals breaks the line."""


class Config(Struct, forbid_unknown_fields=True, frozen=True):
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    run_pattern: str | None = None
    group_pattern: str | None = None
    layout: LayoutSettings = field(default_factory=LayoutSettings)
    overlap: Literal["ancestry", "latest-wins"] = "ancestry"
    runs: dict[str, RunSettings] = {}
    metrics: dict[str, MetricSettings] = {}
    derived: dict[str, str] = {}
    roles: dict[str, tuple[str, ...]] = {}
    formats: tuple[CustomFormat, ...] = ()
    columns: dict[str, str] = {}
    smoothing: Smoothing = field(default_factory=Smoothing)
    site: SiteSettings = field(default_factory=SiteSettings)
    harvests: tuple[HarvestSettings, ...] = ()
    alerts: tuple[CustomAlert, ...] = ()
    alerting: AlertingSettings = field(default_factory=AlertingSettings)
    signatures: tuple[Signature, ...] = ()
    slurm: SlurmSettings = field(default_factory=SlurmSettings)
    notify: NotifySettings = field(default_factory=NotifySettings)
    after_publish: AfterPublishSettings = field(default_factory=AfterPublishSettings)

    def __post_init__(self) -> None:
        check_regex("run_pattern", self.run_pattern)
        check_regex("group_pattern", self.group_pattern)
