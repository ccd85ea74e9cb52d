"""One record for each row of a view. `docs/sql.md` says what the fields mean. Times are in UTC."""

from datetime import UTC, datetime

from msgspec import Struct


class Run(Struct, frozen=True, kw_only=True):
    """A row of `runs`."""

    run: str
    label: str
    state: str
    last_step: int | None
    first_step: int | None
    total_steps: int | None
    last_activity: datetime | None
    seconds_per_step: float | None
    eta_seconds: float | None
    jobs: int
    retired_jobs: int
    roots: list[str]
    color: str | None
    seed_group: str | None
    step_source: str | None
    doubt: str | None
    gpu_hours: float | None
    steps_redone: int
    hours_lost: float | None
    kind: str = "training"
    project: str | None = None
    hidden: bool = False
    tags: list[str] = []
    note: str | None = None

    @property
    def is_listed(self) -> bool:
        """Whether it is shown to someone who names no run."""
        return self.kind == "training" and not self.hidden

    @property
    def is_live(self) -> bool:
        """Whether a job is at work on it, or will be."""
        return self.state in ("running", "stalled", "queued")

    @property
    def active_at(self) -> datetime:
        """`last_activity` for sorting: a run with none is the oldest."""
        return self.last_activity or datetime.fromtimestamp(0, UTC)


class Job(Struct, frozen=True, kw_only=True):
    """A row of `jobs`."""

    job: str
    run: str
    root: str | None
    slurm_id: str | None
    attempt: int | None
    file: str
    parent: str | None
    first_step: int | None
    last_step: int | None
    retired: bool
    ending: str | None
    evidence: str | None
    position: int
    parent_reason: str | None
    resumed_at: int | None
    total_steps: int | None
    started_at: datetime | None
    last_activity: datetime | None
    step_source: str | None
    doubt: str | None
    files: list[str]
    slurm_state: str | None
    gpu_hours: float | None
    cause: str | None = None
    node: str | None = None


class Alert(Struct, frozen=True, kw_only=True):
    """A row of `alerts`."""

    run: str
    kind: str
    step: int | None
    message: str
    key: str
    happened_at: datetime | None
    job: str | None = None
    last_step: int | None = None
    resolution: str | None = None
    is_folded: bool = False

    @property
    def gist(self) -> str:
        """The message without what else happened at that step."""
        return self.message.partition(" At the same time")[0]

    @property
    def is_open(self) -> bool:
        """Whether it is bad news that still holds."""
        return not self.is_folded and self.kind != "completed"
