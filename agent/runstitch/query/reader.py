"""The reads that every front end shares."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import duckdb
import msgspec

from runstitch.config.remembered import recall
from runstitch.config.schema import Config
from runstitch.errors import UserError
from runstitch.query.names import choose_runs, natural_order, no_such
from runstitch.query.records import Alert, Job, Run
from runstitch.store.engine import Connection, quote
from runstitch.store.scripts import scripts

Record = TypeVar("Record", bound=msgspec.Struct)
Names = str | Iterable[str] | None
"""Runs by name, label, seed group, project, tag or glob. None, or no names, means every run."""


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def sql_list(texts: Iterable[str]) -> str:
    """Literals, because DuckDB pushes `run in ('a')` down through the views, but not a list parameter."""
    return f"({', '.join(map(quote, texts)) or 'null'})"


class Reader:
    """Asks a connection that has the views. It keeps no rows, so it follows a connection that changes."""

    def __init__(self, connection: Connection, config: Config | None = None) -> None:
        self.connection, self._given_config = connection, config

    def sql(self, query: str, parameters: Sequence[object] | None = None) -> duckdb.DuckDBPyRelation:
        """Any query on the views. The result has `.df()`, `.pl()`, `.arrow()` and `.fetchall()`."""
        return self.connection.sql(query, params=parameters)

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[dict[str, Any]]:
        """A query's rows by column name, with their times marked as UTC."""
        try:
            result = self.connection.execute(query, parameters)
        except duckdb.InvalidInputException as error:  # Such as a macro's word on a wrong name.
            raise UserError(str(error).removeprefix("Invalid Input Error: ")) from error
        names = [name for name, *_ in result.description]
        return [dict(zip(names, map(_in_utc, row), strict=True)) for row in result.fetchall()]

    def records(self, kind: type[Record], query: str, parameters: Sequence[object] = ()) -> list[Record]:
        """A query's rows as Structs. A column that `kind` lacks is left out."""
        return [msgspec.convert(row, kind) for row in self.rows(query, parameters)]

    def over(
        self, kind: type[Record], script: str, series: str, parameters: Sequence[object]
    ) -> list[Record]:
        """Run a file of `sql/query/`, which reads the rows of the query `series` by that name."""
        return self.records(kind, f"with series as ({series}) from ({_script(script)})", parameters)

    def runs(self, runs: Names = None) -> list[Run]:
        """In the order in which they are named, else by name. An unknown name raises UserError."""
        everyone = sorted(self.records(Run, "from runs"), key=lambda run: natural_order(run.run))
        return choose_runs(everyone, names) if (names := as_list(runs)) else everyone

    def run(self, name: str) -> Run:
        """The one run that `name` stands for."""
        first, *others = self.runs(name)
        if others:
            raise UserError(f"{name!r} names {len(others) + 1} runs; choose one, such as {first.run!r}.")
        return first

    def jobs(self, runs: Names = None) -> list[Job]:
        """Each run's job attempts, oldest first."""
        return self.records(Job, f"from jobs where {self.among(runs)} order by run, position")

    def alerts(self, runs: Names = None) -> list[Alert]:
        return self.records(Alert, f"from alerts where {self.among(runs)} order by run, kind, step")

    def metrics(self, runs: Names = None) -> list[str]:
        """The names of the metrics that these runs logged."""
        return sorted(
            {metric for keys in self.metrics_by_run(runs).values() for metric in keys}, key=natural_order
        )

    def metrics_by_run(self, runs: Names = None) -> dict[str, list[str]]:
        """Each run's metrics, from the one with the most points to the derived ones. It reads no points."""
        query = f"from ({_script('metric_names.sql')}) where {self.among(runs)}"
        return dict(self.connection.execute(query).fetchall())

    def roles(self) -> dict[str, dict[str, str]]:
        """For each role that is played, the metric that plays it in each run."""
        played: dict[str, dict[str, str]] = {}
        for row in self.rows("from run_roles"):
            played.setdefault(row["role"], {})[row["run"]] = row["metric"]
        return played

    def resolve(self, metric: str, runs: Names = None) -> dict[str, str]:
        """For each of these runs that has it, its key for a role or metric. If none has, UserError."""
        chosen, roles = [run.run for run in self.runs(runs)], self.roles()
        keys = {run: metric for run, logged in self.metrics_by_run().items() if metric in logged}
        keys |= roles.get(metric, {})
        if found := {run: keys[run] for run in chosen if run in keys}:
            return found
        if keys:
            raise UserError(
                f"None of these runs has logged {metric!r}; choose one that has, as {min(keys)!r}."
            )
        advice = "`runstitch show RUN --metrics` lists a run's metrics"
        raise UserError(no_such("metric or role", metric, [*self.metrics(), *roles], advice))

    def curves(self, metric: str | None = None, runs: Names = None) -> duckdb.DuckDBPyRelation:
        """The rows of `curves` for a metric or role, or for all metrics, in the order of their steps."""
        wanted = self.among(runs) if metric is None else series_filter(self.resolve(metric, runs))
        return self.sql(f"from curves where {wanted} order by run, metric, step")

    @functools.cached_property
    def config(self) -> Config:
        """The one given, else that of the last scan without its commands and addresses."""
        if self._given_config:
            return self._given_config
        stored = self.connection.execute("select value from meta where key = 'config'").fetchone()
        return recall(stored[0]) if stored else Config()

    def among(self, runs: Names) -> str:
        """A SQL condition on `run`."""
        return f"run in {sql_list(run.run for run in self.runs(runs))}" if runs else "true"


def series_filter(series: Mapping[str, str] | Iterable[tuple[str, str]]) -> str:
    """A SQL condition for these pairs of run and metric, in a form that is pushed down to the files."""
    keys = list(series.items() if isinstance(series, Mapping) else series)
    runs_by_metric: dict[str, list[str]] = {}
    for run, metric in keys:
        runs_by_metric.setdefault(metric, []).append(run)
    pairs = (f"(metric = {quote(key)} and run in {sql_list(runs)})" for key, runs in runs_by_metric.items())
    either = " or ".join(pairs) or "false"
    return f"metric in {sql_list(runs_by_metric)} and run in {sql_list(dict(keys))} and ({either})"


def _script(name: str) -> str:
    return scripts("query")[name].rstrip().removesuffix(";")


def _in_utc(value: object) -> object:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) and not value.tzinfo else value
