"""The Hugging Face Trainer and TRL: a dict a line, with no step. `trainer_steps` works the steps out."""

import re
import zlib
from functools import lru_cache
from math import nan

from msgspec import field

from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Row, Sample
from runstitch.formats.console.log import Log
from runstitch.formats.console.numbers import as_step
from runstitch.formats.console.patterns import TRAINERS, Patterns
from runstitch.formats.console.trainer_tally import OPENING_FIGURES, Tally, opening_figure
from runstitch.formats.console.training_bar import TrainingBar
from runstitch.formats.counting import is_closing_summary
from runstitch.formats.events import RECORD_NUMBER, Ended, Plan, Record, Restarted, Resumed, Saved
from runstitch.formats.masking import excerpt
from runstitch.formats.trainer_clues import Clue

_DICT_START = re.compile(r"\{'(?!epoch')[^']{1,200}': ")
_STEP_OF_TOTAL = re.compile(r"'(?:global_step/max_steps|iteration)': '(\d{1,15})/\d")
_EVALUATION_KEY = ("eval_", "eval/", "test_", "predict_")
_DIFFERS_BY_NODE = re.compile("time|second|mem")
_REMEMBERED_DICTS = 256
_BAR = rb" *+\d++%%\|[^|\r\n]{0,1200}+\| *+%b/%d \[%b<[^\]\r\n=]{0,60}+\]"


