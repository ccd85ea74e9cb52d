"""The whole site as one HTML file, to mail."""

import socket
import time
from collections.abc import Sequence
from pathlib import Path

from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.export.selection import choose_runs, site_colors
from runstitch.render.assets import asset
from runstitch.render.bundle import HOW_TO_BUNDLE, is_bundled
from runstitch.render.catalog import CATALOG_FILE, build_catalog, table_files
from runstitch.render.heads import HeadMaker, head_file
from runstitch.render.pages import render
from runstitch.render.payloads import as_script, json_of
from runstitch.render.records import Changes, Pulse
from runstitch.render.staging import staged
from runstitch.store.engine import Connection

_VERSION = "export"


def export_single_page(
    connection: Connection,
    config: Config,
    destination: Path,
    runs: Sequence[str] | None = None,
    notices: Sequence[str] = (),
    site: Path | None = None,
) -> list[Path]:
    """Write the file `destination`, with every point of the runs. It quotes no transcripts.

    Runs have the colours that they have in the folder `site`.
    """
    if not is_bundled():
        raise UserError(f"This installation lacks the chart library that the file needs; {HOW_TO_BUNDLE}.")
    files: dict[str, bytes] = {}
    versions = dict.fromkeys(choose_runs(connection, runs), _VERSION)
    heads = list(HeadMaker(connection, config, files.__setitem__).make(versions, {}))
    catalog = build_catalog(
        config,
        (head.entry for head in heads),
        version=_VERSION,
        problems=(),
        notices=notices,
        earlier_colors=site_colors(connection, site),
    )
    files |= {head_file(head.entry.slug): as_script(head) for head in heads}
    files |= table_files(connection, {head.entry.run: head for head in heads})
    files[CATALOG_FILE] = as_script(catalog)
    files["changes.js"] = as_script(Changes(_VERSION, _VERSION, {}))
    files["pulse.js"] = as_script(Pulse("scan", time.time(), 0, socket.gethostname()))
    page = render(
        "single",
        root="",
        title=config.site.title,
        catalog=catalog,
        sections=catalog.sections,
        # With no `<`, nothing in the text can end its script element.
        files={name: json_of(script).decode().replace("<", "\\u003c") for name, script in files.items()},
        style=asset("app.css"),
        scripts=[asset(name).replace("</script", "<\\/script") for name in ("vega.js", "app.js")],
    )
    try:
        with staged(destination.parent) as staging:
            staging.write(destination.name, page)
    except OSError as error:
        raise UserError(f"Cannot write {destination} ({error.strerror}); choose another file.") from error
    return [destination]
