"""Fills `part_places`, the one input of the lineage that Python works out."""

import msgspec

from runstitch.config.layout import LayoutSettings
from runstitch.layout.chart_lines import Writers
from runstitch.layout.copies import Declared, original_path, place_of_copy
from runstitch.layout.places import Place, place_of
from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts
from runstitch.store.tables import delete, insert

_TRACKERS = ("wandb", "mlflow")


def place_parts(connection: Connection, is_everything: bool) -> list[int]:
    """Return the parts that are new or have moved. With `is_everything`, all are stitched anew."""
    if is_everything:
        connection.execute("delete from part_places; delete from stitched_parts; delete from run_digests")
    queries = scripts("placing")
    rows = connection.execute(queries["parts_to_place.sql"]).fetchall()
    if not rows:
        return []
    [(layout,)] = connection.execute("select layout from settings").fetchall()
    settings = msgspec.json.decode(layout or "{}", type=LayoutSettings)
    has_copies = any(is_copy for *_, is_copy, _ in rows)
    roots = (
        [root for (root,) in connection.execute(queries["known_roots.sql"]).fetchall()] if has_copies else []
    )
    placed: dict[int, Place] = {}
    lines = _chart_lines(connection, {row[0]: row[1] for row in rows if row[3] == "tensorboard"})
    for part_id, own_path, origin, kind, declared, is_copy, earlier_root in rows:
        path, line = lines.get(part_id, (own_path, None))
        unpacked = original_path(path, origin)
        if is_copy:
            place = place_of_copy(unpacked, declared and Declared(**declared), roots, settings)
        else:
            place = place_of(unpacked, settings, kind in _TRACKERS)
        if place.root != earlier_root:
            placed[part_id] = msgspec.structs.replace(place, chart_line=line)
    delete(connection, "part_places", "part_id", placed)
    connection.execute("delete from part_places where part_id not in (select part_id from parts)")
    insert(connection, "part_places", [msgspec.structs.asdict(p) | {"part_id": i} for i, p in placed.items()])
    return list(placed)


def _chart_lines(connection: Connection, event_files: dict[int, str]) -> dict[int, tuple[str, str]]:
    """A file that holds one line of a chart takes the place of its writer's own file."""
    if not event_files:
        return {}
    known = connection.execute(
        "select path from files where contains(base_name(path), 'tfevents')"
    ).fetchall()
    writers = Writers(path for (path,) in known)
    nested = [part_id for part_id, path in event_files.items() if writers.above(path)]
    tags = (
        connection.execute(scripts("placing")["lone_tags.sql"], {"parts": nested}).fetchall()
        if nested
        else []
    )
    return {part_id: line for part_id, tag in tags if (line := writers.line_of(event_files[part_id], tag))}
