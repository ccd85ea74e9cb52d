"""Turns Vega-Lite into images, in a child process: vl-convert aborts its process under `ulimit -v`."""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from runstitch.errors import UserError
from runstitch.render.bundle import VEGA_LITE_VERSION

IMAGE_FORMATS = ("png", "svg", "pdf")
_PNG_DOTS_PER_INCH = 216
_SIZE_BYTES = 8


def convert(specs: Iterable[tuple[str, dict[str, Any]]], format: str) -> Iterator[tuple[str, bytes]]:
    """Each name with its image. The child gets a spec per line, and answers with a size and the bytes."""
    command = [sys.executable, "-P", "-m", __name__, format]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors) as child,
    ):
        assert child.stdin and child.stdout
        for name, spec in specs:
            with suppress(BrokenPipeError):
                child.stdin.write(msgspec.json.encode(spec) + b"\n")
                child.stdin.flush()
            size = int.from_bytes(child.stdout.read(_SIZE_BYTES))
            image = child.stdout.read(size)
            if not size or len(image) < size:
                with suppress(BrokenPipeError):
                    child.stdin.close()
                status = child.wait()
                errors.seek(0)
                raise UserError(_explain(name, status, errors.read().decode(errors="replace")))
            yield name, image


def _explain(name: str, status: int, errors: str) -> str:
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit != resource.RLIM_INFINITY:
        return (
            f"The figure converter cannot run under `ulimit -v` ({limit // 1024:,} KiB here); "
            "export on a machine without that limit, or export HTML instead."
        )
    cause = " ".join(errors.split())[-200:] or "no message"
    # A limit ends it with a signal, and a figure that it cannot draw with an exception.
    fix = "check `ulimit -u`" if status < 0 else "upgrade vl-convert-python"
    return (
        f"The figure converter died on {name} with status {status} ({cause}); {fix}, or export HTML instead."
    )


def _serve(format: str) -> None:
    import vl_convert

    options: dict[str, Any] = {"vl_version": VEGA_LITE_VERSION, "allowed_base_urls": []}
    if format == "png":
        options["ppi"] = _PNG_DOTS_PER_INCH
    for line in sys.stdin.buffer:
        image = getattr(vl_convert, f"vegalite_to_{format}")(line.decode(), **options)
        data = image.encode() if isinstance(image, str) else image
        sys.stdout.buffer.write(len(data).to_bytes(_SIZE_BYTES) + data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
