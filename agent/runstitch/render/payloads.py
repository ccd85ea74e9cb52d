"""Data files for the browser. They are scripts, because `fetch` is blocked on file://."""

import hashlib
import re
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")
_OPENING, _CLOSING = b"Files.receive(", b");\n"


def as_script(payload: object) -> bytes:
    # In a script, a plain key of this name would set the object's prototype.
    code = re.sub(rb'"__proto__":(?<=[{,]"__proto__":)', b'["__proto__"]:', msgspec.json.encode(payload))
    return b"".join((_OPENING, code, _CLOSING))


def json_of(script: bytes) -> bytes:
    return script[len(_OPENING) : -len(_CLOSING)].replace(b'["__proto__"]:', b'"__proto__":')


def read_script(file: Path, kind: type[T]) -> T | None:
    """What an earlier process wrote, or None if that is gone, damaged or of another layout."""
    try:
        return msgspec.json.decode(json_of(file.read_bytes()), type=kind)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:12]
