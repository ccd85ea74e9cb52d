"""How hard DuckDB thinks about the writer's queries, which on few rows take longer to plan than to run."""

import contextlib
from collections.abc import Iterator

from runstitch.store.engine import Connection, known_optimizers, quote, run_script
from runstitch.store.scripts import scripts

_NEEDLESS = frozenset({"common_subplan", "projection_placement", "projection_pullup", "window_self_join"})
_FOR_MANY_ROWS = frozenset(
    {
        "aggregate_function_rewriter",
        "aggregate_reuse",
        "common_aggregate",
        "common_subexpressions",
        "compressed_materialization",
        "cte_filter_pusher",
        "duplicate_groups",
        "filter_pullup",
        "grouping_sets",
        "join_elimination",
        "join_filter_pushdown",
        "join_order",
        "late_materialization",
        "outer_join_simplification",
        "partial_aggregate_pushdown",
        "redundant_order_keys",
        "reorder_filter",
        "self_join_aggregate",
        "statistics_propagation",
        "top_n_window_elimination",
    }
)


def plan_quickly(connection: Connection) -> None:
    _disable(connection, _NEEDLESS)
    # Without `join_order`, DuckDB takes any side of an ASOF join to be small enough for a nested loop.
    connection.execute("set asof_loop_join_threshold = 0")


@contextlib.contextmanager
def planned_for_size(connection: Connection) -> Iterator[bool]:
    """Yields whether the store is large. In a small one, joins run in the order in which they are written.

    That suits the queries in `sql/`, but may not suit a user's.
    """
    [(is_large,)] = run_script(connection, scripts("upkeep")["is_large.sql"]).fetchall()
    _disable(connection, _NEEDLESS if is_large else _NEEDLESS | _FOR_MANY_ROWS)
    try:
        yield is_large
    finally:
        _disable(connection, _NEEDLESS)


def _disable(connection: Connection, optimizers: frozenset[str]) -> None:
    run_script(connection, f"set disabled_optimizers = {quote(','.join(optimizers & known_optimizers()))}")
