"""What every reader is given."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from runstitch.config.reading import CustomFormat
from runstitch.config.signatures import Signature


class ReadSettings(Struct, frozen=True):
    """The part of the configuration that changes how bytes are read."""

    formats: Sequence[CustomFormat] = ()
    columns: Mapping[str, str] = {}
    signatures: tuple[Signature, ...] = ()
