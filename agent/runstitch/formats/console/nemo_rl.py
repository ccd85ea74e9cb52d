"""NeMo-RL: a step banner and, some time later, a list of results."""

import re

from msgspec import field

from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Row, Sample
from runstitch.formats.console.log import Log
from runstitch.formats.console.pairs import metrics_in
from runstitch.formats.console.patterns import TRAINERS, Patterns
from runstitch.formats.events import ACROSS_EPOCHS, Ended, Saved

_BANNER = re.compile(r"={3} (?P<unit>Step|Epoch) (?P<count>\d{1,9})/(?P<total>\d{1,9}) ={3}")
_VALIDATING = re.compile(r"Starting validation at step (\d{1,15})")
_SAVING = re.compile(r"Saving checkpoint for step (\d{1,15})")
_DUMPED = re.compile(r"Logged data to .{0,1000}?train_data_step(\d{1,15})\.jsonl")
_RESULTS = re.compile(r"\W{0,6}(Training|Validation) Results(?: for `(?P<dataset>[^`]{1,60})` set)?:\s*$")
_MAX_BULLETS = 100


class NemoRL(Patterns):
    name = "NeMo-RL"
    markers = (
        *("= Step ", "= Epoch ", "ing Results:", "ion Results"),
        *("Starting validation at step ", "train_data_step"),
    )
    trainer = TRAINERS[name]
    messages = trainer.messages

    epoch: int = 1
    count: int = 0
    """The step within the epoch."""
    step: int | None = None
    trained_step: int | None = None
    epoch_start: int | None = None
    """The step that the last epoch ended at. Dynamic sampling makes epochs shorter than their banners say."""
    validated_step: int | None = None
    heading: Line | None = None
    metrics: dict[str, float] = field(default_factory=dict)

    @property
    def is_open(self) -> bool:
        return self.heading is not None

    def read(self, line: Line, log: Log) -> bool:
        if banner := _BANNER.search(line.text):
            if banner["unit"] == "Epoch":
                self._begin_epoch(max(int(banner["count"]), 1))
            else:
                start = self.epoch_start or (self.epoch - 1) * int(banner["total"])
                self.count = int(banner["count"])
                self.step = start + self.count
        elif validating := _VALIDATING.search(line.text):
            self.validated_step = int(validating[1])
        elif saving := _SAVING.search(line.text):
            self._correct_step(int(saving[1]))
        elif dumped := _DUMPED.search(line.text):
            # Until October 2025, dumps were numbered from 0.
            if self.step != int(dumped[1]) + 1:
                self._correct_step(int(dumped[1]))
        elif _RESULTS.match(line.text):
            self.heading = line.stub()
        return False

    def _begin_epoch(self, epoch: int) -> None:
        if epoch != self.epoch:
            self.epoch_start = self.trained_step if epoch == self.epoch + 1 else None
        self.epoch, self.trained_step = epoch, None

    def _correct_step(self, step: int) -> None:
        """A resumed job does not say how long the earlier epochs were, but its files bear the true step."""
        if self.epoch > 1 and step > self.count > 0:
            self.step, self.epoch_start = step, step - self.count

    def follow(self, line: Line, log: Log) -> bool:
        if self.heading is None or line.speaker != self.heading.speaker:
            return False
        text = line.text.strip()
        if text.startswith("•") and len(self.metrics) < _MAX_BULLETS:
            self.metrics |= metrics_in(text[1:200])
            return True
        if text and not (text.endswith(" Timing:") and "Training" in self.heading.text):
            self.close(log)
        return False

    def close(self, log: Log) -> None:
        if self.heading is None:
            return
        is_validation = "Validation" in self.heading.text
        step = self.validated_step if is_validation else self.step
        if not is_validation:
            self.trained_step = step
        elif (heading := _RESULTS.match(self.heading.text)) and heading["dataset"]:
            self.metrics = {f"{heading['dataset']}/{key}": value for key, value in self.metrics.items()}
        record = log.build(
            self.heading.number, self.name, step or 0, self.metrics, is_validation=is_validation
        )
        if record and step is not None:
            record.step_source = ACROSS_EPOCHS if self.epoch > 1 and not is_validation else "logged"
            log.report(self.heading, record, claims=True)
        self.heading, self.metrics = None, {}

    samples = (
        Sample(
            "========================= Epoch 2/3 =========================\n"
            "========================= Step 12/500 =========================\n"
            "▶ Starting validation at step 512...\n"
            "📊 Validation Results:\n    • Accuracy: 0.1250\n    • Average response length: 812.3 tokens\n"
            "Saving checkpoint for step 512...\n"
            "📊 Training Results:\n  • Loss: 0.0123\n(worker pid=4) ready\n  • Avg Reward: 0.4100\n\n"
            "⏱️  Timing:\n  • Total step time: 41.20s\n  • generation: 4.95s (13.9%)\n"
            "Timeout has been reached, stopping training early\n",
            [
                Row(512, {"Accuracy": 0.125, "Average response length": 812.3}, is_validation=True),
                Saved(512),
                Row(512, {"Loss": 0.0123, "Avg Reward": 0.41, "Total step time": 41.2, "generation": 4.95}),
                Ended("time_limit", "Timeout has been reached, stopping training early"),
            ],
        ),
        Sample(
            "=== Epoch 1/2 ===\n=== Step 4/9 ===\n📊 Training Results:\n  • Loss: 0.5\n=== Step 5/9 ===\n"
            "=== Epoch 2/2 ===\n=== Step 1/9 ===\n▶ Starting validation at step 5 for `chat` set..\n"
            "📊 Validation Results for `chat` set:\n    • Validation loss: 0.6\n"
            "📊 Training Results:\n  • Loss: 0.4\n",
            [
                Row(4, {"Loss": 0.5}),
                Row(5, {"chat/Validation loss": 0.6}, is_validation=True),
                Row(5, {"Loss": 0.4}),
            ],
        ),
        Sample(
            "=== Epoch 3/4 ===\n=== Step 7/100 ===\nLogged data to logs/exp_002/train_data_step130.jsonl\n"
            "📊 Training Results:\n  • Loss: 0.5\n=== Step 8/100 ===\n📊 Training Results:\n  • Loss: 0.4\n",
            [Row(130, {"Loss": 0.5}), Row(131, {"Loss": 0.4})],
        ),
        Sample(
            "=== Epoch 2/4 ===\n=== Step 7/100 ===\nLogged data to logs/exp_002/train_data_step106.jsonl\n"
            "📊 Training Results:\n  • Loss: 0.5\n",
            [Row(107, {"Loss": 0.5})],
        ),
        Sample(
            "=== Epoch 2/4 ===\n=== Step 7/100 ===\nSaving checkpoint for step 70...\n"
            "📊 Training Results:\n  • Loss: 0.5\n",
            [Saved(70), Row(70, {"Loss": 0.5})],
        ),
    )
