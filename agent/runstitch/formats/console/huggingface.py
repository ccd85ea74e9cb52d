"""The Hugging Face Trainer and TRL: a dict a line, with no step. `trainer_steps` works the steps out."""

import re
import zlib
from functools import lru_cache
from math import ceil, floor, nan

import msgspec
from msgspec import field

from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Row, Sample
from runstitch.formats.console.log import Log
from runstitch.formats.console.numbers import as_step, parse_step
from runstitch.formats.console.patterns import TRAINERS, Patterns
from runstitch.formats.console.training_bar import TrainingBar, seconds_shown
from runstitch.formats.counting import is_closing_summary
from runstitch.formats.events import RECORD_NUMBER, Ended, Plan, Record, Restarted, Resumed, Saved
from runstitch.formats.masking import excerpt
from runstitch.formats.trainer_clues import Clue, Summary

_OPENING = "***** Running training"
_FIGURES = ("Num examples", "Num Epochs", "Num update steps per epoch", "Total train batch size")
_FIGURE = re.compile(rf"({'|'.join(_FIGURES)})(?: \([^)]{{0,80}}\))? = ([1-9][\d,]{{0,18}})\s*$")
_DICT_START = re.compile(r"\{'(?!epoch')[^']{1,200}': ")
_OTHER_TRAINERS_STEP = re.compile(r"(?i)(?:step|iter\w{0,5}|epoch|rollout|perf|eval)[ :=]{1,2}\d")
_STEP_OF_TOTAL = re.compile(r"'(?:global_step/max_steps|iteration)': '(\d{1,15})/\d")
_EVALUATION_KEY = ("eval_", "eval/", "test_", "predict_")
_DIFFERS_BY_NODE = re.compile("time|second|mem")
_REMEMBERED_DICTS = 256


