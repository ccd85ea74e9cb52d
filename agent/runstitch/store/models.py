"""The graph of SQL models: one named relation a file, built in the order of what each reads.

A file's first statement says what it is:

    create table NAME (...)                 A stored table. If the file goes on to `delete from NAME where
                                            ... in (select ... from SCOPE)` and insert, a build keeps it up.
    create or replace temp table NAME ...   A step: worked out during a build, if something reads it.
    create or replace view NAME ...         Published to every reader of the store, as macros are.
    insert into NAME / update NAME          Adds to the model NAME in the same folder, once that is built.
                                            It is passed over while the first step that it reads is empty.

Any other file is a query, which Python runs by its name.

Planning a query costs more than running it, even on no rows. So a model that seldom has any may look
first, with `select true as is_needed from ... limit 1;`. If that finds nothing, what follows could give no
rows either, and is passed over.
"""

import functools
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Literal, NamedTuple

from runstitch.store.engine import Connection, run_script
from runstitch.store.scripts import folders, scripts

Kind = Literal["table", "step", "view"]

_COMMENT_OR_TEXT = re.compile(r"--.*|'[^']*'")
_CREATES = re.compile(r"create (?:or replace )?(temp )?(table|view|macro) (\w+)")
_CONDITION = re.compile(r"^select true as is_needed\s[^;]*;", re.MULTILINE)
_OPENS = re.compile(rf"(?:--.*\n|\n|{_CONDITION.pattern})*{_CREATES.pattern}", re.MULTILINE)
_READS = re.compile(r"\b(?:(?:from|join)\s+(\w+)|(\w++)\()")
_PASSES = re.compile(r"_of\((\w+)\)")
_ADDS = re.compile(rf"(?:--.*\n|\n|{_CONDITION.pattern})*(?:insert into|update) (\w+)", re.MULTILINE)
_LOCAL = re.compile(r"\b(\w++)(?: \([\w, ]+\))?(?: using key \([\w, ]+\))? as (?:not )?(?:materialized )?\(")


class Condition(NamedTuple):
    query: str
    reads: tuple[str, ...]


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
    condition: Condition | None = None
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
    local = set(_LOCAL.findall(code))

    def reads_of(sql: str) -> tuple[str, ...]:
        mentioned = [relation or macro for relation, macro in _READS.findall(sql)] + _PASSES.findall(sql)
        sources = (homes.get(word, name) for word in mentioned if word not in local)
        return tuple(dict.fromkeys(source for source in sources if source != name))

    reads, asked = reads_of(code), _CONDITION.search(text)
    condition = asked and Condition(asked[0], reads_of(asked[0]))
    if added := _ADDS.match(text):
        return Model(name, "step", "", text, None, reads, condition, adds_to=added[1])
    is_temporary, what, _ = _CREATES.findall(code)[0]
    if is_temporary and what != "macro":
        return Model(name, "step", "", text, None, reads, condition)
    if what != "table":
        return Model(name, "view", text, "", None, reads)
    definition, end, update = text.partition(");\n")
    scope = re.search(rf"delete from {name}\s+where [^;]*?\bfrom (\w+)", code)
    return Model(name, "table", definition + end, update.strip(), scope and scope[1], reads, condition)


def digest(*kinds: Kind) -> str:
    """Tells this release's models of these kinds from another's."""
    texts = (model.definition + model.update for model in graph().values() if model.kind in kinds)
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


def define_tables(connection: Connection) -> None:
    run_script(connection, "".join(model.definition for model in graph().values() if model.kind == "table"))


def define_views(connection: Connection, names: Iterable[str] | None = None) -> None:
    """Define the views and macros, or only these. The tables that they read must exist."""
    views = {name: model.reads for name, model in graph().items() if model.kind == "view"}
    wanted = set(views if names is None else names) & set(views)
    for name in TopologicalSorter(views).static_order():
        if name in wanted:
            run_script(connection, graph()[name].definition)
