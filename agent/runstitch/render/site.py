"""Keeps a site folder up to date, rewriting as little as it can.

A new step rewrites its run's head and page, and `changes.js`. The overview and the catalog grow with the
number of runs, so they wait for a change of shape, such as a new run, state or alert; open pages patch
their rows from the heads. The files are the only record of what was written, so any process can carry on.
"""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb

from runstitch.config.schema import Config
from runstitch.render.assets import asset, asset_names, code_version
from runstitch.render.bundle import CDN_SCRIPTS, is_bundled
from runstitch.render.catalog import CATALOG_FILE, build_catalog, published_colors, table_files
from runstitch.render.heads import HeadMaker, head_file, page_file
from runstitch.render.names import slug
from runstitch.render.pages import render
from runstitch.render.payloads import as_script, fingerprint, read_script
from runstitch.render.queries import Row, rows, source
from runstitch.render.records import Catalog, Changes, Head, Listing, Pulse
from runstitch.render.staging import Staging, staged
from runstitch.store import segments
from runstitch.store.engine import Connection

__all__ = ["Pulse", "Site"]

_OWN_FOLDERS = ("assets", "data", "runs")
_OVERVIEW_FILES = {"index.html", CATALOG_FILE, "values.js", "settings.js"}
_RUNS_AT_ONCE = 250


