"""The panels of figures, with the colours, smoothing and words of the site's charts."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import TypeVar

from runstitch import charts
from runstitch.config.schema import Config
from runstitch.export.look import Look
from runstitch.export.panel import Panel
from runstitch.export.selection import site_colors
from runstitch.render import wording
from runstitch.render.colors import PALETTE, told_apart
from runstitch.render.headline import ROLE_TITLES, metric_title
from runstitch.render.heads import read_heads
from runstitch.render.names import short_labels
from runstitch.render.queries import Row, Sql, filled, rows, source
from runstitch.render.records import Head
from runstitch.render.smoothing import Smoother, configured, described
from runstitch.store.engine import Connection

T = TypeVar("T")
_MOST_COLUMNS, _SHARED_COLUMNS = 320, 3000
_LONGEST_LABEL = 64


@dataclass(frozen=True)
class _Curve:
    """The curves that share a `series` are drawn as their mean."""

    head: Head
    metric: str
    series: str
    color: str


class Panels:
    def __init__(
        self, connection: Connection, config: Config, runs: Sequence[str], look: Look, site: Path | None
    ) -> None:
        self._connection, self._config = connection, config
        self._smoother = look.smoother or configured(config)
        self.heads = list(read_heads(connection, config, runs).values())
        palette = site_colors(connection, site)
        entries = [head.entry for head in self.heads]
        own = {entry.run: entry.color or palette[entry.run] for entry in entries}
        self._colors = own | told_apart({entry.run: own[entry.run] for entry in entries if not entry.color})
        uses = Counter(entry.label for entry in entries)
        labels = {entry.run: entry.label if uses[entry.label] == 1 else entry.run for entry in entries}
        self._labels = labels | short_labels(labels, _LONGEST_LABEL)

    def metrics_for(self, key: str) -> dict[str, str]:
        """For each run that has it, the metric that a role or a name stands for."""
        resolved = ((head, head.roles.get(key, key)) for head in self.heads)
        return {head.entry.run: metric for head, metric in resolved if metric in head.curves}

    def comparison(self, key: str, metrics: Mapping[str, str]) -> Panel:
        heads = [head for head in self.heads if head.entry.run in metrics]
        curves, legend = [], {}
        for place, members in enumerate(_grouped(heads, lambda head: head.entry.group or (head.entry.run,))):
            first = members[0].entry
            points = max(head.curves[metrics[head.entry.run]].tally.points for head in members)
            label = f"{self._labels[first.run]} ({points:,})"
            if len(members) > 1:
                label = f"{first.group} ({points:,}, n={len(members)})"
            legend[label] = color = self._colors[first.run]
            curves += [_Curve(head, metrics[head.entry.run], str(place), color) for head in members]
        panel = self._panel(ROLE_TITLES.get(key, key), curves)
        if len(legend) < len(curves):
            panel.remarks.append("band: ±1 std across seeds")
        if len(legend) > len(PALETTE):
            panel.remarks.append(f"{len(legend)} curves, too many to name")
        else:
            panel.remarks.append("points in brackets")
            panel.legend = legend
        return panel

    def curve(self, head: Head, metric: str, title: str, is_reward: bool = False) -> Panel:
        """One run's metric, with its resumes and what was set aside."""
        run = head.entry.run
        panel = self._panel(
            title, [_Curve(head, metric, run, self._colors[run])], is_alone=True, has_band=is_reward
        )
        if is_reward:
            band = (
                f"logged {head.deviation}"
                if head.deviation
                else f"rolling over {self._config.smoothing.window} points"
            )
            panel.remarks.append(f"band: ±1 std, {band}")
            panel.rows.append({"line": "zero"})
        tally = head.curves[metric].tally
        if metric in head.summary.components and tally.low == tally.high == 0:
            panel.title += " (no signal)"
        elif (change := head.summary.trends.get(metric)) is not None:
            panel.title += f" (trend {wording.signed(float(f'{change:.3g}'))})"
        return panel

    def role(self, head: Head, role: str) -> Panel | None:
        metric = head.roles.get(role)
        return self.curve(head, metric, ROLE_TITLES[role], role == "reward") if metric else None

    def histogram(self, head: Head) -> Panel | None:
        if not (bins := head.summary.histogram):
            return None
        figures = [f"{key} {wording.number(bins[0][key])}" for key in ("mean", "min", "max", "std")]
        colored = [row | {"color": self._colors[head.entry.run]} for row in bins]
        remarks = [f"count {bins[0]['points']:,}", *figures]
        return Panel("histogram", "Reward distribution", head.roles["reward"], "count", colored, remarks)

    def components(self, head: Head, chart: str) -> list[Panel]:
        """The parts of the reward together, as `curves` or a `stack`. Each counter has its own panel."""
        parts = [metric for metric in head.summary.components if metric in head.curves]
        panels = []
        for alike in _grouped(parts, lambda metric: head.curves[metric].counter):
            curves = [_Curve(head, metric, metric, color) for metric, color in zip(alike, cycle(PALETTE))]
            drawn = [*self._rows(curves), {"line": "zero"}]
            remarks = ["stacked as logged, without weights"] if chart == "stack" else []
            panel = Panel(chart, "Reward components", _x_title(curves), "reward", drawn, remarks)
            panel.remarks += described(map(self._smoother_of, curves))
            panel.legend = {self.component_name(head, one.metric): one.color for one in curves}
            panels.append(panel)
        return panels

    def component_name(self, head: Head, metric: str) -> str:
        title = metric_title(self._config, metric)
        return head.summary.components[metric] if title == metric else title

    def _panel(
        self, title: str, curves: Sequence[_Curve], is_alone: bool = False, has_band: bool = False
    ) -> Panel:
        metrics = sorted({one.metric for one in curves})
        if len(metrics) == 1 and (named := metric_title(self._config, metrics[0])) != metrics[0]:
            title = named
        y_title = metrics[0] if len(metrics) == 1 and metrics[0] != title else title.rpartition("/")[2]
        panel = Panel("curves", title, _x_title(curves), y_title, self._rows(curves, is_alone, has_band))
        panel.remarks += [*(metrics if len(metrics) > 1 else ()), *described(map(self._smoother_of, curves))]
        settings = (self._config.metrics.get(metric) for metric in metrics)
        panel.notes += [one.note for one in settings if one and one.note]
        noted: dict[str, list[str]] = {}
        for one in curves:
            label = self._labels[one.head.entry.run]
            counts_steps = not one.head.curves[one.metric].counter
            for note in one.head.notes:
                if note["metric"] == one.metric:
                    noted.setdefault(note["note"], []).append(label)
                elif note["step"] is not None and counts_steps:
                    text = note["note"] if len(curves) == 1 else f"{label}: {note['note']}"
                    panel.rows.append({"line": "note", "x": note["step"], "text": text})
            if is_alone and counts_steps:
                panel.rows += [{"line": "seam", "x": step} for step, _ in one.head.seams]
        panel.notes += [
            note if is_alone else f"{', '.join(labels)}: {note}" for note, labels in noted.items()
        ]
        return panel

    def _smoother_of(self, curve: _Curve) -> Smoother:
        return self._smoother or curve.head.smoothers[curve.metric]

    def _rows(self, curves: Sequence[_Curve], has_aside: bool = False, has_band: bool = False) -> list[Row]:
        sizes = Counter(one.series for one in curves)
        parts = []
        for alike in _grouped(curves, self._smoother_of):
            smoother = self._smoother_of(alike[0])
            parts.append(
                filled(
                    source("smoothed"),
                    smoothed=Sql(f"{'ema' if smoother.kind == 'ema' else 'rolling'}({smoother.strength})"),
                    smooth=Sql(smoother.kind),
                    runs=[one.head.entry.run for one in alike],
                    metrics=[one.metric for one in alike],
                    series=[one.series for one in alike],
                    groups=[series for series, size in sizes.items() if size > 1],
                )
            )
        head, one_series = curves[0].head, "run = {run} and metric = {metric}"
        found = rows(
            self._connection,
            charts.query("curves"),
            smoothed=Sql(" union all ".join(parts)),
            aside=filled(one_series, run=[head.entry.run], metric=[curves[0].metric] if has_aside else []),
            logged=filled(
                one_series,
                run=[head.entry.run],
                metric=[head.deviation] if has_band and head.deviation else [],
            ),
            window=self._config.smoothing.window if has_band and not head.deviation else 1,
            gap=self._config.smoothing.gap,
            columns=max(
                25, min(_MOST_COLUMNS, _SHARED_COLUMNS // len({one.head.entry.run for one in curves}))
            ),
        )
        colors = {f"{one.series} ": one.color for one in curves}
        for row in found:
            row["color"], row["job"] = colors[row["series"]], head.job_names.get(row["job"])
        return [{key: value for key, value in row.items() if value is not None} for row in found]


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def _x_title(curves: Sequence[_Curve]) -> str:
    return " / ".join(sorted({one.head.counter_of(one.metric) for one in curves}))
