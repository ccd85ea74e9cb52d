"""Splits one file's events into the parts that different attempts wrote.

A restart shows as steps that go back, or as a start-up message after training. Either alone can mislead: a
stray step 0, a checkpoint loaded for evaluation. So events are held until the next records settle it.
"""

import zlib
from collections.abc import Container, Iterable, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from runstitch.attempts.checkpoints import split_checkpoint
from runstitch.attempts.endings import MAY_REQUEUE, ends_next_attempt
from runstitch.attempts.filing import (
    Filed,
    History,
    KeySet,
    Note,
    Packed,
    file_record,
    file_steady,
    key_set,
    pack,
)
from runstitch.attempts.part import Fact, Part
from runstitch.attempts.timing import Timing
from runstitch.attempts.track import Track
from runstitch.formats.events import (
    OPTIMIZER,
    Declared,
    Ended,
    Event,
    Fresh,
    Params,
    Problem,
    Progress,
    Record,
    Restarted,
    Resumed,
    Saved,
    Warned,
)

MAX_HELD_EVENTS = 2000
MAX_METRICS = 10_000
MAX_PROBLEMS = 200
MAX_PARTS = 10_000
_MAX_STEP = 2**53
_ECHO_WINDOW = 128
_ECHO_SECONDS = 10

Verdict = Literal["continues", "unsure", "restarts"]


class TooMuch(Exception):
    """The file passed a limit that no training log comes near."""


class Tracker(Struct):
    """Is its own stored state."""

    parts: list[Part] = []
    current: int = 0
    held: list[Event] = []
    echoes: list[int] = []
    """Hashes of the latest console records: several ranks print the same line."""
    echo_time: float = 0
    echoed: list[Record] = []
    """The latest run of echoes. If other values go on from it, it was the start of a seeded restart."""
    problems: int = 0
    metrics: set[int] = set()
    timing: Timing = msgspec.field(default_factory=Timing)

    def accept(
        self,
        events: Sequence[Event],
        filed: Filed,
        is_console: bool,
        known: Container[History] = (),
        modified_at: float | None = None,
        share: float = 1,
    ) -> None:
        self.timing.date(events, modified_at, share)
        _Pass(self, filed, is_console, known).accept(events)

    def close(self, filed: Filed, is_console: bool, known: Container[History] = ()) -> None:
        """Settle what is held, as if the file ended here."""
        _Pass(self, filed, is_console, known).close()