class HuggingFace(Patterns):
    name = "Trainer"
    markers = ("'epoch': ", "{'loss': ", "_runtime': ", "%|", "          \r", _OPENING, *_FIGURES)
    trainer = TRAINERS[name]
    messages = trainer.messages

    bars: TrainingBar = field(default_factory=TrainingBar)
    held: tuple[Record, Clue] | None = None
    """The latest dict, until the next line shows whether the bar is redrawn after it."""
    figures: dict[str, int] = field(default_factory=dict)
    """Those that the training opened with."""
    trained: int = 0
    """How many training dicts the attempt has printed."""
    first_epoch: float = 0
    last_epoch: float = 0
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
            if text.isspace() or (text.endswith("]") and text.count(",") < 2 and "{" not in text):
                return True
        if _OPENING in text:
            self.figures = {}
            if log.memory.has_dicts:
                log.emit(Restarted())
        elif " = " in text and (figure := _FIGURE.search(text, 0, 400)):
            # An evaluation has a `Num examples` too, but it comes later.
            self.figures.setdefault(figure[1], parse_step(figure[2]))
        start = _DICT_START.search(text)
        # What stands before the dict may be a bar or a logger's prefix, but not another trainer's step.
        if start is None or line.is_code or _OTHER_TRAINERS_STEP.search(text, 0, start.start()):
            return False
        has_results = "_runtime': " in text or ("'epoch': " in text and ("loss" in text or "reward" in text))
        return (has_results or start[0] == "{'loss': ") and self._read_dict(line, start.start(), log)

    def read_in_bulk(self, data: bytes, position: int, number: int, log: Log) -> tuple[int, int]:
        """Read on while bars lead to a dict and the bar again. Return the position and the line."""
        bar, memory = self.bars.bar, log.memory
        if memory.claimed_by != self.name or memory.wants_clock or memory.streams or not self.bars.is_steady:
            return position, number
        while bar and memory.is_training and (found := _bars_and_dict(bar.total).match(data, position)):
            if int(found["step"]) < bar.step or found["redrawn"] != found["step"]:
                break
            bar.step, bar.seconds = int(found["step"]), seconds_shown(found["clock"].decode())
            self.bars.was_wiped, self.bars.is_evaluating, memory.bar_step = True, False, bar.step
            log.unsearched = data, position, found.start("dict")
            self._read_dict(Line(number, found["dict"].decode()), 0, log)
            self._release(bar.step, log)
            self.bars.was_wiped, position, number = False, found.end(), number + 1
        return position, number

    def _read_dict(self, line: Line, start: int, log: Log) -> bool:
        metrics = log.parse_dict(line, self.name, start)
        if is_closing_summary(metrics):
            self._end(line.text[start:], log)
            return True
        is_validation = "loss" not in metrics and any(key.startswith(_EVALUATION_KEY) for key in metrics)
        has_rate, is_known = "learning_rate" in metrics, log.memory.claimed_by == self.name
        is_training = "loss" in metrics or has_rate
        is_training |= "reward" in metrics and self.bars.bar is not None and not is_validation
        step = _own_step(line, metrics)
        if step is None and is_training:
            is_trainers = "epoch" in metrics or self.bars.bar is not None
        else:
            is_trainers = is_known and ("epoch" in metrics or (is_training and self.bars.bar is not None))
        if not (is_trainers or is_validation or has_rate):
            return not metrics and step is None  # A dict that could not be read has been reported.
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
        count, bar = log.memory.stand_ins, self.bars.bar
        if line.is_repeat or log.is_echo(line, f"{record.is_validation:d}{record.keys[0][:40]}", count + 1):
            return True
        if not count or (self.has_ended and bar):
            self.fingerprints, self.is_echoed = [], False
        if not self.is_echoed and count >= _REMEMBERED_DICTS:
            self.fingerprints = []
            return False
        shared = [value for key, value in metrics.items() if not _DIFFERS_BY_NODE.search(key)]
        fingerprint = zlib.crc32(repr(shared).encode())
        # A stuck training prints equal dicts too, so only a log whose first dict came twice has echoes.
        has_moved_on = bar and self.shown_step and bar.step > self.shown_step
        self.is_echoed |= self.fingerprints[:1] == [fingerprint] and not has_moved_on
        if self.is_echoed and fingerprint in self.fingerprints:
            return True
        self.fingerprints = [*self.fingerprints[1 - _REMEMBERED_DICTS :], fingerprint]
        return False

    def _hold(self, record: Record, clue: Clue, log: Log) -> None:
        memory = log.memory
        if clue.is_training:
            self.bars.confirm(log)
            if memory.has_dicts and (self.has_ended or (clue.epoch or 0) < self.last_epoch):
                log.emit(Restarted())
        if not memory.stand_ins:
            self.trained, self.last_epoch, self.has_ended = 0, 0, False
        memory.stand_ins += 1
        record.step, record.step_source, bar = memory.stand_ins, RECORD_NUMBER, self.bars.bar
        if clue.is_training:
            self.trained, self.last_epoch = self.trained + 1, clue.epoch or 0
            if self.trained == 1:
                self.first_epoch, clue.redraws = self.last_epoch, list(bar.redraws) if bar else []
                clue.steps_per_epoch, self.figures = _steps_per_epoch(self.figures, memory.total_steps), {}
        self.held = record, clue
        if bar is None:
            self._release(None, log)
            return
        clue.bar_before, clue.bar_start, clue.was_wiped = bar.step, bar.start, self.bars.was_wiped
        if record.time is None and clue.was_wiped and len(bar.redraws) <= self.trained:
            record.estimated_time = bar.opened_at + bar.seconds

    def _release(self, bar_after: int | None, log: Log) -> None:
        if self.held:
            (record, clue), self.held = self.held, None
            clue.bar_after, self.shown_step = bar_after, bar_after or clue.bar_before
            record.clue = msgspec.msgpack.encode(clue)
            log.emit(record)

    def _end(self, text: str, log: Log) -> None:
        if self.has_ended:
            return
        self.has_ended = True
        self.bars.report(log)
        if (summary := Summary.of(text)) and not (self.bars.bar or log.memory.total_steps):
            has_all_dicts = self.trained > 1 and self.first_epoch * self.trained <= 1.2 * self.last_epoch
            counts_all_steps = not summary.is_version_5 or (has_all_dicts and not log.memory.resume_step)
            if counts_all_steps and (total := ceil(summary.fewest_steps)) == floor(summary.most_steps):
                log.emit(Plan(total))
        log.emit(Ended("completed", excerpt(text)))

    def follow(self, line: Line, log: Log) -> bool:
        self._release(self.bars.step_shown(line), log)
        return False

    def pause(self, log: Log) -> None:
        self.bars.report(log)

    def close(self, log: Log) -> None:
        self._release(None, log)
        self.bars.settle(log)
        self.bars.report(log)

    samples = (
        Sample(
            "\r  0%|          | 0/42 [00:00<?, ?it/s]\r 98%|#########8| 41/42 [00:05<00:00,  8.20it/s]"
            "\r100%|##########| 42/42 [00:10<00:00,  3.10it/s]\r                                        \r"
            "{'loss': '0.4312', 'grad_norm': 'nan', 'num_tokens': '1.235e+06', 'kl': None, 'epoch': '1'}\n"
            "\r100%|##########| 42/42 [00:10<00:00,  3.10it/s]\r                                        \r"
            "{'eval_loss': 0.5, 'epoch': 1.0}\n{'train_runtime': '10.2', 'epoch': '1'}\n",
            [
                Resumed(40),
                Row(1, {"loss": 0.4312, "grad_norm": nan, "num_tokens": 1235000, "epoch": 1}),
                Row(2, {"eval_loss": 0.5, "epoch": 1}, is_validation=True),
                Ended("completed", "{'train_runtime': '10.2', 'epoch': '1'}"),
            ],
        ),
        Sample(
            "  Total optimization steps = 1,200\n  Continuing training from global step 20\n"
            "{'loss': 0.9, 'learning_rate': 0.1, 'epoch': 0.1, 'step': 30}\n"
            "Saving model checkpoint to out/checkpoint-30\n",
            [
                Plan(1200),
                Resumed(20),
                Row(30, {"loss": 0.9, "learning_rate": 0.1, "epoch": 0.1}),
                Saved(30, "out/checkpoint-30"),
            ],
        ),
    )


@lru_cache(maxsize=16)
def _bars_and_dict(total: int) -> re.Pattern[bytes]:
    bar = rb" *+\d++%%\|[^|\r\n]{0,1200}+\| *+%b/%d \[%b<[^\]\r\n=]{0,60}+\]"
    bars = bar % (rb"(?P<step>[1-9]\d{0,11})", total, rb"(?P<clock>\d{1,5}(?::\d\d){1,2})")
    redrawn = bar % (rb"(?P<redrawn>\d{1,12})", total, rb"[\d:]++")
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


def _steps_per_epoch(figures: dict[str, int], total: int | None) -> int | None:
    examples, epochs, stated, batch = map(figures.get, _FIGURES)
    if stated or not (epochs and total):
        return stated
    # `max_steps` or a part of an epoch spoils the one quotient, and GRPO's repeats the other.
    is_at_odds = examples and batch and abs(total / epochs - examples / batch) >= 1
    return None if total % epochs or is_at_odds else total // epochs
