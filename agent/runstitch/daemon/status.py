"""How the daemon is, from the output folder alone. It writes nothing there."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from runstitch.errors import UserError
from runstitch.pipeline.locking.claims import Claim, read_claims
from runstitch.render.bundle import HOW_TO_BUNDLE, is_bundled
from runstitch.render.wording import duration
from runstitch.store import head, recovery


class Daemon(Struct):
    state: Literal["watching", "scanning", "stopped", "dead"]
    host: str | None = None
    pid: int | None = None
    started_at: datetime | None = None
    heartbeat_at: datetime | None = None
    published_at: datetime | None = None


class Health(Struct):
    out: Path
    daemon: Daemon
    notices: list[str]
    has_store: bool


def read_health(out: Path, now: float) -> Health:
    try:
        claim = next(iter(read_claims(out)), None)
        has_store = (out / head.FILE_NAME).exists()
    except OSError as error:
        raise UserError(f"Cannot read {out} ({error.strerror}); check --out and its permissions.") from error
    notices = list(claim.holder.notices) if claim and claim.holder else []
    if not is_bundled():
        notices.append(f"Charts need the internet, as the Vega bundle is missing; {HOW_TO_BUNDLE}.")
    if fault := recovery.head_fault(out):
        notices.append(fault)
    return Health(out, _daemon(claim, now), notices, has_store and not fault)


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


def describe(daemon: Daemon, now: float) -> str:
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