class HuggingFace(Patterns):
    name = "Trainer"
    markers = (
        *("'epoch': ", "{'loss': ", "_runtime': ", "%|", "          \r", "***** Running training"),
        *OPENING_FIGURES,
    )
    trainer = TRAINERS[name]
    messages = trainer.messages

    bars: TrainingBar = field(default_factory=TrainingBar)
    held: tuple[Record, Clue] | None = None
    """The latest dict, until the next line shows whether the bar is redrawn after it."""
    tally: Tally = field(default_factory=Tally)
    figures: dict[str, int] = field(default_factory=dict)
    """Those that the training opened with, until they have settled its interval."""
    has_ended: bool = False
    fingerprints: list[int] = field(default_factory=list)
    shown_step: int | None = None
    """Where the bar stood at the latest dict."""
    is_echoed: bool = False
    """With the bar turned off, every node prints the same dicts. So may a callback."""

    @property
    def is_open(self) -> bool:
        return self.held is not None

    def read(self, line: Line, log: Log) -> bool:
        text = line.text
        if "%|" in text[:12] or not text.strip():
            self.bars.read(line, log)
            if text.isspace() or (text.endswith("]") and "=" not in text and "{" not in text):
                return True
        if "***** Running training" in text:
            self.figures = {}
            if log.memory.has_dicts:
                log.emit(Restarted())
        start = _DICT_START.search(text)
        if start is None and " = " in text:
            # An evaluation has a `Num examples` too, but it comes later.
            self.figures = opening_figure(text) | self.figures
        if start is None or line.is_code:
            return False
        if not (text.startswith("{'loss': ", start.start()) or "'epoch': " in text or "_runtime': " in text):
            return False
        # What stands before the dict may be a bar or a logger's prefix, but not another trainer's step.
        if re.search(r"(?i)(?:step|iter\w{0,5}|epoch|rollout|perf|eval)[ :=]{1,2}\d", text[: start.start()]):
            return False
        if not text.startswith("{'loss': ", start.start()) and not re.search(r"loss|reward|_runtime'", text):
            return False
        return self._read_dict(line, log.parse_dict(line, self.name, start.start()), log)

    def read_in_bulk(self, data: bytes, position: int, number: int, log: Log) -> tuple[int, int]:
        """Read on while bars lead to a dict and the bar again. Return the position and the line."""
        bar, memory = self.bars.bar, log.memory
        if memory.claimed_by != self.name or memory.wants_clock or memory.streams or not self.bars.is_steady:
            return position, number
        while bar and memory.is_training and (found := _bars_and_dict(bar.total).match(data, position)):
            step, hours, minutes, seconds, _, redrawn = found.groups(b"0")
            if int(step) < bar.step or redrawn != step:
                break
            bar.step, bar.seconds = int(step), 3600 * int(hours) + 60 * int(minutes) + int(seconds)
            self.bars.was_wiped, self.bars.is_evaluating, memory.bar_step = True, False, bar.step
            line, log.unsearched = Line(number, found["dict"].decode()), (data, position, found.start("dict"))
            self._read_dict(line, log.parse_dict(line, self.name, 0), log)
            if self.held:
                self.held[1].bar_after = self.shown_step = bar.step
                self._release(*self.held, log)
            self.bars.was_wiped, position, number = False, found.end(), number + 1
        return position, number

    def _read_dict(self, line: Line, metrics: dict[str, float], log: Log) -> bool:
        if not metrics:
            return True
        if is_closing_summary(metrics):
            self._read_summary(line, metrics, log)
            return True
        is_validation = "loss" not in metrics and any(key.startswith(_EVALUATION_KEY) for key in metrics)
        is_training = "loss" in metrics or "learning_rate" in metrics
        is_training |= "reward" in metrics and self.bars.bar is not None and not is_validation
        is_known = log.memory.claimed_by == self.name
        is_trainers = "epoch" in metrics or (is_training and (self.bars.bar or "learning_rate" in metrics))
        if not (is_validation or (is_trainers and (is_training or is_known))):
            return False
        step = _own_step(line, metrics)
        if step is not None and not (is_known or is_validation or "learning_rate" in metrics):
            return False
        record = log.build(line.number, self.name, step or 0, metrics, is_validation=is_validation)
        if record and step is not None:
            log.report(line, record, claims=True)
        elif record:
            # An evaluation alone does not make this a Trainer's log.
            log.memory.claimed_by = self.name if is_training else log.memory.claimed_by
            if not self._is_repeat(line, record, metrics, log):
                log.date(record, line)
                self._hold(record, Clue.of(metrics, line.text, is_training=is_training), log)
        return True

    def _is_repeat(self, line: Line, record: Record, metrics: dict[str, float], log: Log) -> bool:
        record.step = log.memory.stand_ins + 1
        if line.is_repeat or log.is_echo(line, f"{record.is_validation:d}{record.keys[0][:40]}", record.step):
            return True
        if not log.memory.stand_ins or (self.has_ended and self.bars.bar):
            self.fingerprints, self.is_echoed = [], False
        if not self.is_echoed and log.memory.stand_ins >= _REMEMBERED_DICTS:
            self.fingerprints = []
            return False
        shared = [value for key, value in metrics.items() if not _DIFFERS_BY_NODE.search(key)]
        fingerprint = zlib.crc32(repr(shared).encode())
        # A stuck training prints equal dicts too, so only a log whose first dict came twice has echoes.
        has_moved_on = self.bars.bar and self.shown_step and self.bars.bar.step > self.shown_step
        self.is_echoed = self.is_echoed or (self.fingerprints[:1] == [fingerprint] and not has_moved_on)
        if self.is_echoed and fingerprint in self.fingerprints:
            return True
        self.fingerprints = [*self.fingerprints[1 - _REMEMBERED_DICTS :], fingerprint]
        return False

    def _hold(self, record: Record, clue: Clue, log: Log) -> None:
        if clue.is_training:
            self.bars.confirm(log)
            if log.memory.has_dicts and (self.has_ended or (clue.epoch or 0) < self.tally.last_epoch):
                log.emit(Restarted())
        if not log.memory.stand_ins:
            self.tally, self.has_ended = Tally(), False
        if clue.is_training:
            self.tally.add(clue)
            if self.figures and (
                interval := self.tally.interval_from_opening(self.figures, log.memory.total_steps)
            ):
                self.figures = {}
                log.emit(Plan(logging_steps=interval))
        log.memory.stand_ins += 1
        record.step, record.step_source = log.memory.stand_ins, RECORD_NUMBER
        self.held = record, clue
        if bar := self.bars.bar:
            clue.bar_before, clue.bar_start, clue.was_wiped = bar.step, bar.start, self.bars.was_wiped
            if record.time is None and clue.was_wiped and not bar.redraws[self.tally.count :]:
                record.estimated_time = bar.opened_at + bar.seconds
            if clue.is_training and self.tally.count == 1:
                clue.redraws = list(bar.redraws)
        else:
            self._release(record, clue, log)

    def follow(self, line: Line, log: Log) -> bool:
        if self.held is None:
            return False
        record, clue = self.held
        clue.bar_after = self.bars.step_shown(line)
        self.shown_step = clue.bar_after or clue.bar_before
        self._release(record, clue, log)
        return False

    def _release(self, record: Record, clue: Clue, log: Log) -> None:
        self.held, record.clue = None, clue.encode()
        log.emit(record)

    def pause(self, log: Log) -> None:
        self.bars.report(log)

    def close(self, log: Log) -> None:
        if self.held:
            self._release(*self.held, log)
        self.bars.settle(log)
        self.bars.report(log)

    def _read_summary(self, line: Line, metrics: dict[str, float], log: Log) -> None:
        if self.has_ended:
            return
        self.has_ended = True
        self.bars.report(log)
        if self.bars.bar is None and log.memory.total_steps is None:
            plan = self.tally.plan_from_summary(metrics, line.text, log.memory.resume_step)
            if plan != Plan():
                log.emit(plan)
        log.emit(Ended("completed", excerpt(line.text[line.text.index("{") :])))

    samples = (
        Sample(
            "  Total optimization steps = 1,200\n"
            "  Continuing training from global step 500\n"
            "{'loss': 0.4312, 'grad_norm': 1.27, 'learning_rate': 1e-05, 'epoch': 0.42}\n"
            "{'eval_loss': 0.5, 'eval_runtime': 3.1, 'epoch': 0.42}\n"
            "Saving model checkpoint to out/checkpoint-510\n",
            [
                Plan(1200),
                Resumed(500),
                Row(1, {"loss": 0.4312, "grad_norm": 1.27, "learning_rate": 1e-05, "epoch": 0.42}),
                Row(2, {"eval_loss": 0.5, "eval_runtime": 3.1, "epoch": 0.42}, is_validation=True),
                Saved(510, "out/checkpoint-510"),
            ],
        ),
        Sample(
            "\r  0%|          | 0/42 [00:00<?, ?it/s]\r 98%|#########8| 41/42 [00:05<00:00,  8.20it/s]"
            "\r100%|##########| 42/42 [00:10<00:00,  3.10it/s]\r                                        \r"
            "{'loss': '0.4312', 'grad_norm': 'nan', 'num_tokens': '1.235e+06', 'kl': None, 'epoch': '1'}\n"
            "\r100%|##########| 42/42 [00:10<00:00,  3.10it/s]\r                                        \r"
            "{'train_runtime': '10.2', 'epoch': '1'}\n",
            [
                Resumed(40),
                Row(1, {"loss": 0.4312, "grad_norm": nan, "num_tokens": 1235000, "epoch": 1}),
                Ended("completed", "{'train_runtime': '10.2', 'epoch': '1'}"),
            ],
        ),
        Sample(
            "{'loss': 0.9, 'learning_rate': 0.1, 'epoch': 0.1, 'step': 30}\n",
            [Row(30, {"loss": 0.9, "learning_rate": 0.1, "epoch": 0.1})],
        ),
    )


@lru_cache(maxsize=16)
def _bars_and_dict(total: int) -> re.Pattern[bytes]:
    clock = rb"(?:(?P<hours>\d{1,5}):)?(?P<minutes>\d{1,5}):(?P<seconds>\d\d)"
    bars = _BAR % (rb"(?P<step>[1-9]\d{0,11})", total, clock)
    redrawn = _BAR % (rb"(?P<redrawn>\d{1,12})", total, rb"[\d:]++")
    logged = rb"(?P<dict>\{'loss': [\w'.:, /+-]{1,9000}+\})"
    return re.compile(rb"(?:%b\r)++ {11,}+\r%b\n\r%b\r" % (bars, logged, redrawn))


def _own_step(line: Line, metrics: dict[str, float]) -> int | None:
    """The step that some subclasses add to the dict. It is taken out of the metrics."""
    for key in ("global_step", "step"):
        if key in metrics and (step := as_step(metrics[key])) is not None:
            del metrics[key]
            return step
    of_total = _STEP_OF_TOTAL.search(line.text) if "/" in line.text else None
    return int(of_total[1]) if of_total else None
