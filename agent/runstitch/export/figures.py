"""Figures for a paper: one in a file, or a folder with each comparison and each run's own."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from runstitch.charts import Spec
from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.export.converter import IMAGE_FORMATS, convert
from runstitch.export.look import Look, Size
from runstitch.export.panel import Panel, figure
from runstitch.export.panels import Panels
from runstitch.export.selection import choose_runs
from runstitch.query import Reader
from runstitch.query.names import natural_order, no_such
from runstitch.render.headline import headline_keys
from runstitch.render.names import short_slugs
from runstitch.render.records import Head
from runstitch.render.smoothing import parse_smoother
from runstitch.render.staging import staged
from runstitch.store.engine import Connection

if TYPE_CHECKING:
    import altair

_PANELS_PER_GRID = 24
_PLAIN = Look()


def export_figures(
    connection: Connection,
    config: Config,
    destination: Path,
    runs: Sequence[str] | None,
    format: str,
    metrics: Sequence[str] = (),
    look: Look = _PLAIN,
    site: Path | None = None,
) -> list[Path]:
    """Write the one figure that `destination` names, or else a folder of `compare/` and `runs/RUN/`.

    Runs have the colours that they have in the folder `site`.
    """
    if format not in IMAGE_FORMATS:
        raise UserError(f"Figures cannot be {format!r}; choose one of {', '.join(IMAGE_FORMATS)}.")
    figures = _Figures(connection, config, runs, look, site)
    if destination.suffix.lower() == f".{format}" and not destination.is_dir():
        folder, specs = destination.parent, iter([(destination.name, figures.one(destination.stem, metrics))])
    else:
        folder, specs = destination, ((f"{name}.{format}", spec) for name, spec in figures.all(metrics))
    written = []
    tqdm.monitor_interval = 0
    images = tqdm(convert(specs, format), "Drawing", unit=" figures", disable=None, ncols=79, nrows=24)
    try:
        with staged(folder) as staging:
            for name, image in images:
                staging.write(name, image)
                written.append(folder / name)
    except OSError as error:
        raise UserError(f"Cannot write to {destination} ({error.strerror}); choose another place.") from error
    return written


def altair_chart(
    reader: Reader,
    metric: str,
    runs: Sequence[str] | None = None,
    smooth: str | None = None,
    size: Size | None = None,
    site: Path | None = None,
) -> "altair.LayerChart":
    """The figure that compares a metric or role."""
    import altair

    look = Look(None if smooth is None else parse_smoother(smooth), size)
    spec = _Figures(reader.connection, reader.config, runs, look, site).one("", [metric])
    return altair.LayerChart.from_dict(spec)


class _Figures:
    def __init__(
        self,
        connection: Connection,
        config: Config,
        runs: Sequence[str] | None,
        look: Look,
        site: Path | None,
    ) -> None:
        self._config, self._figure = config, partial(figure, size=look.size)
        self._panels = Panels(connection, config, choose_runs(connection, runs, only_listed=True), look, site)
        self._heads = self._panels.heads

    def one(self, name: str, keys: Sequence[str]) -> Spec:
        """Of `keys`; without any, the figure that has this name in a folder, or else the headline metrics."""
        if not keys and len(self._heads) == 1:
            for own_name, draw in self._run_figures(self._heads[0]):
                if own_name == name:
                    return draw()
        comparisons = self._comparisons(keys)
        if not keys:
            named = {slug: [key] for slug, key in zip(short_slugs(comparisons), comparisons, strict=True)}
            headline = [key for key in headline_keys(self._config) if key in comparisons]
            keys = [name] if self._panels.metrics_for(name) else named.get(name, headline)
            comparisons = self._comparisons(keys or list(comparisons)[:_PANELS_PER_GRID])
        if not comparisons:
            raise UserError("These runs have logged no metrics yet, so there is nothing to draw.")
        panels = [self._panels.comparison(*comparison) for comparison in comparisons.items()]
        return self._figure(panels, columns=2 if len(panels) <= 4 else 3)

    def all(self, keys: Sequence[str]) -> Iterator[tuple[str, Spec]]:
        """With `keys`, only their comparisons."""
        comparisons = self._comparisons(keys)
        for name, comparison in zip(short_slugs(comparisons), comparisons.items(), strict=True):
            yield f"compare/{name}", self._figure([self._panels.comparison(*comparison)])
        folders = short_slugs(head.entry.run for head in self._heads)
        for folder, head in () if keys else zip(folders, self._heads, strict=True):
            for name, draw in self._run_figures(head):
                yield f"runs/{folder}/{name}", draw()

    def _comparisons(self, keys: Sequence[str]) -> dict[str, dict[str, str]]:
        """For each key, the metric of each run. By default, the headline keys and every other metric."""
        by_key = {key: self._panels.metrics_for(key) for key in keys or headline_keys(self._config)}
        for key in keys:
            if not by_key[key]:
                known = {name for head in self._heads for name in (*head.curves, *head.roles)}
                advice = "`runstitch sql 'select distinct metric from curves'` lists the metrics"
                raise UserError(no_such("metric or role of these runs", key, known, advice))
        by_key = {key: metrics for key, metrics in by_key.items() if metrics}
        by_metric: dict[str, dict[str, str]] = {}
        for head in () if keys else self._heads:
            for metric in head.curves:
                by_metric.setdefault(metric, {})[head.entry.run] = metric
        return by_key | {
            metric: metrics
            for metric, metrics in by_metric.items()
            if metric not in by_key and not any(metrics.items() <= one.items() for one in by_key.values())
        }

    def _run_figures(self, head: Head) -> Iterator[tuple[str, Callable[[], Spec]]]:
        """Names, each with a way to make the figure: reading its rows takes a while."""
        panels, parts = self._panels, [metric for metric in head.summary.components if metric in head.curves]

        def of(make: Callable[[], Sequence[Panel | None]], columns: int = 2) -> Callable[[], Spec]:
            return lambda: self._figure(list(filter(None, make())), head.entry.label, columns)

        def grid(metrics: Sequence[str]) -> list[Panel]:
            return [panels.curve(head, metric, metric) for metric in metrics]

        def components() -> list[Panel]:
            stacks = [stack for stack in panels.components(head, "stack") if len(stack.legend) > 1]
            return stacks + [panels.curve(head, part, panels.component_name(head, part)) for part in parts]

        def summary() -> list[Panel | None]:
            second = panels.role(head, "long_term_reward") or panels.role(head, "reward_std")
            lines = panels.components(head, "curves")
            return [panels.role(head, "reward"), second, *lines, panels.role(head, "loss")]

        first = [head.roles.get("reward", ""), *head.headline.values()]
        ordered = [
            one
            for one in dict.fromkeys([*first, *sorted(head.curves, key=natural_order)])
            if one in head.curves
        ]
        for page, start in enumerate(range(0, len(ordered), _PANELS_PER_GRID), 1):
            name = "grid" if len(ordered) <= _PANELS_PER_GRID else f"grid-{page}"
            yield (
                name,
                of(partial(grid, ordered[start : start + _PANELS_PER_GRID]), 3 if len(ordered) <= 9 else 4),
            )
        if "reward" in head.roles:
            yield "reward", of(lambda: [panels.role(head, "reward")])
        if "loss" in head.roles:
            yield "loss", of(lambda: [panels.role(head, "loss")])
        if head.summary.histogram:
            yield "histogram", of(lambda: [panels.histogram(head)])
            yield "reward-histogram", of(lambda: [panels.role(head, "reward"), panels.histogram(head)])
        if parts:
            yield "components", of(components, 3)
        if parts or head.roles.keys() & {"reward", "long_term_reward", "reward_std", "loss"}:
            yield "summary", of(summary)
