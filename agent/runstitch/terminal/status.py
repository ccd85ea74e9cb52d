"""`runstitch status`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.padding import Padding

from runstitch.daemon.status import Health, describe
from runstitch.library import Store
from runstitch.query import Alert, Reader, Run
from runstitch.query.changes import Changes
from runstitch.query.outlines import TREND_SLICES, headline_metrics, outlines
from runstitch.query.standing import by_urgency, group_alerts, pressing, worth_listing
from runstitch.render import digest
from runstitch.render.wording import counted
from runstitch.terminal import figures
from runstitch.terminal.screen import Cell, Screen, section, state, text
from runstitch.terminal.wording import alert_list

_MOST_ALERTS = 6
_MOST_CHANGES = 15
_METRIC_WIDTH = 10
_NARROW_SCREEN, _NARROW_SPARKLINE = 100, 8


class Request(NamedTuple):
    names: Sequence[str]
    since: datetime | None
    show_all: bool
    now: datetime


def status_object(health: Health, store: Store | None, request: Request) -> dict[str, object]:
    found: dict[str, object] = {"daemon": health.daemon, "notices": _notices(health, store)}
    if not store:
        return found | {"site": None, "runs": [], "alerts": [], "problems": 0}
    chosen = store.among(request.names)
    found |= {
        "site": _site(store),
        "runs": store.rows(f"from runs where {chosen} order by last_activity desc, run"),
        "alerts": store.rows(f"from alerts where {chosen} order by run, kind, step"),
        "problems": _problems(store),
    }
    return found | ({"changes": store.since(request.since, request.names)} if request.since else {})


def status_lines(
    screen: Screen, health: Health, store: Store | None, request: Request
) -> Iterator[RenderableType]:
    daemon = health.daemon
    yield text(describe(daemon, request.now.timestamp()), "red" if daemon.state == "dead" else "dim")
    for notice in _notices(health, store):
        yield text(f"warning: {notice}", "yellow")
    if not store:
        yield text(f"There is no store in {health.out} yet.")
    elif request.since:
        yield from _changes(screen, store.since(request.since, request.names), request.show_all, request.now)
    else:
        yield from _overview(screen, store, request)
        yield ""
        if problems := _problems(store):
            yield text(
                f'{counted(problems, "problem")} in reading: `runstitch sql "from problems"`', "yellow"
            )
        yield text(f"Open {_site(store)}", "dim")


def _notices(health: Health, store: Store | None) -> list[str]:
    return list(dict.fromkeys(health.notices + (store.warnings() if store else [])))


def _site(store: Store) -> str:
    return str(store.out / "site" / "index.html")


def _problems(reader: Reader) -> int:
    return int(reader.rows("select count(*) as problems from problems")[0]["problems"])


def _overview(screen: Screen, reader: Reader, request: Request) -> Iterator[RenderableType]:
    names, _, show_all, now = request
    alerts = reader.alerts(names)
    runs = by_urgency(reader.runs(names), alerts, now)
    shown = runs if show_all or names else worth_listing(runs, now)
    if not runs:
        yield text("There are no runs yet.")
    if shown:
        yield ""
        yield _runs(screen, reader, shown, now)
    if folded := _folded(runs, shown):
        yield text(f"Not shown: {folded}. `--all` lists them.", "dim")
    yield from _alerts(screen, runs, alerts, show_all, now)


def _runs(screen: Screen, reader: Reader, runs: Sequence[Run], now: datetime) -> RenderableType:
    keys, roles = headline_metrics(reader, runs), reader.roles()
    curves = {curve.run: curve for curve in outlines(reader, list(keys.items()), TREND_SLICES)}
    is_narrow = screen.console.width < _NARROW_SCREEN
    bars = _NARROW_SPARKLINE if is_narrow else figures.SPARK_WIDTH
    titles = {
        run: next((role for role, played in roles.items() if played.get(run) == key), key)
        for run, key in keys.items()
    }
    titles = {
        run: title if len(title) <= _METRIC_WIDTH or not is_narrow else f"…{title[1 - _METRIC_WIDTH :]}"
        for run, title in titles.items()
    }
    only_title = next(iter(titles.values())) if len(set(titles.values())) == 1 else None

    def row(run: Run) -> list[Cell]:
        curve = curves.get(run.run)
        return [
            text(screen.name(run), "" if run.is_listed else "dim"),
            state(run.state),
            (figures.progress(run) or "") + ("?" if run.doubt else ""),
            None if only_title else text(titles.get(run.run), "dim"),
            figures.latest(curve) if curve else None,
            figures.sparkline(curve, bars) if curve else None,
            figures.brief(run.seconds_per_step),
            figures.brief(run.eta_seconds),
            figures.age(run.last_activity, now),
        ]

    headers = [
        "run",
        "state",
        ">step",
        "metric",
        f">{only_title or 'latest'}  ",
        "curve",
        ">pace",
        ">left",
        ">seen",
    ]
    table = screen.table(headers, [row(run) for run in runs], spare=[">pace", ">seen", "curve", ">left"])
    if any(run.doubt for run in runs):
        return Group(table, text("? The curve is in doubt: `runstitch show RUN` says why.", "dim"))
    return table


def _folded(runs: Sequence[Run], shown: Sequence[Run]) -> str:
    listed = {run.run for run in shown}
    counts = Counter(
        "hidden" if run.hidden else run.state if run.is_listed else "that did not train"
        for run in runs
        if run.run not in listed
    )
    return ", ".join(f"{count:,} {what}" for what, count in counts.most_common())


def _alerts(
    screen: Screen, runs: Sequence[Run], alerts: Sequence[Alert], show_all: bool, now: datetime
) -> Iterator[RenderableType]:
    groups = every_group = group_alerts(alerts)
    if not show_all:
        groups = pressing(groups, worth_listing(runs, now))[:_MOST_ALERTS]
    if groups:
        longest = None if show_all else 2 * screen.console.width
        yield section("Alerts", alert_list(groups, now, {run.run: screen.name(run) for run in runs}, longest))
    if rest := len(every_group) - len(groups):
        yield text(f"Not shown: {counted(rest, 'other alert')}. `--all` lists them.", "dim")


def _changes(screen: Screen, changes: Changes, show_all: bool, now: datetime) -> Iterator[RenderableType]:
    yield ""
    yield text(digest.opening(changes))
    for heading, runs in digest.sections(changes).items():
        parts: list[RenderableType] = []
        for changed in runs if show_all else runs[:_MOST_CHANGES]:
            name = text(f"{screen.name(changed.run)}: ", "bold")
            parts.append(name + state(changed.run.state) + text(f" {digest.standing(changed, now)}"))
            lines = [
                *map(text, digest.details(changed)),
                *(text(w, "yellow") for w in digest.warnings(changed)),
            ]
            parts += (Padding(line, (0, 0, 0, 2), expand=False) for line in lines)
        if not show_all and len(runs) > _MOST_CHANGES:
            parts.append(text(f"And {len(runs) - _MOST_CHANGES:,} more. `--all` lists them.", "dim"))
        yield section(heading, *parts)
    for caveat in digest.caveats(changes):
        yield text(caveat, "dim")
