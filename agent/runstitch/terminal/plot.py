"""`runstitch plot`."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from rich.console import Group
from rich.live import Live

from runstitch.library import Store
from runstitch.query.comparing import usual_runs
from runstitch.terminal.chart import MOST_CURVES, chart
from runstitch.terminal.screen import Screen, text
from runstitch.terminal.wording import left_out

_POLL_SECONDS = 1


def plot(screen: Screen, store: Store, metric: str, names: Sequence[str], **options: Any) -> Group:
    """`options` are those of `chart`."""
    runs, omitted = (store.runs(names), {}) if names else usual_runs(store, metric)
    keys = store.resolve(metric, [run.run for run in runs])
    omitted |= {run.run: "without this metric" for run in runs if run.run not in keys}
    able = [run for run in runs if run.run in keys]
    newest = sorted(able, key=lambda run: (run.is_live, run.active_at), reverse=True)
    omitted |= {run.run: f"older than the {MOST_CURVES} that fit" for run in newest[MOST_CURVES:]}
    labels = {run.run: screen.name(run) for run in able if run.run not in omitted}
    height = max(min(screen.console.height - len(labels) - 5, screen.width // 4), 8)
    drawn = chart(screen, store, {run: keys[run] for run in labels}, names=labels, height=height, **options)
    return Group(drawn, *(text(sentence, "dim") for sentence in left_out(omitted)))


def follow(screen: Screen, store: Store, draw: Callable[[], Group]) -> None:
    """Draw again after each commit, and when the window changes its size, until Ctrl-C."""
    with Live(console=screen.console, auto_refresh=False) if screen.is_terminal else nullcontext() as live:
        while True:
            size = screen.console.size
            if live:
                live.update(draw(), refresh=True)
            else:
                screen.print(draw(), "")
            while not store.is_behind() and size == screen.console.size:
                time.sleep(_POLL_SECONDS)
            store.refresh()
