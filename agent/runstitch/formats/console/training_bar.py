"""Follows the tqdm bar of a Hugging Face training among the other bars of its log.

The Trainer's bar has no description, opens at 0 even on a resume, and is wiped and drawn again around
every dict that is logged. Bars go to stderr, so they are on time even when the dicts are not.
"""

import re
from math import gcd

from msgspec import Struct

from runstitch.formats.console.line import Line
from runstitch.formats.console.log import Log
from runstitch.formats.events import Params, Plan, Progress, Restarted, Resumed

MAX_REDRAWS = 8
_BAR = re.compile(
    r" *+\d{1,3}%\|[^|]{0,400}\| *+(?P<step>\d{1,12})/(?P<total>\d{1,12}) "
    r"\[(?P<clock>\d{1,5}(?::\d\d){1,2})<[^,\]]{0,20}(?:, *+(?P<rate>\d{1,12}\.\d\d)(?P<unit>it/s|s/it))?"
)
_SHORTEST_TRAINING_SECONDS = 10
_THROTTLE_SECONDS = 0.25
"""tqdm draws at most every 0.1 s, so within this time a fresh bar may skip steps too."""


def seconds_shown(clock: str) -> int:
    hours, minutes, seconds = f"0:{clock}".split(":")[-3:]
    return 3600 * int(hours) + 60 * int(minutes) + int(seconds)


class Bar(Struct, omit_defaults=True):
    total: int
    step: int
    start: int = 0
    seconds: int = 0
    opened_at: float = 0.0
    """The latest time in the log when it opened, if there was one."""
    jump_seconds: float | None = None
    """Set while it is undecided whether the first move, a jump, was a resume: how long it took."""
    is_confirmed: bool = False
    """It was redrawn for a dict, or stood beside one."""
    redraws: list[int] = []
    """The first few steps at which something was logged."""


