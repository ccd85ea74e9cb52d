"""Lines that end in LF, CRLF or a bare CR."""

from runstitch.formats.files.base import NotYet

_HEAD_BYTES = 1 << 20
_HEAD_LINES = 2000


def complete_lines(data: bytes, is_final: bool) -> list[bytes]:
    """The lines with their endings, less a last one that may still grow: its CR may be half of a CRLF."""
    lines = data.splitlines(keepends=True)
    return lines if is_final or data.endswith(b"\n") else lines[:-1]


def is_terminated(line: bytes) -> bool:
    return line.endswith((b"\n", b"\r"))


def first_lines(data: bytes, count: int, is_final: bool) -> list[bytes]:
    """The lines up to the `count`th that is not blank, or fewer if that is very far in."""
    lines, size = complete_lines(data, is_final), 0
    for number, line in enumerate(lines, 1):
        count, size = count - (not line.isspace()), size + len(line)
        if not count or size >= _HEAD_BYTES or number == _HEAD_LINES:
            return lines[:number]
    if not is_final:
        raise NotYet
    return lines
