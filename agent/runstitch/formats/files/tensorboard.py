"""TensorBoard event files: checksummed records, each holding one event. Lines are the records' positions."""

import json
import struct
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from typing import Any

from google.protobuf import struct_pb2
from google.protobuf.message import DecodeError
from msgspec import field

from runstitch.formats.counting import is_step
from runstitch.formats.events import Record
from runstitch.formats.files.base import MAX_KEY_LENGTH, MAX_KEYS, FormatReader, Sample, Unreadable
from runstitch.formats.files.messages import declare
from runstitch.formats.files.scalars import Scalar, ScalarRecords
from runstitch.formats.files.stated import settings_events
from runstitch.formats.files.tfrecords import Frames

# Field numbers are those of TensorBoard's own .proto files.
_PROTO = declare(
    Event="double wall_time = 1; int64 step = 2; Summary summary = 5",
    Summary="repeated Value value = 1",
    Value="string tag = 1; repeated float simple_value = 2; Tensor tensor = 8; Metadata metadata = 9",
    Metadata="Plugin plugin = 1",
    Plugin="string name = 1; bytes content = 2",
    Tensor="int32 dtype = 1; Shape shape = 2; bytes content = 4; repeated float float_val = 5;"
    "repeated double double_val = 6; repeated int32 int_val = 7; repeated bytes string_val = 8;"
    "repeated int64 int64_val = 10; repeated int32 half_val = 13",
    Shape="repeated Dimension dimension = 2",
    Dimension="int64 size = 1",
    # `start` is a map from text to google.protobuf.Value, which is all that a Struct is.
    HParams="bytes start = 3",
    # Protobuf merges messages that are written end to end. Declared so, many events parse into columns.
    Columns="repeated double wall_time = 1; repeated int64 step = 2; SummaryColumns summary = 5;"
    "repeated bytes session_log = 7; repeated bytes run_metadata = 8",
    SummaryColumns="ValueColumns value = 1",
    ValueColumns="repeated string tag = 1; repeated float simple_value = 2",
)
_BFLOAT16 = 14
_LAYOUTS = {1: "<f", 2: "<d", 3: "<i", 9: "<q", 19: "<e", _BFLOAT16: "<f"}
"""By TensorFlow's number for the type."""
_BATCH = 2048


class EventFileReader(FormatReader):
    kind = "tensorboard"
    samples = (
        Sample(
            "events.out.tfevents.1800000000.node1.7.0",
            # The file's version, two simple values and a tensor; each between its header and its checksum.
            bytes.fromhex(
                "1800000000000000a37f4b22 090000008074d2da411a0d627261696e2e4576656e743a32 48f03b53"
                "1a00000000000000129bd82d 090000008074d2da4110012a0d0a0b0a046c6f7373150000c03f dcce6743"
                "1800000000000000a37f4b22 090000008074d2da4110012a0b0a090a026b6c150000803e b020c62a"
                "3200000000000000241956ec 090000008074d2da4110ac022a240a220a0776616c2f616363420a080112"
                "002a040000003f4a0b0a090a077363616c617273 af9586b8"
            ),
            [
                Record(2, 1, ("loss", "kl"), [1.5, 0.25], kind, time=1_800_000_000),
                Record(4, 300, ("val/acc",), [0.5], kind, is_validation=True, time=1_800_000_000),
            ],
        ),
    )

    frames: Frames = field(default_factory=Frames)
    scalars: ScalarRecords = field(default_factory=lambda: ScalarRecords(EventFileReader.kind))

    def read(self, data: bytes, is_final: bool) -> int:
        messages, used = self.frames.split(data)
        for start in range(0, len(messages), _BATCH):
            batch = messages[start : start + _BATCH]
            if scalars := _lone_scalars(batch, self.line + 1):
                self.events += self.scalars.add(scalars)
                self.line += len(batch)
            else:
                self.read_each(batch, self._read_event)
        if is_final:
            self.events += self.scalars.close()
        return used

    def _read_event(self, message: bytes) -> None:
        """Take the scalars and the settings. Images, histograms and other text are skipped."""
        scalars: list[Scalar] = []
        settings: dict[str, Any] = {}
        try:
            event = _PROTO.Event.FromString(message)
            for value in event.summary.value:
                if (number := _number(value)) is not None:
                    scalars.append((self.line, event.wall_time, event.step, value.tag, number))
                else:
                    settings |= _settings(value)
        except (DecodeError, struct.error):
            raise Unreadable("the record is left out: it is not a TensorBoard event") from None
        if scalars and not is_step(event.step):
            raise Unreadable(f"the record is left out: its step, {event.step}, is out of range")
        if len(scalars) > MAX_KEYS:
            raise Unreadable(f"the record is left out: it has more than {MAX_KEYS:,} values")
        if any(len(tag) > MAX_KEY_LENGTH for *_, tag, _ in scalars):
            raise Unreadable(f"the record is left out: a tag is longer than {MAX_KEY_LENGTH} characters")
        self.events += self.scalars.add(scalars)
        if settings:
            self.events += settings_events(settings)


def _lone_scalars(messages: list[Any], first_line: int) -> Iterable[Scalar] | None:
    """The quick way, for events that hold one simple value each, as nearly all do. None if these do not."""
    try:
        events = _PROTO.Columns.FromString(b"".join(messages))
    except (DecodeError, TypeError):  # One is damaged, or stands for damage.
        return None
    columns = events.wall_time, events.step, events.summary.value.tag, events.summary.value.simple_value
    if events.session_log or events.run_metadata or any(len(each) != len(messages) for each in columns):
        return None
    steps, tags, values = (column[:] for column in columns[1:])
    is_sound = all(map(is_step, set(steps))) and all(len(tag) <= MAX_KEY_LENGTH for tag in set(tags))
    return zip(count(first_line), events.wall_time[:], steps, tags, values) if is_sound else None


def _number(value: Any) -> float | None:
    if simple := value.simple_value:
        return float(simple[0])
    tensor = value.tensor
    if tensor.dtype not in _LAYOUTS or value.metadata.plugin.name not in ("", "scalars"):
        return None
    if any(dimension.size != 1 for dimension in tensor.shape.dimension):
        return None
    if listed := tensor.float_val or tensor.double_val or tensor.int_val or tensor.int64_val:
        return float(listed[0])
    packed = struct.pack("<H", tensor.half_val[0]) if tensor.half_val else tensor.content
    padding = b"\0\0" if tensor.dtype == _BFLOAT16 else b""
    return float(struct.unpack(_LAYOUTS[tensor.dtype], padding + packed)[0]) if packed else None


def _settings(value: Any) -> dict[str, Any]:
    """From `add_hparams`, or from the JSON of its arguments that the Hugging Face Trainer adds as text."""
    plugin = value.metadata.plugin
    if plugin.name == "hparams":
        return dict(struct_pb2.Struct.FromString(_PROTO.HParams.FromString(plugin.content).start).items())
    if value.tag == "args/text_summary" and value.tensor.string_val:
        with suppress(ValueError, RecursionError):
            settings = json.loads(value.tensor.string_val[0])
            return settings if isinstance(settings, dict) else {}
    return {}
