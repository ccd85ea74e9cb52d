"""Renders the templates. Everything that they are given is escaped unless it is their own output."""

import contextlib
import functools
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from runstitch.render import wording
from runstitch.render.names import slug

if TYPE_CHECKING:
    import jinja2


@functools.cache
def _environment() -> "jinja2.Environment":
    import jinja2

    class Cache(jinja2.FileSystemBytecodeCache):
        """As with Python's own, an installation that cannot be written to goes without."""

        def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
            with contextlib.suppress(OSError):
                super().dump_bytecode(bucket)

    class Environment(jinja2.Environment):
        def getattr(self, obj: object, attribute: str) -> object:
            """Rows are dicts, whose keys Jinja finds only after a costly miss."""
            return (
                obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)
            )

    environment = Environment(
        bytecode_cache=Cache(str(Path(__file__).with_name("__pycache__")), f"%s.jinja-{jinja2.__version__}"),
        loader=jinja2.PackageLoader("runstitch"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    for name in ("number", "signed", "whole", "counted", "duration", "moment", "ending", "cause"):
        environment.filters[name] = getattr(wording, name)
    environment.filters["slug"] = slug
    environment.globals["render_once"] = _render_once
    return environment


def render(template: str, **context: object) -> str:
    return _environment().get_template(f"{template}.html").render(context).strip()


def _render_once(template: str, **context: object) -> str:
    """For the rows of a long table, of which an update changes few. `context` must be plain data."""
    return _render_packed(template, msgspec.msgpack.encode(context))


@functools.lru_cache(maxsize=1000)
def _render_packed(template: str, context: bytes) -> str:
    from jinja2.filters import do_mark_safe

    return do_mark_safe(render(template, **msgspec.msgpack.decode(context)))
