"""What a reader can report about a file, in the order that the file says it.

Readers say what they see. Which attempt it belongs to is decided in `runstitch.attempts`.
"""

from collections.abc import Sequence

from msgspec import Struct

from runstitch.config.reading import LATEST_STEP as LATEST_STEP
from runstitch.config.reading import RECORD_NUMBER as RECORD_NUMBER
from runstitch.config.signatures import Cause, Rank
from runstitch.config.signatures import EndingKind as EndingKind

OPTIMIZER = ""
"""The counter that checkpoints and resumes refer to. Any other counter is named for its axis."""
RECORD = "record"
"""The counter of rows that can only be numbered."""
ACROSS_EPOCHS = "counted across epochs"
"""The source of a step that was added up from a count that starts again with each epoch."""


class Record(Struct, tag=True, gc=False):
    """The numbers logged together at one step. `keys` has no duplicates."""

    line: int
    step: int
    keys: tuple[str, ...]
    values: Sequence[float]
    format: str
    is_validation: bool = False
    is_sample: bool = False
    """One of several rows that a step is expected to have, such as a generation. They are averaged."""
    counter: str = OPTIMIZER
    time: float | None = None
    """Seconds since the epoch, only where the record itself is dated."""
    step_source: str = "logged"
    clue: bytes | None = None
    """Set when the log gives no step. `step` is then a stand-in until `trainer_steps.resolve` is run."""
    estimated_time: float | None = None
    """A guess where `time` is not known: from neighbouring lines, step times or arrival."""
    time_units: dict[str, str] | None = None
    """Those that were printed with the values, such as `ms`."""
    precedes_ending: bool = False
    """It was held back past a sign of the end, and so does not show that training went on."""


class Resumed(Struct, tag=True):
    """Training goes on from a checkpoint. Step and path may come in separate events."""

    step: int | None = None
    path: str | None = None


class Fresh(Struct, tag=True):
    """The log says that training starts from scratch."""


class Restarted(Struct, tag=True):
    """What follows is certainly from another process or training than the records before it."""

    is_new_training: bool = False


class Saved(Struct, tag=True):
    """A checkpoint was written. With no step, `path` is the folder where checkpoints will go."""

    step: int | None = None
    path: str | None = None


class Plan(Struct, tag=True):
    """How long the training means to run, and how often it logs."""

    total_steps: int | None = None
    logging_steps: int | None = None


class Progress(Struct, tag=True):
    """Where the training bar stands. `start` is the step that it opened at, or jumped to on a resume."""

    start: int
    step: int
    total: int


class Params(Struct, tag=True):
    """Settings from a configuration dump, under dotted keys, with secrets masked."""

    values: dict[str, str]


class Ended(Struct, tag=True):
    """A sign of the end. Each is reported; the first cause is picked later. Secrets are masked."""

    kind: EndingKind
    evidence: str
    cause: Cause | None = None
    node: str | None = None
    rank: Rank = "error"


class Warned(Struct, tag=True):
    """A warning or error line. It is not masked yet, since only one line of each kind is kept."""

    text: str
    start: int = 0
    """Where the message begins."""
    bar_step: int | None = None
    """Where the training bar stands."""


class Clock(Struct, tag=True):
    """A full date and time in the log, as seconds since the epoch. Times with no zone are local."""

    time: float


class Declared(Struct, tag=True):
    """In a file that holds many jobs: the job that the next events belong to. A job may come up again."""

    job: str
    root: str
    name: str
    """The job's name, as the log's file name would have given it."""
    slurm_id: str | None = None
    mtime: float | None = None
    run: str | None = None
    """Set where the file settles the run, as an export does."""


class Problem(Struct, tag=True):
    """Something that looked like data and could not be read."""

    line: int | None
    message: str


Event = (
    Record
    | Resumed
    | Fresh
    | Restarted
    | Saved
    | Plan
    | Progress
    | Params
    | Ended
    | Warned
    | Clock
    | Declared
    | Problem
)
