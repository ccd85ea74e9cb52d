"""What the site's data files hold. The browser reads them, and so does the next process to publish."""

import functools
from typing import Literal

from msgspec import Raw, Struct

from runstitch.formats.events import RECORD_NUMBER
from runstitch.render.layout import Layout, Placed
from runstitch.render.queries import Row
from runstitch.render.smoothing import Smoother


class Pulse(Struct, frozen=True):
    """The daemon's sign of life. Pages call it dead when the next one is well overdue."""

    mode: Literal["scan", "watching", "stopped"]
    at: float
    next_within: float
    host: str


class Caution(Struct, frozen=True):
    """An alert, or a doubt about a curve."""

    kind: str
    message: str
    key: str
    """Stays the same while the message is brought up to date."""
    step: int | None = None
    resolution: str | None = None
    is_folded: bool = False


class Lead(Struct, frozen=True):
    """The metric that stands for a run in the table."""

    metric: str
    title: str
    value: float | None
    sketch: list[int]
    """Its course, as heights from 0 to 20."""


class Entry(Struct, frozen=True, kw_only=True):
    """A run as the overview lists it."""

    run: str
    slug: str
    label: str
    state: str
    color: str | None
    group: str | None
    project: str
    is_training: bool
    hidden: bool
    tags: list[str]
    note: str | None
    folders: list[str]
    step: int | None
    total_steps: int | None
    counts_records: bool
    time_left: str | None
    activity: float
    jobs: int
    retired_jobs: int
    lead: Lead | None
    warnings: list[Caution]
    """Those that are not folded away."""
    folded_warnings: int
    version: str
    """Changes with the run's revision and the site's edition."""


class Listing(Struct, frozen=True):
    """The part of a head that the publisher keeps in memory."""

    entry: Entry
    shape: str
    """Changes only with what the rest of the overview shows, so not with each step."""
    files: list[str]
    values: Raw
    """The roles, and each metric's last, lowest and highest value, for the table's columns."""


class Summary(Struct):
    """What takes a whole series to work out."""

    basis: str = ""
    points: int = 0
    """What the run was like, and how many points it had."""
    trends: dict[str, float | None] = {}
    components: dict[str, str] = {}
    """The readable name of each metric that is part of the reward."""
    sketch: list[int] = []
    histogram: list[Row] = []
    timeline: list[Row] = []
    has_estimated_times: bool = False


class Tables(Struct):
    """What is read again only when its digest changes."""

    events: str | None = None
    """The file that counts the run's warning and error lines."""
    checkpoints: list[Row] = []
    stop_reasons: list[Row] = []
    task_outcomes: list[Row] = []
    task_chart: str | None = None
    """The file of its rows."""
    sample: str | None = None
    """The file that lists the rollouts whose conversations are in `packs`."""
    packs: list[str] = []


class Course(Struct, frozen=True):
    """The steps that a run's newest job counts."""

    counter: str
    interval: int
    first_step: int | None
    last_step: int | None


class Happening(Struct, frozen=True):
    """Something that a job did, and the steps that count as near it."""

    from_step: int
    to_step: int
    text: str


class Head(Listing, frozen=True, kw_only=True, dict=True):
    """`data/RUN.js`: all that changes with a new step."""

    history: str | None
    settled_before: int
    """While the run's history is the same, no point below this step changes."""
    layouts: dict[str, Layout]
    """By `series.Origin`."""
    digests: dict[str, str]
    smoothers: dict[str, Smoother]
    roles: dict[str, str]
    headline: dict[str, str]
    deviation: str | None
    """The metric that gives the band around the reward."""
    summary: Summary
    tables: Tables
    job_names: dict[str, str]
    seams: list[tuple[int, str]]
    notes: list[Row]
    course: Course
    happenings: list[Happening]
    sections: dict[str, str]
    """HTML for the run's page, by element id."""

    @functools.cached_property
    def curves(self) -> dict[str, Placed]:
        return {one.metric: one for one in self.layouts["curves"].series if one.tally.points}

    def counter_of(self, metric: str) -> str:
        """What the steps of a series count."""
        return self.curves[metric].counter or (RECORD_NUMBER if self.entry.counts_records else "step")


class Catalog(Struct):
    """`catalog.js`: the list of runs, and what holds for all of them."""

    version: str
    entries: list[Entry]
    colors: dict[str, str]
    short_labels: dict[str, str]
    """For the runs whose labels are too long for a legend."""
    palette: tuple[str, ...]
    headline: list[tuple[str, str | None]]
    """Role or metric, and the role's title."""
    metrics: dict[str, tuple[str | None, str | None]]
    """Configured name and note."""
    smoother: Smoother | None
    settings: dict[str, float | str | None]
    sections: dict[str, str]


class Changes(Struct):
    """`changes.js`, which pages poll: the catalog's version, and the runs that have moved on since."""

    edition: str
    catalog: str
    runs: dict[str, str]
