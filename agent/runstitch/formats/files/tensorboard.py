"""TensorBoard event files: checksummed records, each holding one event. Lines are the records' positions."""

from msgspec import field

from runstitch.formats.events import Record
from runstitch.formats.files.base import FormatReader, Memory, Sample, Unreadable
from runstitch.formats.files.event_messages import lone_scalars, read_event
from runstitch.formats.files.scalars import ScalarRecords
from runstitch.formats.files.stated import settings_events
from runstitch.formats.files.tfrecords import Frames

_KIND = "tensorboard"


class _Memory(Memory):
    frames: Frames = field(default_factory=Frames)
    scalars: ScalarRecords = field(default_factory=lambda: ScalarRecords(_KIND))


class EventFileReader(FormatReader[_Memory]):
    kind = _KIND
    memory_type = _Memory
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

    def read(self, data: bytes, is_final: bool) -> int:
        memory = self.memory
        for batch in memory.frames.split(data):
            if isinstance(batch, str):
                memory.line += 1
                self.report(memory.line, batch)
            else:
                self._read_events(batch)
        if is_final:
            self.events += memory.scalars.close()
        return memory.frames.used

    def _read_events(self, messages: list[bytes]) -> None:
        memory = self.memory
        if columns := lone_scalars(messages):
            self.events += memory.scalars.add_columns(memory.line + 1, columns)
            memory.line += len(messages)
            return
        for message in messages:
            memory.line += 1
            try:
                found, settings = read_event(message, memory.line)
            except Unreadable as error:
                self.report(memory.line, str(error))
                continue
            self.events += memory.scalars.add(found)
            if settings:
                self.events += settings_events(settings)
