"""A `.wandb` file: all that one process told W&B. Lines are the records' positions."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError
from msgspec import field

from runstitch.formats.events import Clock, Ended, EndingKind, Event, Params, Plan, Record, Resumed, Saved
from runstitch.formats.files.base import ConsoleFile, PassedOver, Sample, Unreadable
from runstitch.formats.files.json_rows import flatten, parse_json
from runstitch.formats.files.messages import declare
from runstitch.formats.files.stated import identity_events, settings_events
from runstitch.formats.masking import mask_secrets
from runstitch.formats.trackers.wandb_blocks import MAGIC, Blocks
from runstitch.formats.trackers.wandb_history import FORMAT, STEP, History

# Field numbers are those of wandb_internal.proto. A repeated field shows whether it was there.
_PROTO = declare(
    Record="History history = 2; Output output = 4; Config config = 5; Metric metric = 12;"
    "Output output_raw = 13; Run run = 17; Exit exit = 18; Environment environment = 26",
    History="repeated Item item = 1; Step step = 2",
    Step="int64 num = 1",
    Item="string key = 1; repeated string nested_key = 2; bytes value_json = 16",
    Config="repeated Item update = 1",
    Metric="string name = 1; string glob_name = 2; string step_metric = 4",
    Output="bytes line = 3",
    Run="string run_id = 1; string project = 3; Config config = 4; string run_group = 6;"
    "string display_name = 8; Time start_time = 17",
    Time="int64 seconds = 1",
    Exit="int32 exit_code = 1; bool not_complete = 3",
    Environment="repeated Pair slurm = 27",
    Pair="string key = 1; string value = 2",
)
_LONGEST_LINE = 4096
_ENDINGS: dict[int, EndingKind] = {0: "completed", 255: "cancelled", 130: "cancelled", 143: "cancelled"}
"""By exit code. The last are those of Ctrl-C, as W&B and the shell give it, and of SIGTERM."""


class WandbReader(ConsoleFile):
    kind = FORMAT
    samples = (
        Sample(
            "run-abc.wandb",
            # The header; a run; one row of history; the exit.
            bytes.fromhex(
                "3a572642e1be00"
                "672c5357080001 8a01050a03616263"
                "54c1935f140001 12120a0c0a046c6f7373820103312e3512020807"
                "a6e5747e030001 920100"
            ),
            [
                Params({"tracker.run_id": "abc"}),
                Record(2, 7, ("loss",), [1.5], kind),
                Ended("completed", "W&B: the run finished with exit code 0", rank="symptom"),
            ],
        ),
    )

    blocks: Blocks = field(default_factory=Blocks)
    history: History = field(default_factory=History)
    unprinted: str = ""
    """Output that the console's reader has yet to take."""

    def read(self, data: bytes, is_final: bool) -> int:
        start = self.blocks.offset
        if start == 0 and not data.startswith(MAGIC):
            raise PassedOver("it does not begin as a W&B file does")
        self.read_each(self.blocks.split(data), self._read_record)
        if is_final:
            self.events += self.history.close()
            self._take_course(self.console.finish(self.unprinted.encode()))
        return self.blocks.offset - start

    def pause(self) -> None:
        super().pause()
        self.unprinted = mask_secrets(self.unprinted)

    def _read_record(self, record: bytes) -> None:
        try:
            for descriptor, message in _PROTO.Record.FromString(record).ListFields():
                self._read_message(descriptor.name, message)
        except (DecodeError, json.JSONDecodeError):
            raise Unreadable("the record is left out: it is not one of W&B's") from None

    def _read_message(self, name: str, message: Any) -> None:
        match name:
            case "history":
                self._read_history(message)
            case "output" | "output_raw":
                self._read_output(message.line.decode(errors="replace"))
            case "metric" if message.step_metric:
                self.history.define(message.name or message.glob_name, message.step_metric)
            case "config":
                self._read_config(message)
            case "run":
                self._read_run(message)
            case "environment":
                slurm = {pair.key: pair.value for pair in message.slurm}
                task = [slurm.get("array_job_id", ""), slurm.get("array_task_id", "")]
                self.events += identity_events(slurm_id="_".join(task) if all(task) else slurm.get("job_id"))
            case "exit" if message.exit_code or not message.not_complete:
                evidence = f"W&B: the run finished with exit code {message.exit_code}"
                self._take_course(
                    [Ended(_ENDINGS.get(message.exit_code, "traceback"), evidence, rank="symptom")]
                )

    def _read_history(self, history: Any) -> None:
        items = {(it.key,) if it.key else tuple(it.nested_key): it.value_json for it in history.item}
        # Media, tables and histograms are objects with a `_type`. Their sizes are no metrics.
        media = tuple("/".join(path[:-1]) + "/" for path in items if path[-1:] == ("_type",))
        texts = {"/".join(path): text for path, text in items.items() if text and b'"_type"' not in text}
        values = parse_json(b"[" + b",".join(texts.values()) + b"]")
        fields = {key: value for key, value in zip(texts, values, strict=False) if not key.startswith(media)}
        row = flatten({STEP: history.step.num} | fields, self.line, has_free_text=True)
        row.texts = {}
        self.events += self.history.add(row)

    def _read_output(self, text: str) -> None:
        """An offline run keeps its console here alone. It tells how the job began and ended."""
        lines, newline, rest = (self.unprinted + text).rpartition("\n")
        self.unprinted = rest[rest.rfind("\r", 0, -1) + 1 :][:_LONGEST_LINE]
        if newline:
            self._take_course(self.console.feed(f"{lines}\n".encode())[0])

    def _take_course(self, events: Iterable[Event]) -> None:
        course = [event for event in events if isinstance(event, Ended | Resumed | Saved | Plan)]
        if any(isinstance(event, Ended) for event in course):
            self.events += self.history.close()
        self.events += course

    def _read_run(self, run: Any) -> None:
        self.events += identity_events(
            run_id=run.run_id, run_name=run.display_name, project=run.project, group_name=run.run_group
        )
        if run.start_time.seconds > 0:
            self.events.append(Clock(run.start_time.seconds))
        self._read_config(run.config)

    def _read_config(self, config: Any) -> None:
        settings = {}
        for item in config.update:
            with suppress(json.JSONDecodeError):
                if not (key := item.key or ".".join(item.nested_key)).startswith("_wandb"):
                    settings[key] = parse_json(item.value_json)
        self.events += settings_events(settings)
