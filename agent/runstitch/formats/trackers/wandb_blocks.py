"""The framing of a `.wandb` file, which is LevelDB's: records are cut into fragments at 32 KiB blocks."""

import struct
import zlib
from collections.abc import Iterator

from msgspec import Struct

from runstitch.formats.files.base import Unreadable

MAGIC = b":W&B\xe1\xbe"
_FILE_HEADER_BYTES = 7
_BLOCK_BYTES = 32 << 10
_HEADER = struct.Struct("<IHB")
_WHOLE, _FIRST, _MIDDLE, _LAST = 1, 2, 3, 4
_LARGEST_RECORD = 8 << 20


class Blocks(Struct):
    """How far the framing has got. The fragments of an unfinished record are left to be offered again."""

    offset: int = 0
    skip_to: int = _FILE_HEADER_BYTES

    def split(self, data: bytes) -> Iterator[bytes | Unreadable]:
        """Yield records, and in the place of a lost one, what is wrong. `offset` moves past each."""
        start, end = self.offset, self.offset + len(data)
        position, fragments = max(self.skip_to, start), list[bytes]()
        while True:
            if -position % _BLOCK_BYTES in range(1, _HEADER.size):
                position += -position % _BLOCK_BYTES
            if not fragments:
                self.offset, self.skip_to = min(position, end), position
            if position + _HEADER.size > end:
                return
            checksum, length, kind = _HEADER.unpack_from(data, position - start)
            block_end = position - position % _BLOCK_BYTES + _BLOCK_BYTES
            first, position = position + _HEADER.size, position + _HEADER.size + length
            # On a network disk, zeros at the end are data that has yet to arrive.
            if end < position <= block_end or (end < block_end and not data[first - start :].strip(b"\0")):
                return
            fragment = data[first - start : position - start]
            if position > block_end or zlib.crc32(fragment, zlib.crc32(bytes([kind]))) != checksum:
                position, fragments = block_end, []
                yield Unreadable("the file is damaged here; reading goes on at the next block")
            elif kind in (_WHOLE, _FIRST) or fragments:
                fragments = [fragment] if kind in (_WHOLE, _FIRST) else [*fragments, fragment]
                if kind in (_WHOLE, _LAST):
                    record, fragments = b"".join(fragments), []
                    yield record
                elif len(fragments) * _BLOCK_BYTES > _LARGEST_RECORD:
                    fragments = []
                    yield Unreadable(f"a record of more than {_LARGEST_RECORD >> 20} MB is left out")
