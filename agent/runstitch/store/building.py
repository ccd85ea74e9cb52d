"""Runs those SQL models that a change affects, and no others."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import duckdb

from runstitch.store.engine import Connection, run_script
from runstitch.store.models import Model, graph

Rewrites = Mapping[str, Callable[[str], str]]
"""Changes the SQL of a step just before it runs."""


def build(
    connection: Connection, after: str, given: Collection[str] = (), rewrites: Rewrites | None = None
) -> None:
    """Bring up to date the tables that depend on `after`. It and the `given` steps are taken as they are."""
    run = _Build(connection, _dependents(after), {after, *given}, rewrites or {})
    for name in _dependents(after):
        if graph()[name].kind == "table":
            run.bring(name)


@functools.cache
def _dependents(source: str) -> tuple[str, ...]:
    def walk(name: str, seen: set[str]) -> Iterator[str]:
        for reader, model in graph().items():
            if name in model.reads and reader not in seen:
                seen.add(reader)
                yield reader
                yield from walk(reader, seen)
            if reader == name and model.adds_to and model.adds_to not in seen:
                seen.add(model.adds_to)
                yield model.adds_to
                yield from walk(model.adds_to, seen)

    return tuple(sorted(walk(source, {source})))


@functools.cache
def _steps_behind(name: str) -> frozenset[str]:
    steps = [source for source in graph()[name].reads if graph()[source].kind == "step"]
    return frozenset(steps).union(*map(_steps_behind, steps))


class _Build:
    """Works from the tables back to their inputs, since planning an idle step costs as much as running it."""

    def __init__(
        self, connection: Connection, stale: Collection[str], done: set[str], rewrites: Rewrites
    ) -> None:
        self._connection, self._stale, self._done, self._rewrites = connection, stale, done, rewrites
        self._under_way: list[str] = []
        self._finds_rows = functools.cache(lambda query: bool(run_script(connection, query).fetchall()))

    def bring(self, name: str) -> None:
        model = graph().get(name)
        if model is None or name in self._done or (model.kind == "table" and name not in self._stale):
            return
        if model.scope and {model.scope, *_steps_behind(model.scope)} & set(self._under_way):
            return  # A scope is worked out from its tables as the last build left them.
        if name in self._under_way:
            raise RuntimeError(f"SQL models read each other: {' -> '.join([*self._under_way, name])}")
        gate = _first_step(model) if model.adds_to and not model.condition else model.scope
        if gate:
            self.bring(gate)
        if name in self._done:
            return
        if not gate or self._finds_rows(f"select 1 from {gate} limit 1"):
            self._under_way.append(name)
            self._run(model, self._update_for(model))
            self._under_way.pop()
        self._done.add(name)
        self._bring_all(_additions(name))

    def _update_for(self, model: Model) -> str:
        """The SQL that is due, with all that it reads brought up to date."""
        update, condition = model.update, model.condition
        if condition:
            before, _, after = update.partition(condition.query)
            update = before + after
            # Only its query can give a step its columns, so that runs once in any case.
            if model.adds_to or model.name in self._had_rows:
                self._bring_all(condition.reads)
                if not self._finds_rows(condition.query):
                    clearing = before if model.kind == "table" else f"delete from {model.name}"
                    return clearing if self._had_rows.get(model.name) else ""
        self._bring_all(model.reads)
        return self._rewrites.get(model.name, str)(update)

    @functools.cached_property
    def _had_rows(self) -> dict[str, bool]:
        """For each table and step that an earlier build left."""
        ours = "duckdb_tables() where database_name in ('memory', 'temp')"
        return dict(self._connection.execute(f"select table_name, estimated_size > 0 from {ours}").fetchall())

    def _bring_all(self, names: Iterable[str]) -> None:
        for name in names:
            self.bring(name)

    def _run(self, model: Model, sql: str) -> None:
        try:
            run_script(self._connection, sql)
        except duckdb.Error as error:
            error.add_note(f"In the SQL model {model.name}")
            raise


def _first_step(model: Model) -> str | None:
    return next((name for name in model.reads if graph()[name].kind == "step"), None)


@functools.cache
def _additions(name: str) -> list[str]:
    return [model.name for model in graph().values() if model.adds_to == name]
