"""Where reading a file goes on from. It is committed together with the rows read so far."""

import base64
import zlib
from pathlib import Path

import msgspec
from msgspec import Struct, field

from runstitch.tail.position import Position


def _digest_of(*packages: str) -> int:
    root = Path(__file__).parents[1]
    files = (
        path for name in packages for kind in ("py", "toml") for path in (root / name).rglob(f"*.{kind}")
    )
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(files)))


PARSER_VERSION = _digest_of("formats", "attempts", "rollouts")
"""Of the code that reads. Its stored state means nothing to other code, which reads from the start."""


class Cursor(Struct):
    generation: int
    seen_at: float
    first_mtime: float
    position: Position = field(default_factory=Position)
    """Every byte seen, including the unfinished record after `consumed`."""
    consumed: int = 0
    is_skipping_line: bool = False
    parser_version: int = PARSER_VERSION
    reader: bytes = b""
    tracker: bytes = b""
    part_ids: list[int] = []
    ending_digest: int | None = None
    """Of the bytes that the provisional rows came from."""

    def encode(self) -> str:
        return base64.b64encode(zlib.compress(msgspec.msgpack.encode(self), 1)).decode()

    @staticmethod
    def decode(state: str) -> "Cursor":
        return msgspec.msgpack.decode(zlib.decompress(base64.b64decode(state)), type=Cursor)
