"""Takes the change set from ingest to the SQL models, so that a build reads what is new and no more."""

from collections.abc import Mapping
from pathlib import Path

from runstitch.store import models
from runstitch.store.engine import Connection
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
    """Bring the derived tables up to date. The lineage must be, with its changes in `restitched_runs`."""
    list_parts(connection, changed)
    models.build_steps(connection, ["changed_runs"], given=["changed_parts", "restitched_runs"])
    needed = dict(connection.execute(scripts("upkeep")["changed_segments.sql"]).fetchall())
    listing = Listing(connection, out)
    narrowed = {"changed_points": set(needed), "unsettled_points": set(filter(needed.get, needed))}
    for view, files in narrowed.items():
        rows = listing.rows("points", files)
        connection.execute(models.graph()[view].update.replace("from stored_points", f"from ({rows})"))
    models.build(connection, after="changed_parts", given=["restitched_runs", "changed_runs", *narrowed])
