"""Streams the lines of a plain or zstd-compressed JSON Lines file."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct

from runstitch.rollouts.model import MalformedError

MAX_LINE_BYTES = 64 << 20
_BUFFER_BYTES = 1 << 18
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_SURROGATE_LEFT = re.compile("[\ud800-\udfff]")


class Line(Struct):
    number: int
    offset: int
    end: int
    text: bytes | None
    """None for a line too long to hold."""
    is_terminated: bool


def read_lines(path: Path, offset: int = 0, lines_before: int = 0) -> Iterator[Line]:
    """The lines from `offset` on. In a `.zst` file, offsets count decompressed bytes."""
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        if path.suffix != ".zst":
            file.seek(offset)
            yield from _split(file, offset, lines_before)
            return
        import zstandard

        try:
            stream: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            stream.seek(offset)
            yield from _split(io.BufferedReader(stream, _BUFFER_BYTES), offset, lines_before)
        except zstandard.ZstdError as error:
            raise MalformedError(f"the compressed data is damaged ({error})") from error


def _split(stream: BinaryIO, offset: int, number: int) -> Iterator[Line]:
    while piece := stream.readline(MAX_LINE_BYTES):
        text: bytes | None = piece
        end = offset + len(piece)
        while len(piece) == MAX_LINE_BYTES and not piece.endswith(b"\n"):
            text, piece = None, stream.readline(MAX_LINE_BYTES)
            end += len(piece)
        number += 1
        is_terminated = piece.endswith(b"\n")
        yield Line(number, offset, end, text, is_terminated)
        if not is_terminated:
            return  # Whatever has been appended since is the rest of this line, not a new one.
        offset = end


def decode(text: bytes | None) -> Any:
    if text is None:
        raise MalformedError(f"the line is longer than {MAX_LINE_BYTES >> 20} MiB")
    try:
        value = json.loads(text)
        if _SURROGATE.search(text):
            # Where a model stopped inside an emoji, half a pair is left, which nothing can store.
            value = json.loads(_SURROGATE_LEFT.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except (ValueError, RecursionError) as error:
        raise MalformedError("the line is not valid JSON") from error
    return value