class Site:
    def __init__(self, folder: Path, config: Config) -> None:
        self._folder = folder
        self._config = config
        self._edition = fingerprint(code_version(), config)
        self._listings: dict[str, Listing] = {}
        self._failures: dict[str, tuple[str, str]] = {}
        """For each run that could not be drawn, at which version, and why."""
        self._catalog = read_script(folder / CATALOG_FILE, Catalog)
        self._changes = read_script(folder / "changes.js", Changes)
        self._problems: list[Row] = []
        self._has_published = False
        self.colors = self._catalog.colors if self._catalog else published_colors(folder)

    def publish(
        self, connection: Connection, revisions: Mapping[str, str], notices: Sequence[str] = ()
    ) -> None:
        """`revisions` has, for every run, a token that changes whenever anything about the run does.

        If this raises, as on a full disk, the site is as it was and a later call catches up.
        """
        present = self._list_files()
        versions = {run: fingerprint(self._edition, token) for run, token in revisions.items()}
        listings = {run: listing for run in revisions if (listing := self._intact_listing(run, present))}
        self._failures = {run: why for run, why in self._failures.items() if why[0] == versions.get(run)}
        stale = [
            run
            for run in revisions
            if (run not in listings or listings[run].entry.version != versions[run])
            and run not in self._failures
        ]
        assets = {f"assets/{name}": name for name in asset_names()}
        is_new_edition = not self._changes or self._changes.edition != self._edition
        self._problems = rows(connection, source("problems"))
        with staged(self._folder) as staging:
            for file, name in assets.items():
                if is_new_edition or file not in present:
                    staging.write(file, asset(name))
            if "pulse.js" not in present:
                staging.write("pulse.js", as_script(None))
            reusable = {} if is_new_edition else listings
            for start in range(0, len(stale), _RUNS_AT_ONCE):
                batch = {run: versions[run] for run in stale[start : start + _RUNS_AT_ONCE]}
                listings |= self._write_runs(staging, connection, batch, reusable)
            notices = [*notices, *(notice for _, notice in self._failures.values())]
            catalog = self._refresh_overview(staging, connection, listings, notices, present)
            changes = Changes(self._edition, catalog.version, _moved_on(listings, catalog))
            if changes != self._changes or "changes.js" not in present:
                staging.write("changes.js", as_script(changes))
        self._listings, self._catalog, self._changes, self._has_published = listings, catalog, changes, True
        self.colors = catalog.colors
        for file in present.difference(*map(_files_of, listings.values())):
            if file.startswith(("data/", "runs/")):
                (self._folder / file).unlink(missing_ok=True)

    def beat(self, pulse: Pulse) -> None:
        with staged(self._folder) as staging:
            staging.write("pulse.js", as_script(pulse))

    def _list_files(self) -> set[str]:
        found: set[str] = set()
        for prefix in ("", *(f"{name}/" for name in _OWN_FOLDERS)):
            try:
                with os.scandir(self._folder / prefix) as listing:
                    # NFS keeps a replaced file that is still open under a name that cannot be removed.
                    found.update(
                        prefix + file.name for file in listing if file.is_file() and file.name[:4] != ".nfs"
                    )
            except FileNotFoundError:
                continue
        return found

    def _intact_listing(self, run: str, present: set[str]) -> Listing | None:
        listing = self._listings.get(run)
        if not listing and head_file(slug(run)) in present:
            listing = read_script(self._folder / head_file(slug(run)), Listing)
            listing = listing and _listing_of(listing)
        return listing if listing and present.issuperset(_files_of(listing)) else None

    def _write_runs(
        self,
        staging: Staging,
        connection: Connection,
        versions: Mapping[str, str],
        intact: Mapping[str, Listing],
    ) -> dict[str, Listing]:
        """A run that cannot be drawn keeps its last page, and costs no other run its own."""
        earlier = {
            run: head
            for run in versions
            if run in intact and (head := read_script(self._folder / head_file(slug(run)), Head))
        }
        written = {}
        kept = {name for head in earlier.values() for name in head.files}

        def write(name: str, content: bytes) -> None:
            if name not in kept:
                staging.write(name, content)

        try:
            maker = HeadMaker(connection, self._config, write, self._folder, self._has_published)
            for head in maker.make(versions, earlier, self._problems):
                name = head.entry.slug
                staging.write(
                    page_file(name), self._page("run", "../", entry=head.entry, sections=head.sections)
                )
                staging.write(head_file(name), as_script(head))
                written[head.entry.run] = _listing_of(head)
        except Exception as error:
            # A full disk, a halt or a damaged segment is no fault of one run, and the pipeline can mend it.
            if isinstance(error, OSError | duckdb.InterruptException) or f"/{segments.FOLDER}/" in str(error):
                raise
            left = [run for run in versions if run not in written]
            if len(versions) == 1:
                cause = " ".join(str(error).split())[:200] or type(error).__name__
                notice = f"The page of `{left[0]}` could not be brought up to date: {cause}"
                logging.getLogger("runstitch").warning(notice)
                logging.getLogger("runstitch").debug("Its traceback:", exc_info=True)
                self._failures[left[0]] = (versions[left[0]], notice)
            else:
                for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
                    written |= self._write_runs(
                        staging, connection, {run: versions[run] for run in half}, intact
                    )
        return written

    def _refresh_overview(
        self,
        staging: Staging,
        connection: Connection,
        listings: Mapping[str, Listing],
        notices: Sequence[str],
        present: set[str],
    ) -> Catalog:
        # A notice may quote a path that is not UTF-8.
        notices = [notice.encode(errors="replace").decode() for notice in notices]
        shape = fingerprint(
            self._edition, {run: one.shape for run, one in listings.items()}, self._problems, notices
        )
        earlier = self._catalog
        if (
            earlier
            and earlier.version.startswith(shape)
            and present >= _OVERVIEW_FILES
            # A one-off scan brings the HTML itself up to date, for readers that run no scripts.
            and (self._has_published or not _moved_on(listings, earlier))
        ):
            return earlier
        catalog = build_catalog(
            self._config,
            (listing.entry for listing in listings.values()),
            version=shape + fingerprint({run: one.entry.version for run, one in listings.items()}),
            problems=self._problems,
            notices=notices,
            earlier_colors=self.colors,
        )
        for name, content in table_files(connection, listings).items():
            staging.write(name, content)
        staging.write("index.html", self._page("overview", "", catalog=catalog, sections=catalog.sections))
        staging.write(CATALOG_FILE, as_script(catalog))
        return catalog

    def _page(self, template: str, root: str, **context: object) -> str:
        vega = [f"{root}assets/vega.js"] if is_bundled() else CDN_SCRIPTS
        title = self._config.site.title
        return render(template, root=root, edition=self._edition, vega=vega, title=title, **context)


def _listing_of(head: Listing) -> Listing:
    """A copy, since raw JSON keeps alive the whole file that it was read from."""
    return Listing(head.entry, head.shape, head.files, head.values.copy())


def _files_of(listing: Listing) -> list[str]:
    return [page_file(listing.entry.slug), head_file(listing.entry.slug), *listing.files]


def _moved_on(listings: Mapping[str, Listing], catalog: Catalog) -> dict[str, str]:
    listed = {entry.run: entry.version for entry in catalog.entries}
    entries = (listing.entry for listing in listings.values())
    return {entry.slug: entry.version for entry in entries if listed.get(entry.run) != entry.version}
