"""The graph of SQL models: one named relation a file, built in the order of what each reads.

A file's first statement says what it is:

    create table NAME (...)                 A stored table. If the file goes on to `delete from NAME where
                                            ... in (select ... from SCOPE)` and insert, `build` keeps it up.
    create or replace temp table NAME ...   A step: worked out during a build, if something reads it.
    create or replace view NAME ...         Published to every reader of the store, as macros are.
    insert into NAME / update NAME          Adds to the model NAME in the same folder, once that is built.
                                            It is passed over while the first step that it reads is empty.

Any other file is a query, which Python runs by its name.
"""

import functools
import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Literal

import duckdb

from runstitch.store.engine import Connection
from runstitch.store.scripts import folders, scripts

Kind = Literal["table", "step", "view"]
Rewrites = Mapping[str, Callable[[str], str]]
"""Changes the SQL of a step just before it runs."""

_COMMENT_OR_TEXT = re.compile(r"--.*|'[^']*'")
_CREATES = re.compile(r"create (?:or replace )?(temp )?(table|view|macro) (\w+)")
_OPENS = re.compile(rf"(?:--.*\n|\n)*{_CREATES.pattern}")
_READS = re.compile(r"\b(?:(?:from|join)\s+(\w+)|(\w++)\()")
_PASSES = re.compile(r"_of\((\w+)\)")
_ADDS = re.compile(r"(?:--.*\n|\n)*(?:insert into|update) (\w+)")
_LOCAL = re.compile(r"\b(\w++)(?: \([\w, ]+\))?(?: using key \([\w, ]+\))? as (?:not )?(?:materialized )?\(")


@dataclass(frozen=True)
class Model:
    name: str
    kind: Kind
    definition: str
    """Creates the table or view. Empty for a step."""
    update: str
    """What a build runs. Empty for a view, and for a table that Python fills."""
    scope: str | None
    """Lists the rows of a table to replace. While it is empty, the table is not rebuilt."""
    reads: tuple[str, ...]
    """In the order of their first mention."""
    adds_to: str | None = None


@functools.cache
def graph() -> dict[str, Model]:
    sources: dict[str, str] = {}
    for folder in folders():
        for file, text in scripts(folder).items():
            name = file.removesuffix(".sql")
            if folder == "macros":
                sources[f"macros/{name}"] = text
            elif _creates(name, text) or _adds_to(text, scripts(folder)):
                if name in sources:
                    raise RuntimeError(f"Two SQL models are named {name}")
                sources[name] = text
    code = {name: _COMMENT_OR_TEXT.sub("", text) for name, text in sources.items()}
    homes = {created: name for name in code for *_, created in _CREATES.findall(code[name])}
    return {name: _parse(name, sources[name], code[name], homes) for name in sources}


def _creates(name: str, text: str) -> bool:
    created = _OPENS.match(text)
    return created is not None and created[3] == name


def _adds_to(text: str, neighbours: Mapping[str, str]) -> bool:
    added = _ADDS.match(text)
    return bool(added and _creates(added[1], neighbours.get(f"{added[1]}.sql", "")))


def _parse(name: str, text: str, code: str, homes: dict[str, str]) -> Model:
    mentioned = [relation or macro for relation, macro in _READS.findall(code)] + _PASSES.findall(code)
    local = set(_LOCAL.findall(code))
    reads = tuple(dict.fromkeys(homes[n] for n in mentioned if n not in local and homes.get(n, name) != name))
    if added := _ADDS.match(text):
        return Model(name, "step", "", text, None, reads, adds_to=added[1])
    is_temporary, what, _ = _CREATES.findall(code)[0]
    if is_temporary and what != "macro":
        return Model(name, "step", "", text, None, reads)
    if what != "table":
        return Model(name, "view", text, "", None, reads)
    definition, end, update = text.partition(");\n")
    scope = re.search(rf"delete from {name}\s+where [^;]*?\bfrom (\w+)", code)
    return Model(name, "table", definition + end, update.strip(), scope[1] if scope else None, reads)


def digest(*kinds: Kind) -> str:
    """Tells this release's models of these kinds from another's."""
    texts = (model.definition + model.update for model in graph().values() if model.kind in kinds)
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


def define_tables(connection: Connection) -> None:
    connection.execute("".join(model.definition for model in graph().values() if model.kind == "table"))


def define_views(connection: Connection, names: Iterable[str] | None = None) -> None:
    """Define the views and macros, or only these. The tables that they read must exist."""
    views = {name: model.reads for name, model in graph().items() if model.kind == "view"}
    wanted = set(views if names is None else names) & set(views)
    for name in TopologicalSorter(views).static_order():
        if name in wanted:
            connection.execute(graph()[name].definition)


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
            lambda name: not connection.execute(f"from {name} limit 1").fetchall()
        )

    def bring(self, name: str) -> None:
        model = graph().get(name)
        if model is None or name in self._done or (model.kind == "table" and name not in self._stale):
            return
        if model.scope and {model.scope, *_steps_behind(model.scope)} & set(self._under_way):
            return  # A scope is worked out from its tables as the last build left them.
        if name in self._under_way:
            raise RuntimeError(f"SQL models read each other: {' -> '.join([*self._under_way, name])}")
        gate = _first_step(model) if model.adds_to else model.scope
        if gate:
            self.bring(gate)
        if name in self._done:
            return
        if not (gate and self._is_empty(gate)):
            self._under_way.append(name)
            for source in model.reads:
                self.bring(source)
            self._under_way.pop()
            if model.update:
                self._run(model)
        self._done.add(name)
        for addition in _additions(name):
            self.bring(addition)

    def _run(self, model: Model) -> None:
        try:
            self._connection.execute(self._rewrites.get(model.name, str)(model.update))
        except duckdb.Error as error:
            error.add_note(f"In the SQL model {model.name}")
            raise


def _first_step(model: Model) -> str | None:
    return next((name for name in model.reads if graph()[name].kind == "step"), None)


@functools.cache
def _additions(name: str) -> list[str]:
    return [model.name for model in graph().values() if model.adds_to == name]