class _Pass:
    """A tracker, together with where its output goes."""

    def __init__(self, tracker: Tracker, filed: Filed, is_console: bool, known: Container[History]) -> None:
        self.tracker, self.filed, self.is_console, self.known = tracker, filed, is_console, known
        self._counted: KeySet | None = None
        self._steady: list[Record] = []
        """A record that was filed, and those that have carried on from it since."""
        if not tracker.parts:
            tracker.parts.append(Part(ordinal=0))

    @property
    def part(self) -> Part:
        return self.tracker.parts[self.tracker.current]

    def accept(self, events: Iterable[Event]) -> None:
        for event in events:
            if steady := self._steady:
                if type(event) is Record and _carries_on(steady[-1], event):
                    steady.append(event)
                    continue
                self._file_steady()
            match event:
                case Record():
                    self._on_record(event)
                case Problem():
                    self._on_problem(event)
                case Warned():
                    self.part.warnings.add(event, self.part.step_under_way(event.bar_step))
                case Declared():
                    self._on_declared(event)
                case Restarted():
                    if self.part.records or self.part.ending:
                        self._start_part()
                        self.part.is_new_training = event.is_new_training
                case _:
                    self._on_fact(event)
            if len(self.tracker.held) > MAX_HELD_EVENTS:
                self._release()
        self._file_steady()
        self._file_warnings(is_over=False)

    def _file_steady(self) -> None:
        """File the usual records at once: the keys of the last one, at later steps, with nothing in doubt."""
        records, self._steady = self._steady[1:], []
        file_steady(self.part, records, self.filed, self.known)
        if self.is_console:
            for record in records[-_ECHO_WINDOW:]:
                if record.clue is None:
                    self._remember(_echo_of(pack(record)), record)

    def close(self) -> None:
        if self.part.ending:
            self._file_last_step()
        if self._announced_restart() and self.part.ending:
            self._start_part()
        # A start-up that has not trained yet says nothing about the part before it.
        if self._announced_restart() or self.part.total_steps:
            self.tracker.held = [event for event in self.tracker.held if isinstance(event, Record)]
        self._release()
        self._file_warnings(is_over=True)

    def _file_warnings(self, is_over: bool) -> None:
        part = self.part
        rows = part.warnings.take_rows(part.step_under_way(None), is_over)
        self.filed.entries += [("log_events", part.ordinal, row) for row in rows]

    def _on_problem(self, problem: Problem) -> None:
        self.tracker.problems += 1
        if self.tracker.problems == MAX_PROBLEMS:
            problem = Problem(problem.line, f"This file has {MAX_PROBLEMS} problems; no more are listed.")
        if self.tracker.problems <= MAX_PROBLEMS:
            self.filed.notes.append(Note(self.part.ordinal, problem))

    def _on_declared(self, declared: Declared) -> None:
        if self.part.declared and self.part.declared.job == declared.job:
            return
        for part in self.tracker.parts:
            if part.declared is None or part.declared.job == declared.job:
                part.declared, self.tracker.current = part.declared or declared, part.ordinal
                return
        self._add_part().declared = declared

    def _on_fact(self, fact: Fact) -> None:
        part, held = self.part, self.tracker.held
        if isinstance(fact, Resumed | Fresh) and self._has_died():
            self._file_last_step()
            self._start_part()
            self._learn(fact)
        elif isinstance(fact, Ended):
            if (fact.kind != "completed" and self._announced_restart()) or ends_next_attempt(
                part.ending, fact
            ):
                self._start_part()
            self._learn(fact)
        elif not part.has_trained or part.declared or (_is_ongoing(fact) and not self._suspects_restart()):
            self._learn(fact)
        elif held and isinstance(fact, Progress) and isinstance(held[-1], Progress):
            held[-1] = fact
        else:
            held.append(fact)

    def _on_record(self, record: Record) -> None:
        if not record.keys:
            return
        echoed, self.tracker.echoed = self.tracker.echoed, []
        track = self.part.track(record.counter)
        goes_on = bool(echoed) and echoed[-1].step <= record.step
        if self._is_echo(packed := pack(record)):
            self.tracker.echoed = [*echoed[-_ECHO_WINDOW:], record] if goes_on else [record]
            return
        if goes_on and track and echoed[0].step < record.step < (track.last_step or 0):
            self.tracker.held += echoed
        if abs(record.step) > _MAX_STEP:
            self._on_problem(Problem(record.line, f"Step {record.step} is too large to be a step."))
            return
        self._count_metrics(packed.keys)
        verdict = "continues" if self.part.declared else self._judge(record, packed.keys.shape)
        if verdict == "unsure":
            self.tracker.held.append(record)
            return
        if verdict == "restarts" and record.counter != OPTIMIZER and self._optimizer_goes_on():
            # Only the optimizer's counter speaks for the process.
            self.part.tracks.append(Track(record.counter, step_source=record.step_source))
        elif verdict == "restarts":
            if not self._outlives_requeue(record):
                self._file_last_step()
            self._start_part()
            self._note_new_training(record)
        self._release(then=packed)
        track = self.part.track(record.counter)
        if not (record.is_validation or self.part.ending) and track and track.max_step == record.step:
            self._steady = [record]

    def _judge(self, record: Record, shape: int) -> Verdict:
        part, track = self.part, self.part.track(record.counter)
        if record.is_validation:
            # Held until training shows which keys it shares, and which attempt it belongs to.
            is_behind = track is not None and record.step < (track.last_step or 0)
            return "unsure" if is_behind or not part.has_trained or self._suspects_restart() else "continues"
        if track is None or track.last_step is None or record.clue is not None:
            return "continues"
        latest = track.latest_by_shape.get(shape)
        if latest is not None and record.step > latest and not (self.tracker.held or part.ending):
            return "continues"
        announced = self._announced_restart()
        if announced and _fits_restart(announced, record.step, latest, track):
            return "restarts"
        if part.ending and self._outlives_requeue(record):
            return "restarts" if any(s < record.step for s in self._held_steps(OPTIMIZER)) else "unsure"
        if latest is None:
            is_far_behind = record.step * 10 < track.last_step - 10 * (track.interval or 1)
            if not (self.is_console and is_far_behind):
                return "unsure" if self._held_steps(record.counter) else "continues"
        elif record.step < latest and self._has_died():
            return "restarts"
        elif record.step <= latest and part.ending and not track.is_averaged:
            return "restarts" if record.step < latest or self._has_died() else "continues"
        elif record.step >= latest - (2 * (track.interval or 1) if track.is_averaged else 0):
            # A step 0 is a stray, unless the step that is done again is the very next one.
            behind = [s for s in self._held_steps(record.counter, shape) if s or latest == track.interval]
            redoes_last = record.step == latest and bool(behind)
            return "restarts" if redoes_last else "continues"
        return (
            "restarts" if any(s < record.step for s in self._held_steps(record.counter, shape)) else "unsure"
        )

    def _outlives_requeue(self, record: Record) -> bool:
        """One new step can slip in between Slurm's banner and the kill. Two are the next attempt's."""
        ending, track = self.part.ending, self.part.track(OPTIMIZER)
        if ending is None or ending.kind not in MAY_REQUEUE or record.counter != OPTIMIZER:
            return False
        return track is not None and track.last_step is not None and record.step > track.last_step

    def _file_last_step(self) -> None:
        """Give a step that slipped in to the attempt that is over."""
        if any(isinstance(event, Record) and self._outlives_requeue(event) for event in self.tracker.held):
            self._release()

    def _held_steps(self, counter: str, shape: int | None = None) -> list[int]:
        return [
            event.step
            for event in self.tracker.held
            if isinstance(event, Record)
            and not event.is_validation
            and event.counter == counter
            and shape in (None, key_set(event.keys).shape)
        ]

    def _announced_restart(self) -> Resumed | Fresh | None:
        if not self.tracker.held:
            return None
        said = [event for event in self.tracker.held if isinstance(event, Resumed | Fresh)]
        with_step = [event for event in said if isinstance(event, Resumed) and event.step is not None]
        return (with_step or said)[-1] if said else None

    def _suspects_restart(self) -> bool:
        return any(
            isinstance(event, Resumed | Fresh) or (isinstance(event, Record) and not event.is_validation)
            for event in self.tracker.held
        )

    def _has_died(self) -> bool:
        ending = self.part.ending
        if ending is None or ending.kind == "completed":
            return False
        return self.part.has_trained or ending.kind != "traceback"

    def _optimizer_goes_on(self) -> bool:
        return self.part.track(OPTIMIZER) is not None and not (self._announced_restart() or self.part.ending)

    def _is_echo(self, packed: Packed) -> bool:
        record = packed.record
        if not self.is_console or record.clue is not None:
            return False
        echo = _echo_of(packed)
        if (record.time or 0) > self.tracker.echo_time + _ECHO_SECONDS and echo in self.tracker.echoes:
            # A seeded job that starts again prints the same values too, but later than any rank would.
            self.tracker.echoes.clear()
        if echo in self.tracker.echoes and not (self._suspects_restart() or self.part.ending):
            return True
        self._remember(echo, record)
        return False

    def _remember(self, echo: int, record: Record) -> None:
        self.tracker.echo_time = record.time or self.tracker.echo_time
        self.tracker.echoes.append(echo)
        del self.tracker.echoes[:-_ECHO_WINDOW]

    def _count_metrics(self, keys: KeySet) -> None:
        if keys is not self._counted:
            self.tracker.metrics |= keys.hashes
            self._counted = keys
        if len(self.tracker.metrics) > MAX_METRICS:
            raise TooMuch(f"it has more than {MAX_METRICS:,} distinct metrics")

    def _add_part(self) -> Part:
        if len(self.tracker.parts) >= MAX_PARTS:
            raise TooMuch(f"it holds more than {MAX_PARTS:,} attempts")
        self.tracker.current = len(self.tracker.parts)
        self.tracker.parts.append(Part(ordinal=self.tracker.current))
        return self.part

    def _start_part(self) -> None:
        """Begin the next attempt with what is held."""
        self._file_warnings(is_over=True)
        self._add_part()
        self.tracker.echoes.clear()
        held, self.tracker.held = self.tracker.held, []
        for event in held:
            if isinstance(event, Record):
                self.tracker.held.append(event)
            elif isinstance(event, Fact):
                self._learn(event)

    def _note_new_training(self, record: Record) -> None:
        before, part = self.tracker.parts[-2:]
        keys = key_set(record.keys).hashes
        has_other_keys = len(keys & before.training_keys) * 2 < len(keys)
        has_other_length = before.ending is None and before.total_steps != part.total_steps
        is_other = has_other_keys or has_other_length or _starts_over_after_the_end(before, record)
        part.is_new_training = not part.says_resumed and is_other

    def _release(self, then: Packed | None = None) -> None:
        """Give what is held to the current part: it was no restart after all, or the restart has begun."""
        held, self.tracker.held = self.tracker.held, []
        if then and not then.record.is_validation and not self.part.has_trained and held:
            self.part.training_keys = then.keys.hashes
        for event in held:
            if isinstance(event, Record):
                track = self.part.track(event.counter)
                is_stray = event.step == 0 and track is not None and bool(track.last_step)
                file_record(self.part, pack(event), self.filed, self.known, is_stray)
            elif isinstance(event, Fact) and not isinstance(event, Resumed | Fresh):
                self._learn(event)
        if then:
            file_record(self.part, then, self.filed, self.known)

    def _learn(self, fact: Fact) -> None:
        self.part.learn(fact)
        if isinstance(fact, Params):
            self.filed.params.append((self.part.ordinal, fact.values))
        elif isinstance(fact, Saved) and fact.path:
            step = split_checkpoint(fact.path)[1] if fact.step is None else fact.step
            if step is not None:
                self.filed.entries.append(("saves", self.part.ordinal, {"step": step, "path": fact.path}))


