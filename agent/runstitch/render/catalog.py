"""The catalog: the list of runs, and what holds for all of them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from runstitch.config.schema import Config
from runstitch.query.names import natural_order
from runstitch.render.colors import PALETTE, assign_colors
from runstitch.render.headline import ROLE_TITLES, headline_keys
from runstitch.render.names import short_labels
from runstitch.render.pages import render
from runstitch.render.payloads import as_script, read_script
from runstitch.render.queries import Row, source
from runstitch.render.records import Catalog, Entry, Listing
from runstitch.render.smoothing import configured
from runstitch.store.engine import Connection

CATALOG_FILE = "catalog.js"


def build_catalog(
    config: Config,
    entries: Iterable[Entry],
    *,
    version: str,
    problems: Sequence[Row],
    notices: Sequence[str],
    earlier_colors: Mapping[str, str],
) -> Catalog:
    listed = sorted(entries, key=lambda entry: natural_order(entry.run))
    return Catalog(
        version=version,
        entries=listed,
        colors=assign_colors(
            {entry.run: (entry.project, entry.activity) for entry in listed}, earlier_colors
        ),
        short_labels=short_labels({entry.run: entry.label for entry in listed}),
        palette=PALETTE,
        headline=[(key, ROLE_TITLES.get(key)) for key in headline_keys(config)],
        metrics={metric: (settings.name, settings.note) for metric, settings in config.metrics.items()},
        smoother=configured(config),
        settings={
            "gap": config.smoothing.gap,
            "window": config.smoothing.window,
            "baseline": config.site.baseline,
            "problems": len(problems),
        },
        sections={
            "notices": render("parts/notices", notices=notices),
            "problems": render("parts/problems", problems=problems),
        },
    )


def table_files(connection: Connection, listings: Mapping[str, Listing]) -> dict[str, bytes]:
    """What the reader's own columns need: each run's values, and the settings that differ."""
    settings: dict[str, dict[str, str | None]] = {}
    differences = connection.execute(source("differences")).fetchall() if len(listings) > 1 else []
    for key, run, value in differences:
        if run in listings:
            settings.setdefault(key, {})[listings[run].entry.slug] = value
    return {
        "settings.js": as_script(list(settings.items())),
        "values.js": as_script(
            [(listings[run].entry.slug, listings[run].values) for run in sorted(listings)]
        ),
    }


class _Colors(Struct):
    """All that is read of a catalog, which may be of another release."""

    colors: dict[str, str]


def published_colors(site: Path) -> dict[str, str]:
    """The colours that the site in this folder has given its runs."""
    catalog = read_script(site / CATALOG_FILE, _Colors)
    return catalog.colors if catalog else {}
