"""One file for each kind of chart: its `QUERY`, and a `spec()` that draws the rows with Altair.

Pages, figures and `store.chart` all draw these. Text from logs reaches Vega only as data, never in an
expression or a field name.

Importing Altair costs more than publishing a site, so the build hook keeps its output in `site/`. That
is why this package imports nothing else of ours.
"""

import contextlib
import functools
import importlib
import json
import os
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

Spec = dict[str, Any]
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))


@functools.cache
def built() -> Spec:
    """Under `charts`, the query and Vega-Lite of each; under `axes` and `config`, what they share."""
    digest = zlib.crc32(b"".join(file.read_bytes() for file in _SOURCES))
    kept = Path(__file__).parent.parent / "site" / f"specs-{digest:08x}.json"
    if kept.is_file():
        return dict(json.loads(kept.read_bytes()))
    specs = _build()
    with contextlib.suppress(OSError):
        partial = kept.with_name(f"specs-{os.getpid()}.partial.json")
        partial.write_text(json.dumps(specs))
        partial.replace(kept)
        for outdated in set(kept.parent.glob("specs-????????.json")) - {kept}:
            outdated.unlink()
    return specs


def query(name: str) -> str:
    return str(built()["charts"][name]["query"])


def spec(name: str, lines: Collection[str | None]) -> Spec:
    """With only the layers that rows of these `lines` need, and no data or size. Copy what you change."""
    whole: Spec = built()["charts"][name]["spec"]
    present = {"smooth", *lines}
    layers = [one for one in whole["layer"] if present & set(one.get("description", "smooth").split())]
    return whole | {"layer": layers}


def _build() -> Spec:
    from runstitch.charts import style

    charts = {}
    for name in (file.stem for file in _SOURCES if file.stem not in ("__init__", "style")):
        module = importlib.import_module(f"{__name__}.{name}")
        drawn = module.spec().properties(data={"name": "rows"}).to_dict(validate=False)
        drawn = {key: value for key, value in drawn.items() if key not in ("$schema", "config", "data")}
        charts[name] = {"query": getattr(module, "QUERY", None), "spec": drawn}
    axes = {
        channel: {kind: encoding.to_dict() for kind, encoding in kinds.items()}
        for channel, kinds in (("x", style.X), ("y", style.Y))
    }
    return {"charts": charts, "axes": axes, "config": style.CONFIG}
