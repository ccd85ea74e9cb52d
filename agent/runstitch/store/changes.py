"""Takes the change set from ingest to the SQL models, so that a build reads what is new and no more."""

import functools
from collections.abc import Mapping
from pathlib import Path

from runstitch.store import building
from runstitch.store.engine import FRUGAL_LIMITS, Connection, frugally, run_script
from runstitch.store.planning import planned_for_size
from runstitch.store.scripts import scripts
from runstitch.store.segments import Listing

NO_STEP = 1 << 62
"""The first changed step of a part whose points are all as they were."""

ChangedParts = Mapping[int, int | None]
"""For each part, the first step at which its points changed; None if any of them may have."""


def list_parts(connection: Connection, changed: ChangedParts) -> None:
    connection.execute(
        "create or replace temp table changed_parts as"
        " select unnest(?::json::integer[]) as id, unnest(?::json::bigint[]) as from_step",
        [str(list(changed)), str(list(changed.values())).replace("None", "null")],
    )


def build_changed(connection: Connection, out: Path, changed: ChangedParts) -> None:
    """Bring the lineage and all that derives from it up to date, or change nothing."""
    listing = Listing(connection, out)

    @functools.cache
    def needed() -> dict[str, bool]:
        query = scripts("upkeep")["changed_segments.sql"]
        return dict(run_script(connection, query).fetchall()) if listing.has_segments("points") else {}

    def narrow(sql: str, is_unsettled: bool) -> str:
        files = {file for file, has_unsettled in needed().items() if has_unsettled or not is_unsettled}
        return sql.replace("from stored_points", f"from ({listing.rows('points', files)})")

    list_parts(connection, changed)
    rewrites = {
        "changed_points": functools.partial(narrow, is_unsettled=False),
        "unsettled_points": functools.partial(narrow, is_unsettled=True),
    }
    build = functools.partial(building.build, connection, after="changed_parts", rewrites=rewrites)
    with planned_for_size(connection) as is_large:
        # Under a tight limit DuckDB hands back its memory every few queries, and then pays to get it again.
        frugally(connection, build, FRUGAL_LIMITS if is_large else ())
