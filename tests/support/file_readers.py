"""Drives a `FileReader` as the tailer does."""

from itertools import pairwise
from typing import get_args

from runstitch.formats.detect import AnyReader, FileReader
from runstitch.formats.events import Problem, Record
from runstitch.formats.reader import ReadSettings

READERS = [reader for reader in get_args(AnyReader) if reader.kind != "console"]
SAMPLES = [(reader.kind, sample) for reader in READERS for sample in reader.samples]


def read_file(name, content, cuts=(), columns=None):
    """Feed `content` cut at `cuts`, rebuilding the reader each time. Returns it, and all its events."""
    content = content.encode() if isinstance(content, str) else content
    settings = ReadSettings(columns=columns or {})
    reader, events, rest = FileReader(name, settings), [], b""
    for start, end in pairwise([0, *sorted(cuts), len(content)]):
        rest += content[start:end]
        new, used = reader.feed(rest)
        events += new
        rest = rest[used:]
        reader = FileReader(name, settings, reader.state())
    return reader, events + reader.finish(rest)


def records(name, content, **options):
    return [event for event in read_file(name, content, **options)[1] if isinstance(event, Record)]


def points(name, content, **options):
    return [
        (record.step, key, value)
        for record in records(name, content, **options)
        for key, value in zip(record.keys, record.values, strict=True)
    ]


def problems(name, content):
    return [
        (event.line, event.message) for event in read_file(name, content)[1] if isinstance(event, Problem)
    ]
