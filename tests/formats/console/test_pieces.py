"""Whatever the bytes and however they are cut, the reader says the same and does not fail."""

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from runstitch.formats.console import ConsoleReader
from runstitch.formats.events import Progress, Record
from runstitch.formats.reader import ReadSettings
from support.console import only, read, trainer_steps
from support.console_logs import SAMPLES
from support.trainer_log import Job

LOGS = [sample.text.encode() for samples in SAMPLES.values() for sample in samples]
LOGS += [
    Job(total=12, start=5, eval_steps=4, extra_keys=0, is_buffered=flag).run().out for flag in (False, True)
]
JUNK = [
    b"\0\0",
    b"\r",
    b"\n",
    b"\xff",
    b"\x1b[",
    b"{",
    b"}",
    b"'",
    b"(",
    b"nan",
    b"-1",
    b"0",
    b"9" * 30,
    b"1e999",
]


@st.composite
def damaged_logs(draw):
    log = bytearray(b"".join(draw(st.lists(st.sampled_from(LOGS), min_size=1, max_size=4))))
    for _ in range(draw(st.integers(0, 6))):
        position = draw(st.integers(0, len(log)))
        log[position : position + draw(st.integers(0, 8))] = draw(
            st.sampled_from(JUNK) | st.binary(max_size=6)
        )
    return bytes(log)


def encoded(events):
    return [msgspec.msgpack.encode(event) for event in events if not isinstance(event, Progress)]


@settings(max_examples=400)
@given(damaged_logs(), st.data())
def test_pieces_with_restarts_between_them_give_the_same_events(log, data):
    cuts = data.draw(st.lists(st.integers(0, len(log)), max_size=12))
    whole = read(log)
    assert encoded(read(log, cuts)) == encoded(whole)
    for record in only(Record, whole):
        assert len(set(record.keys)) == len(record.values) > 0
    assert all(step >= 0 for step, _ in trainer_steps(whole))


def test_a_restart_after_every_line_changes_nothing():
    for log in LOGS:
        cuts = [index + 1 for index, byte in enumerate(log) if byte in b"\r\n"]
        assert encoded(read(log, cuts)) == encoded(read(log))


def test_a_number_that_is_still_being_written_is_not_final():
    data = b"step:1 - a/b:0.125\nstep:2 - a/b:0.1"
    events, used = ConsoleReader(ReadSettings()).feed(data)
    assert [record.step for record in only(Record, events)] == [1]
    assert data[used:] == b"step:2 - a/b:0.1"


def test_line_numbers_count_newlines_only():
    log = b"noise\rmore\r\n" * 20_000 + b"bar\rstep:1 - a/b:0.5\n"
    assert [record.line for record in only(Record, read(log, [70_001]))] == [20_001]


def test_a_long_training_that_is_read_in_bulk_gives_what_it_gives_line_by_line():
    log = (
        b"2026-03-01 10:00:00 starting\n"
        + Job(total=3000, eval_steps=700, extra_keys=0, is_buffered=False).run().out
    )
    cuts = [index + 1 for index, byte in enumerate(log) if byte == ord("}")]
    assert encoded(read(log, cuts)) == encoded(read(log))
