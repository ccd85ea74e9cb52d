"""How the daemon and the runs are, from the output folder alone. It writes nothing there."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TextIO

from msgspec import Struct

from runstitch.errors import UserError
from runstitch.export.results import printable, write_table
from runstitch.pipeline.locking.claims import Claim, read_claims
from runstitch.render.bundle import HOW_TO_BUNDLE, is_bundled
from runstitch.render.wording import counted, duration
from runstitch.store import condition, head, recovery
from runstitch.store.snapshot import open_snapshot

_SHOWN_ROWS = 30
_RUNS = "select run, label, state, last_step from runs order by last_activity desc, run"
_ALERTS = "select run, kind, step, message from alerts order by run, kind, step"


class Daemon(Struct):
    state: Literal["watching", "scanning", "stopped", "dead"]
    host: str | None = None
    pid: int | None = None
    started_at: datetime | None = None
    heartbeat_at: datetime | None = None
    published_at: datetime | None = None


class Run(Struct):
    run: str
    label: str
    state: str
    last_step: int | None


class Alert(Struct):
    run: str
    kind: str
    step: int | None
    message: str


class Status(Struct):
    daemon: Daemon
    notices: list[str]
    site: str | None = None
    runs: list[Run] = []
    alerts: list[Alert] = []
    problems: int = 0


def read_status(out: Path, now: float) -> Status:
    try:
        claim = next(iter(read_claims(out)), None)
        has_store = (out / head.FILE_NAME).exists()
    except OSError as error:
        raise UserError(f"Cannot read {out} ({error.strerror}); check --out and its permissions.") from error
    status = Status(_daemon(claim, now), list(claim.holder.notices) if claim and claim.holder else [])
    if not is_bundled():
        status.notices.append(f"Charts need the internet, as the Vega bundle is missing; {HOW_TO_BUNDLE}.")
    if fault := recovery.head_fault(out):
        status.notices.append(fault)
    elif has_store:
        status.site = str(out / "site" / "index.html")
        with open_snapshot(out) as connection:
            status.notices += condition.warnings(connection, out)
            status.runs = [Run(*row) for row in connection.execute(_RUNS).fetchall()]
            status.alerts = [Alert(*row) for row in connection.execute(_ALERTS).fetchall()]
            [(status.problems,)] = connection.execute("select count(*) from problems").fetchall()
    return status


def write_status(status: Status, out: Path, now: float, stream: TextIO) -> None:
    print(printable(_describe(status.daemon, now)), file=stream)
    for notice in status.notices:
        print(f"warning: {printable(notice)}", file=stream)
    if not status.site:
        print(f"There is no store in {out} yet.", file=stream)
        return
    totals = [counted(len(status.runs), "run"), counted(len(status.alerts), "alert")]
    print(f"{', '.join(totals)}, {counted(status.problems, 'problem')}. Open {status.site}", file=stream)
    _write_rows("runs", ["run", "state", "last_step"], status.runs, stream)
    _write_rows("alerts", ["run", "kind", "step", "message"], status.alerts, stream)
    if status.problems:
        print('\n`runstitch sql "from problems"` lists what could not be read.', file=stream)


def _daemon(claim: Claim | None, now: float) -> Daemon:
    if not claim:
        return Daemon("stopped")
    daemon = Daemon("watching" if claim.is_alive(now) else "dead", heartbeat_at=_moment(claim.beat_at))
    if holder := claim.holder:
        daemon.host, daemon.pid = holder.process.host, holder.process.pid
        daemon.started_at, daemon.published_at = _moment(holder.started_at), _moment(holder.published_at)
        if daemon.state == "watching" and holder.command == "scan":
            daemon.state = "scanning"
    return daemon


def _moment(epoch: float | None) -> datetime | None:
    return datetime.fromtimestamp(int(epoch), UTC) if epoch else None


def _describe(daemon: Daemon, now: float) -> str:
    def age(moment: datetime | None) -> str:
        return duration(max(now - moment.timestamp(), 1)) if moment else "a while"

    who = f" (pid {daemon.pid} on {daemon.host})" if daemon.pid else ""
    match daemon.state:
        case "stopped":
            return "No daemon is running; `runstitch watch --detach` starts one."
        case "dead":
            return (
                f"No daemon is running: the last{who} died, {age(daemon.heartbeat_at)} ago;"
                " `runstitch watch --detach` takes over."
            )
        case "scanning":
            return f"A scan{who} has been running for {age(daemon.started_at)}."
    progress = (
        f"last update {age(daemon.published_at)} ago" if daemon.published_at else "still on its first read"
    )
    return (
        f"The daemon{who} has been running for {age(daemon.started_at)}:"
        f" heartbeat {age(daemon.heartbeat_at)} ago, {progress}."
    )


def _write_rows(view: str, columns: list[str], rows: list[Run] | list[Alert], stream: TextIO) -> None:
    if rows:
        print(file=stream)
        write_table(columns, ([getattr(row, name) for name in columns] for row in rows[:_SHOWN_ROWS]), stream)
    if len(rows) > _SHOWN_ROWS:
        print(f'and {len(rows) - _SHOWN_ROWS:,} more: `runstitch sql "from {view}"`', file=stream)
