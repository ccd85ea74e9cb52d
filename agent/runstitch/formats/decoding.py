"""Bytes to text, in one way for logs, tables and the configuration."""

import codecs
import json
from typing import Any

UTF8 = "utf-8"

_OR_WINDOWS = "runstitch.cp1252"
"""The codec's error handler. What is not UTF-8 was saved by a spreadsheet or a console on Windows."""


def _as_windows(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_OR_WINDOWS, _as_windows)


def encoding_of(start: bytes) -> tuple[str, bytes]:
    """A file's encoding, and its byte-order mark if it has one."""
    encoding = json.detect_encoding(start.replace(b"\0\0\0\0", b"    "))  # a hole, which no text has
    return encoding, start[: len("".encode(encoding))]


def to_utf8(data: bytes, encoding: str, mark: bytes) -> bytes:
    """Recode a piece from after the mark, leaving off a character that is cut short at its end."""
    if encoding.startswith(UTF8):
        return data
    return codecs.getincrementaldecoder(encoding)("replace").decode(mark + data).encode()


def source_length(recoded: bytes, length: int, encoding: str) -> int:
    """How many of the file's bytes the first `length` bytes of `to_utf8`'s result stand for."""
    if encoding.startswith(UTF8):
        return length
    return len(recoded[:length].decode(errors="ignore").encode(encoding)) - len("".encode(encoding))


def to_text(line: bytes) -> str:
    """A line of what `to_utf8` gave. No-break spaces are spaces."""
    # NULs are a hole in the file. Inside a line it must show, or two parts of numbers would join into one.
    text = line.strip(b"\0").replace(b"\0", b"?").decode(UTF8, _OR_WINDOWS)
    if text.isascii():
        return text
    return text.removeprefix("\ufeff").replace("\xa0", " ").replace("\u202f", " ").replace("\u2007", " ")


def file_to_text(content: bytes) -> str:
    encoding, mark = encoding_of(content[:8])
    return to_text(to_utf8(content[len(mark) :], encoding, mark))
