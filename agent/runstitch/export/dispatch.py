"""Opens the store and hands it to the export that was asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.export.data import export_database, export_rows
from runstitch.export.look import Look
from runstitch.export.selection import choose_runs
from runstitch.store import head
from runstitch.store.engine import Connection
from runstitch.store.snapshot import open_snapshot

_SINGLE_FILES = ("csv", "parquet", "html", "duckdb")


@dataclass(frozen=True)
class Request:
    destination: Path
    format: str
    runs: Sequence[str]
    all_rows: bool
    notices: Sequence[str]
    metrics: Sequence[str] = ()
    look: Look = field(default_factory=Look)


def export_to(out: Path, config: Config, request: Request) -> list[Path]:
    """Return the files written."""
    if Path(os.path.realpath(request.destination)) == out / head.FILE_NAME:
        raise UserError(f"{request.destination} is the store itself; choose another name for the export.")
    if request.format in _SINGLE_FILES and (request.destination.is_dir() or str(request.destination) == "-"):
        example = Path(request.destination if request.destination.is_dir() else "", f"runs.{request.format}")
        raise UserError(
            f"This export is one file, which {request.destination} is not; name one, as {example}."
        )
    if request.format in _SINGLE_FILES and (request.metrics or request.look != Look()):
        raise UserError(
            "--metric, --smooth and --size are for figures; leave them out, or export png, svg or pdf."
        )
    if request.runs and request.format == "duckdb":
        raise UserError("A DuckDB export holds the whole store; leave out --run, or export Parquet.")
    with open_snapshot(out) as connection:
        try:
            return _export(connection, config, request, out / "site")
        except (OSError, duckdb.IOException) as error:
            cause = getattr(error, "strerror", None) or error
            raise UserError(f"Cannot write {request.destination} ({cause}); choose another place.") from error


def _export(connection: Connection, config: Config, request: Request, site: Path) -> list[Path]:
    destination = request.destination
    if request.format == "duckdb":
        export_database(connection, destination)
        return [destination]
    runs = choose_runs(connection, request.runs)
    if request.format in ("csv", "parquet"):
        export_rows(connection, destination, runs, request.all_rows, as_parquet=request.format == "parquet")
        return [destination]
    if request.format == "html":
        from runstitch.export.single_page import export_single_page

        return export_single_page(connection, config, destination, runs, request.notices, site)
    from runstitch.export.figures import export_figures

    return export_figures(
        connection, config, destination, request.runs, request.format, request.metrics, request.look, site
    )
