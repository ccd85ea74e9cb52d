"""The stretch of one file that one attempt wrote, and what it says about the attempt."""

import zlib

from msgspec import Struct, field

from runstitch.attempts.checkpoints import split_checkpoint
from runstitch.attempts.endings import CutOff, cut_off, first_cause
from runstitch.attempts.hyperparameters import is_hyperparameter, is_seed
from runstitch.attempts.track import Track
from runstitch.attempts.warning_counts import WarningCounts
from runstitch.formats.console.times import find_time
from runstitch.formats.events import (
    OPTIMIZER,
    Clock,
    Declared,
    Ended,
    Fresh,
    Params,
    Plan,
    Progress,
    Resumed,
    Saved,
)

Fact = Resumed | Fresh | Saved | Plan | Progress | Params | Ended | Clock

_REMEMBERED_FOLDERS = 16
_REMEMBERED_SAVES = 1000


class Part(Struct):
    ordinal: int
    declared: Declared | None = None
    format: str | None = None
    says_fresh: bool = False
    says_resumed: bool = False
    resume_step: int | None = None
    resume_folder: str | None = None
    saves: dict[str, list[int]] = {}
    """Checkpoint steps by folder; the folder is empty where the log names none."""
    total_steps: int | None = None
    logging_steps: int | None = None
    progress: Progress | None = None
    started_at: float | None = None
    ending: Ended | None = None
    steps_since_ending: int = 0
    hyperparameters: list[int] = []
    """A hash of the defining settings in each configuration dump."""
    seed: str | None = None
    is_new_training: bool = False
    """It follows another part of the file, and trains something else."""
    is_stepless: bool = False
    training_keys: frozenset[int] = frozenset()
    tracks: list[Track] = []
    records: int = 0
    digest: int = 0
    """Of every record so far: recognises the same history in a rewritten file or a later checkpoint."""
    cut_off: CutOff | None = None
    ended_at: float | None = None
    """The time on the latest sign of the end that had one."""
    warnings: WarningCounts = field(default_factory=WarningCounts)

    @property
    def has_trained(self) -> bool:
        return bool(self.training_keys)

    def track(self, counter: str) -> Track | None:
        """The newest track on `counter`."""
        for track in reversed(self.tracks):
            if track.counter == counter and not track.is_stray:
                return track
        return None

    def step_under_way(self, bar_step: int | None) -> int | None:
        """The next step that will be logged, or else the one that the training bar waits for."""
        track = None if self.is_stepless else self.track(OPTIMIZER)
        if track and track.last_step is not None:
            return track.last_step + (track.interval or 1)
        return None if bar_step is None else bar_step + 1

    def learn(self, fact: Fact) -> None:
        match fact:
            case Resumed(step=0) if self.declared:
                self._learn_resume(fact)  # An export's job may keep just its parent's step 0.
            case Fresh() | Resumed(step=0):
                self.says_fresh, self.says_resumed = True, False
                self.resume_step = self.resume_folder = None
            case Resumed():
                self._learn_resume(fact)
            case Saved():
                self._learn_save(fact)
            case Plan():
                self.total_steps = fact.total_steps or self.total_steps
                self.logging_steps = fact.logging_steps or self.logging_steps
            case Progress():
                self.progress = fact
            case Params():
                self._learn_params(fact)
            case Ended():
                self.ended_at = find_time(fact.evidence) or (self.ended_at if self.ending else None)
                self.ending = first_cause(self.ending, fact, self._fell_short())
                self.cut_off, self.steps_since_ending = self.cut_off or cut_off(fact), 0
            case Clock():
                self.started_at = self.started_at or fact.time

    def _learn_resume(self, resumed: Resumed) -> None:
        self.says_fresh, self.says_resumed = False, True
        if resumed.path:
            self.resume_folder, step_in_path = split_checkpoint(resumed.path)
            self.resume_step = self.resume_step if step_in_path is None else step_in_path
        if resumed.step is not None:
            self.resume_step = resumed.step

    def _learn_save(self, saved: Saved) -> None:
        folder, step = split_checkpoint(saved.path) if saved.path else ("", None)
        step = step if saved.step is None else saved.step
        if folder not in self.saves and len(self.saves) >= _REMEMBERED_FOLDERS:
            del self.saves[next(iter(self.saves))]
        steps = self.saves.setdefault(folder, [])
        if step is not None and step not in steps[-4:]:
            steps.append(step)
            del steps[:-_REMEMBERED_SAVES]

    def _learn_params(self, params: Params) -> None:
        defining = {key: value for key, value in params.values.items() if is_hyperparameter(key)}
        if defining:
            digest = zlib.crc32(repr(sorted(defining.items())).encode())
            self.hyperparameters = sorted({digest, *self.hyperparameters})[:_REMEMBERED_FOLDERS]
        seeds = [value for key, value in sorted(defining.items()) if is_seed(key)]
        self.seed = self.seed or ",".join(seeds) or None

    def _fell_short(self) -> bool:
        track = self.track(OPTIMIZER)
        if self.is_stepless:
            return self.progress is not None and self.progress.step < self.progress.total
        if track is None or track.last_step is None:
            return not self.has_trained
        return self.total_steps is not None and track.last_step + (track.interval or 1) < self.total_steps