def _carries_on(last: Record, record: Record) -> bool:
    is_alike = record.keys == last.keys and record.counter == last.counter and not record.is_validation
    return is_alike and last.step < record.step < _MAX_STEP and record.step_source == last.step_source


def _echo_of(packed: Packed) -> int:
    record = packed.record
    return zlib.crc32(packed.values, (packed.keys.shape + record.step + record.is_validation) % 2**32)


def _is_ongoing(fact: Fact) -> bool:
    """A save with no step can be a configuration dump's checkpoint folder, and so belong to a start-up."""
    return isinstance(fact, Progress) or (isinstance(fact, Saved) and fact.step is not None)


def _starts_over_after_the_end(before: Part, record: Record) -> bool:
    """A loop that logs at 0, 10 ... 990 of 1000 never shows its last step."""
    track = before.track(OPTIMIZER)
    if before.ending or not (before.total_steps and track and track.last_step and track.interval):
        return False
    return track.last_step + track.interval >= before.total_steps and record.step <= 2 * track.interval


def _fits_restart(announced: Resumed | Fresh, step: int, latest: int | None, track: Track) -> bool:
    """Whether a record bears out a start-up message, rather than carrying on as if nothing had happened."""
    last_step = track.last_step or 0
    if step <= (last_step if latest is None else latest):
        return True
    return isinstance(announced, Resumed) and announced.step is not None and announced.step >= last_step


def encode(tracker: Tracker) -> bytes:
    return msgspec.msgpack.encode(tracker)


def decode(state: bytes) -> Tracker:
    return msgspec.msgpack.decode(state, type=Tracker)
