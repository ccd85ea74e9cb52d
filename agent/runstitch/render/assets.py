"""The scripts and styles that every site gets, and the version of the code that wrote it."""

import functools
import json
import zlib
from pathlib import Path

from runstitch import charts
from runstitch.render.bundle import BUNDLE, is_bundled

_PACKAGE = Path(__file__).parent.parent
SITE_SOURCES = _PACKAGE / "site"


def asset_names() -> list[str]:
    return ["app.css", "app.js", *(["vega.js"] if is_bundled() else [])]


def asset(name: str) -> str:
    """Our own files are joined into one of each kind: inodes are rationed, and requests may cross ssh."""
    if name == "vega.js":
        return BUNDLE.read_text(encoding="utf-8")
    if name == "app.css":
        return _joined("styles/*.css")
    built = charts.built()
    specs = json.dumps(built | {"charts": {name: chart["spec"] for name, chart in built["charts"].items()}})
    return f'"use strict";\nconst SPECS = {specs};\n{_joined("scripts/*/*.js")}\n{_joined("scripts/main.js")}'


def _joined(pattern: str) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in sorted(SITE_SOURCES.glob(pattern)))


@functools.cache
def code_version() -> int:
    """Changes with any file that decides what a site holds."""
    checksum = 0
    for pattern in (
        "site/*/**/*.*",
        "site/vega.js",
        "templates/**/*.html",
        "charts/*.py",
        "render/*.py",
        "sql/**/*.sql",
    ):
        for file in sorted(_PACKAGE.glob(pattern)):
            checksum = zlib.crc32(file.read_bytes(), checksum)
    return checksum
