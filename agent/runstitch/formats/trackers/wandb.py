"""A `.wandb` file: all that one process told W&B. Lines are the records' positions."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from google.protobuf.message import DecodeError
from msgspec import field

from runstitch.formats.console import ConsoleReader
from runstitch.formats.events import Clock, Ended, Event, Params, Plan, Record, Resumed, Saved
from runstitch.formats.files.base import FormatReader, Memory, NotYet, Sample, Unreadable
from runstitch.formats.files.json_rows import flatten, parse_json
from runstitch.formats.files.messages import declare
from runstitch.formats.files.stated import settings_events
from runstitch.formats.masking import mask_secrets
from runstitch.formats.trackers import wandb_history
from runstitch.formats.trackers.identity import identity_events
from runstitch.formats.trackers.wandb_blocks import MAGIC, Blocks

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
_INTERRUPTED = (255, 130, 143)
"""The exit codes of Ctrl-C, as W&B and the shell give it, and of SIGTERM."""


class _Memory(Memory):
    blocks: Blocks = field(default_factory=Blocks)
    history: wandb_history.History = field(default_factory=wandb_history.History)
    console: bytes | None = None
    unprinted: str = ""
    """Output that the console's reader has yet to take."""


class WandbReader(FormatReader[_Memory]):
    kind = wandb_history.FORMAT
    memory_type = _Memory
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

    def read(self, data: bytes, is_final: bool) -> int:
        memory, start = self.memory, self.memory.blocks.offset
        if start == 0 and not data.startswith(MAGIC):
            if len(data) < len(MAGIC) and not is_final:
                raise NotYet
            memory.passed_over = "it does not begin as a W&B file does"
            return 0
        for record in memory.blocks.split(data):
            memory.line += 1
            try:
                if isinstance(record, str):
                    raise Unreadable(record)
                self._read_record(_PROTO.Record.FromString(record))
            except Unreadable as error:
                self.report(memory.line, str(error))
            except (DecodeError, json.JSONDecodeError):
                self.report(memory.line, "the record is left out: it is not one of W&B's")
        if is_final:
            self.events += memory.history.close()
            self._take_course(self._console.finish(memory.unprinted.encode()))
        return memory.blocks.offset - start

    def state(self) -> bytes:
        self.memory.console, self.memory.unprinted = (
            self._console.state(),
            mask_secrets(self.memory.unprinted),
        )
        return super().state()

    @cached_property
    def _console(self) -> ConsoleReader:
        return ConsoleReader(self.settings, self.memory.console)

    def _read_record(self, record: Any) -> None:
        for descriptor, message in record.ListFields():
            match descriptor.name:
                case "history":
                    self._read_history(message)
                case "output" | "output_raw":
                    self._read_output(message.line.decode(errors="replace"))
                case "metric" if message.step_metric:
                    self.memory.history.define(message.name or message.glob_name, message.step_metric)
                case "config":
                    self._read_config(message)
                case "run":
                    self._read_run(message)
                case "environment":
                    self._read_slurm({pair.key: pair.value for pair in message.slurm})
                case "exit":
                    self._read_exit(message.exit_code, message.not_complete)

    def _read_history(self, history: Any) -> None:
        items = {
            (item.key,) if item.key else tuple(item.nested_key): item.value_json for item in history.item
        }
        # Media, tables and histograms are objects with a `_type`. Their sizes are no metrics.
        media = tuple("/".join(path[:-1]) + "/" for path in items if path[-1:] == ("_type",))
        texts = {"/".join(path): text for path, text in items.items() if text and b'"_type"' not in text}
        values = parse_json(b"[" + b",".join(texts.values()) + b"]")
        fields = {key: value for key, value in zip(texts, values, strict=False) if not key.startswith(media)}
        row = flatten({wandb_history.STEP: history.step.num} | fields, self.memory.line, False)
        row.texts = {}
        self.events += self.memory.history.add(row)

    def _read_output(self, text: str) -> None:
        """An offline run keeps its console here alone. It tells how the job began and ended."""
        memory = self.memory
        lines, newline, rest = (memory.unprinted + text).rpartition("\n")
        memory.unprinted = rest[rest.rfind("\r", 0, -1) + 1 :][:_LONGEST_LINE]
        if newline:
            self._take_course(self._console.feed(f"{lines}\n".encode())[0])

    def _take_course(self, events: Iterable[Event]) -> None:
        course = [event for event in events if isinstance(event, Ended | Resumed | Saved | Plan)]
        if any(isinstance(event, Ended) for event in course):
            self.events += self.memory.history.close()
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

    def _read_slurm(self, slurm: dict[str, str]) -> None:
        task = [slurm.get("array_job_id", ""), slurm.get("array_task_id", "")]
        self.events += identity_events(slurm_id="_".join(task) if all(task) else slurm.get("job_id"))

    def _read_exit(self, code: int, is_unfinished: bool) -> None:
        evidence = f"W&B: the run finished with exit code {code}"
        if code in _INTERRUPTED:
            self._take_course([Ended("cancelled", evidence, rank="symptom")])
        elif code or not is_unfinished:
            self._take_course([Ended("traceback" if code else "completed", evidence, rank="symptom")])
