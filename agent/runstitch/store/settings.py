"""Puts the configuration into the tables that the SQL reads."""

import tomllib
from importlib.resources import files

import duckdb
import msgspec

from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.store.derived import compile_derived
from runstitch.store.engine import Connection
from runstitch.store.tables import insert


def write_settings(connection: Connection, config: Config) -> None:
    _check_pattern(connection, "run_pattern", config.run_pattern)
    _check_pattern(connection, "group_pattern", config.group_pattern)
    tables: dict[str, list[dict[str, object]]] = {
        "settings": [
            {
                "run_pattern": config.run_pattern,
                "group_pattern": config.group_pattern,
                "overlap": config.overlap,
                "ema_weight": config.smoothing.ema,
                "mean_window": config.smoothing.window,
                "gap_intervals": config.smoothing.gap,
                "layout": msgspec.json.encode(config.layout).decode(),
            }
        ],
        "run_settings": [
            {
                "run": name,
                "label": run.label,
                "color": run.color,
                "seed_group": run.group,
                "roots": run.roots,
                "jobs": [str(job) for job in run.jobs],
                "stages": run.stages,
                "hidden": run.hidden,
                "tags": run.tags,
                "note": run.note,
                "notes": [{"step": int(step), "note": note} for step, note in run.notes.items()],
                "position": position,
            }
            for position, (name, run) in enumerate(config.runs.items())
        ],
        "alert_settings": [
            {"silent_kinds": config.alerting.silent_kinds, "grace": 60 * config.alerting.grace_minutes}
        ],
        "derived_metrics": compile_derived(connection, config.derived),
        "metric_notes": [
            {"metric": key, "name": metric.name, "note": metric.note}
            for key, metric in config.metrics.items()
        ],
        "role_patterns": [
            {"role": role, "pattern": pattern, "preference": preference}
            for preference, (role, pattern) in enumerate(_role_patterns(config))
        ],
    }
    for table, rows in tables.items():
        connection.execute(f"delete from {table}")
        insert(connection, table, rows)


def _role_patterns(config: Config) -> list[tuple[str, str]]:
    built_in = tomllib.loads((files("runstitch") / "config" / "roles.toml").read_text("utf-8"))
    return [
        *((metric.role, key) for key, metric in config.metrics.items() if metric.role),
        *((role, pattern) for role, patterns in config.roles.items() for pattern in patterns),
        *((role, pattern) for role, patterns in built_in.items() for pattern in patterns),
    ]


def _check_pattern(connection: Connection, key: str, pattern: str | None) -> None:
    try:
        connection.execute("select regexp_matches('', ?::varchar)", [pattern]).fetchall()
    except duckdb.Error as error:
        raise UserError(
            f"`{key}` is not a pattern that DuckDB can run; leave out look-arounds and back-references."
        ) from error