class TrainingBar(Struct, omit_defaults=True):
    bar: Bar | None = None
    rival: Bar | None = None
    """A bar seen since `bar` last moved: an evaluation, or the next training."""
    finished_total: int | None = None
    """The length of a bar that ran to its end and opened again, as one for each epoch does."""
    was_wiped: bool = False
    is_evaluating: bool = False
    """A bar below the training bar was seen, so the next dict is an evaluation's."""

    @property
    def is_steady(self) -> bool:
        """The bar and the dicts have gone hand in hand for so long that nothing more is learned from them."""
        is_settled = self.bar and self.bar.jump_seconds is None and len(self.bar.redraws) == MAX_REDRAWS
        return bool(is_settled) and self.rival is None and not self.was_wiped

    def step_shown(self, line: Line) -> int | None:
        """The step on this line, if it is the training bar."""
        drawn = _BAR.match(line.text)
        is_ours = drawn and self.bar and int(drawn["total"]) == self.bar.total and not line.is_nested
        return int(drawn["step"]) if drawn and is_ours else None

    def read(self, line: Line, log: Log) -> None:
        """Take note of a line that is a bar or wipes one."""
        if line.text.isspace() or not line.text:
            self.was_wiped = self.was_wiped or (len(line.text) > 10 and not line.is_nested)
            return
        drawn = _BAR.match(line.text)
        if drawn is None:
            return
        if line.is_nested:
            self.is_evaluating = True
            return
        is_redraw, self.was_wiped = self.was_wiped, False
        bar = self._bar_for(int(drawn["step"]), int(drawn["total"]), log)
        self._move(bar, drawn, is_redraw, log)
        if bar is self.bar:
            self.rival = None
        elif self.bar and (
            bar.is_confirmed or (not self.bar.is_confirmed and bar.seconds > self.bar.seconds)
        ):
            self._adopt(bar, log)
        log.wants_next_bar = bar.step == 0 or bar.jump_seconds is not None
        log.memory.bar_step = self.bar.step if self.bar and self.bar.is_confirmed else None

    def _bar_for(self, step: int, total: int, log: Log) -> Bar:
        for bar in (self.rival, self.bar):
            if bar and bar.total == total and step >= bar.step:
                return bar
        opened = Bar(total, step, opened_at=log.clock())
        if self.bar and self.bar.step == self.bar.total == total:
            self.finished_total = total
        if self.bar is None or (self.bar.total == total and self.bar.step < total):
            self._adopt(opened, log)
        else:
            self.rival = opened
        return opened

    def _move(self, bar: Bar, drawn: re.Match[str], is_redraw: bool, log: Log) -> None:
        step = int(drawn["step"])
        if bar.jump_seconds is not None and step > bar.step:
            # A throttled bar goes on in strides like its first; a resumed one does not.
            stride = step - bar.step
            factor = 2 if bar.jump_seconds > _THROTTLE_SECONDS else 10
            self._settle(
                bar, log, is_resume=stride == 1 or (stride * factor <= bar.step and step < bar.total)
            )
        elif bar.step == 0 and step > 1 and not is_redraw and drawn["rate"]:
            rate = max(float(drawn["rate"]), 0.01)
            bar.jump_seconds = step / rate if drawn["unit"] == "it/s" else step * rate
        if is_redraw and step > 0:
            bar.is_confirmed = True
            self._note_redraw(bar, step, log)
        if step > bar.step or is_redraw:
            self.is_evaluating = False
        bar.step, bar.seconds = step, seconds_shown(drawn["clock"])

    def _note_redraw(self, bar: Bar, step: int, log: Log) -> None:
        if self.is_evaluating or len(bar.redraws) >= MAX_REDRAWS or step in bar.redraws:
            return
        bar.redraws.append(step)
        # The dicts may be in another file, which needs to hear of their interval.
        if not log.memory.has_dicts and (bar.redraws == [1, 2, 4] or bar.redraws == [1, max(step, 3)]):
            log.emit(Params({"logging_first_step": "True"}))
        steps = [each for each in bar.redraws if 1 < each < bar.total]
        if len(steps) == 2 and steps[1] == step and steps[1] - steps[0] == gcd(*steps):
            log.emit(Plan(logging_steps=gcd(*steps)))

    def _settle(self, bar: Bar, log: Log, *, is_resume: bool) -> None:
        is_quick = (bar.jump_seconds or 0) <= _THROTTLE_SECONDS
        bar.jump_seconds = None
        if not is_resume or (is_quick and bar.step < 10):
            return
        # The first step after the checkpoint moves the bar. A quick training may fit in a few more.
        said = log.memory.resume_step
        bar.start = (
            said if said is not None and not log.memory.has_dicts and said < bar.step else bar.step - 1
        )
        if bar is self.bar:
            self._report_resume(bar, log)

    def _report_resume(self, bar: Bar, log: Log) -> None:
        memory = log.memory
        if bar.start and bar.start != memory.resume_step and memory.last_step is None:
            log.emit(Resumed(bar.start))

    def _adopt(self, bar: Bar, log: Log) -> None:
        # After a bar that ran to its end, buffered dicts of that training may still be to come.
        if self.bar and self.bar.is_confirmed and self.bar.step < self.bar.total and log.memory.has_dicts:
            self.report(log)
            log.emit(Restarted())
        self.bar, self.rival = bar, None
        self._report_resume(bar, log)

    def confirm(self, log: Log) -> None:
        """A training dict has come, so the bar that is under way is the training bar."""
        was_others = self.bar and self.bar.step == self.bar.total and not self.bar.is_confirmed
        if self.rival and self.rival.step < self.rival.total and (self.rival.step or was_others):
            self._adopt(self.rival, log)
        if self.bar:
            self.bar.is_confirmed = True
            self.settle(log)

    def settle(self, log: Log) -> None:
        """Decide about a jump without waiting for the next move."""
        if (bar := self.bar) and bar.jump_seconds is not None:
            is_slow = bar.jump_seconds > _THROTTLE_SECONDS
            # Where only the steps that are logged get drawn, a fresh bar jumps to a round one.
            is_round = bar.step % 5 == 0 or bar.step in (2, bar.total)
            self._settle(bar, log, is_resume=(is_slow and not is_round) or bar.step % 10 == 1)

    def report(self, log: Log) -> None:
        bar = self.bar
        if bar is None or log.memory.last_step is not None:
            return
        # With no dict or redraw to vouch for it, a bar that recurs or was soon over is something else's.
        recurs = self.finished_total == bar.total
        if bar.is_confirmed or not (
            recurs or (bar.step == bar.total and bar.seconds < _SHORTEST_TRAINING_SECONDS)
        ):
            log.emit(Progress(bar.start, bar.step, bar.total))
