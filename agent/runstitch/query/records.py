"""One record for each row of a view. `docs/sql.md` says what the fields mean. Times are in UTC."""

from datetime import datetime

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
