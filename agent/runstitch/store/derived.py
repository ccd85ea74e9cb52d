"""Turns the `[derived]` table into the macro that adds its rows to `curves`."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import duckdb

from runstitch.errors import UserError
from runstitch.store.engine import Connection, quote
from runstitch.store.scripts import scripts

_REFUSED = {
    "SUBQUERY": "has a query in it; use only the metrics of one step",
    "STAR": "has a `*` where a metric belongs",
    "WINDOW": 'has a window; for a running sum write running_sum("metric")',
}
_NO_ROWS = (
    "select null::varchar, null::varchar, null::bigint, null::double, null::varchar, null::timestamp,"
    " null::varchar where false"
)
_SAMPLE = "with logged (run, metric, step, value, job, time, counter) as (select '', '', 0, 0, '', 0, '')"


def compile_derived(connection: Connection, derived: Mapping[str, str]) -> list[dict[str, object]]:
    """The rows of `derived_metrics`. Raise UserError for the first expression that cannot work."""
    rows: list[dict[str, object]] = []
    for name, expression in derived.items():
        try:
            inputs, query = _compile(connection, name, expression)
            if nested := sorted(inputs & derived.keys()):
                raise ValueError(f"uses `{nested[0]}`, which is derived too; write its expression out")
            connection.execute(_SAMPLE + query.replace("query_table(logged)", "logged"))
        except ValueError as error:
            raise UserError(f"`{name}` under [derived] {error}.") from error
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0].rstrip(".!")
            raise UserError(f"`{name}` under [derived] is not a number for each step ({cause}).") from error
        rows.append({"name": name, "inputs": sorted(inputs), "query": query})
    return rows


def macro_definition(connection: Connection) -> str:
    queries = [query for (query,) in connection.execute("select query from derived_metrics").fetchall()]
    return f"create or replace macro derived_from(logged) as table {' union all '.join(queries) or _NO_ROWS};"


def _compile(connection: Connection, name: str, expression: str) -> tuple[set[str], str]:
    """The SQL is printed anew from its tree, so that nothing but one expression can reach the macro."""
    [(text,)] = connection.execute("select json_serialize_sql(?)", [f"select ({expression}\n)"]).fetchall()
    tree = json.loads(text)
    if tree["error"]:
        raise ValueError(f"is not SQL ({tree['error_message']}); put metrics' names in double quotes")
    selected = tree["statements"][0]["node"].get("select_list", [])
    if len(tree["statements"]) > 1 or len(selected) != 1:
        raise ValueError("is more than one expression")
    inputs: dict[str, str] = {}
    sums: list[str] = []

    def as_sql(node: dict[str, Any]) -> str:
        [(empty,)] = connection.execute("select json_serialize_sql('select 1')").fetchall()
        statement = json.loads(empty)
        statement["statements"][0]["node"]["select_list"] = [node | {"alias": ""}]
        [(sql,)] = connection.execute("select json_deserialize_sql(?)", [json.dumps(statement)]).fetchall()
        return f"try(({sql.removeprefix('SELECT ')})::double)"

    for node in _nodes(selected[0]):
        if node["class"] in _REFUSED:
            raise ValueError(_REFUSED[node["class"]])
        if node["class"] == "COLUMN_REF" and (metric := ".".join(node["column_names"])) != "step":
            node["column_names"] = [inputs.setdefault(metric, f"input_{len(inputs)}")]
        elif node.get("function_name") == "running_sum":
            summed = list(_children(node))
            if len(summed) != 1:
                raise ValueError("gives running_sum more or less than one thing to sum")
            sums.append(f", sum({as_sql(summed[0])}) over steps as sum_{len(sums)}")
            node.clear()
            node |= {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": [f"sum_{len(sums) - 1}"]}
    if not inputs:
        raise ValueError("uses no metric; put metrics' names in double quotes")
    query = scripts("derived")["rows.sql"].format(
        name=quote(name),
        value=as_sql(selected[0]),
        sums="".join(sums),
        metrics=", ".join(map(quote, inputs)),
        inputs=", ".join(f"max(l.value) filter (l.metric = {quote(m)}) as {c}" for m, c in inputs.items()),
    )
    return set(inputs), query


def _nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Children first."""
    for child in _children(node):
        yield from _nodes(child)
    yield node


def _children(tree: Any) -> Iterator[dict[str, Any]]:
    for value in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from [value] if isinstance(value, dict) and "class" in value else _children(value)
