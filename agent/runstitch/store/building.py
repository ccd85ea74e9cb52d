"""Runs those SQL models that a change affects, and no others."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import duckdb

from runstitch.store.engine import Connection, table_names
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
        self._is_empty = functools.cache(
            lambda name: not connection.execute(f"select 1 from {name} limit 1").fetchall()
        )
        self._earlier_steps = functools.cache(lambda: table_names(connection, "temp"))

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
        if not (gate and self._is_empty(gate)):
            self._under_way.append(name)
            self._run(model, self._update_for(model))
            self._under_way.pop()
        self._done.add(name)
        self._bring_all(_additions(name))

    def _update_for(self, model: Model) -> str:
        """The SQL that is due, with all that it reads brought up to date."""
        is_own_step = model.kind == "step" and not model.adds_to
        # Only its query can give a step its columns, so that runs once in any case.
        if model.condition and (not is_own_step or model.name in self._earlier_steps()):
            self._bring_all(model.condition.reads)
            if not self._connection.execute(model.condition.query).fetchall():
                before = model.update.partition(model.condition.query)[0]
                return f"delete from {model.name}" if is_own_step else before
        self._bring_all(model.reads)
        update = model.update.replace(model.condition.query, "") if model.condition else model.update
        return self._rewrites.get(model.name, str)(update)

    def _bring_all(self, names: Iterable[str]) -> None:
        for name in names:
            self.bring(name)

    def _run(self, model: Model, sql: str) -> None:
        try:
            for statement in _parsed(self._connection, sql):
                self._connection.execute(statement)
        except duckdb.Error as error:
            error.add_note(f"In the SQL model {model.name}")
            raise


@functools.lru_cache(maxsize=400)
def _parsed(connection: Connection, sql: str) -> list[duckdb.Statement]:
    return connection.extract_statements(sql)


def _first_step(model: Model) -> str | None:
    return next((name for name in model.reads if graph()[name].kind == "step"), None)


@functools.cache
def _additions(name: str) -> list[str]:
    return [model.name for model in graph().values() if model.adds_to == name]
