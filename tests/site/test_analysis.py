import math

import pytest

from runstitch.store import models
from runstitch.store.engine import connect
from runstitch.store.scripts import scripts


def database(*series, counter=""):
    """Each series is a run, a metric and its values by step."""
    connection = connect()
    connection.execute("create table curves (run text, metric text, step bigint, value double, counter text)")
    connection.execute(
        "create table runs as select unnest(['a', 'b', 'c']) as run, unnest(['g', 'g', null]) as seed_group"
    )
    connection.execute("create table run_roles as select 'b' as run, 'reward' as role, 'score' as metric")
    connection.execute("create view sampled_values as from curves")
    for run, metric, values in series:
        # As text, because a NaN parameter in a list arrives as null.
        arguments = [run, metric, list(values), list(map(str, values.values())), counter]
        connection.execute("insert into curves select ?, ?, unnest(?), unnest(?)::double, ?", arguments)
    names = {name.removesuffix(".sql") for name in scripts("analysis")} - {"sampled_values"}
    models.define_views(connection, names)
    return lambda query: connection.execute(query).fetchall()


def ramp(first, last, every=1):
    return {step: float(step) for step in range(first, last + 1, every)}


def test_the_trend_is_the_last_tenth_minus_the_first():
    ask = database(("a", "m", ramp(1, 40) | {41: math.nan}), ("b", "m", ramp(1, 3)), ("c", "m", ramp(1, 1)))
    assert ask("select run, change from trends order by run") == [("a", 36), ("b", 2), ("c", None)]


def test_a_distribution_leaves_out_non_finite_values():
    ask = database(("a", "m", ramp(1, 5) | {6: math.inf}))
    assert ask("select * exclude (run, metric) from distributions") == [
        (5, 3, 1, 5, pytest.approx(math.sqrt(2.5)))
    ]


def test_a_diverged_run_makes_no_view_fail():
    ask = database(("a", "m", {1: 1e308, 2: -1e308, 3: 1}), ("b", "m", {1: -1e300}))
    assert ask("select std from distributions") == [(None,), (None,)]
    assert ask("select sum(points) from value_bins") == [(4,)]
    assert ask("select n, std from seed_groups where step = 1") == [(2, None)]
    assert len(ask("from trends")) == 2


def test_bins_hold_every_point_and_a_constant_has_one():
    ask = database(("a", "m", ramp(0, 10)), ("b", "m", dict.fromkeys(range(9), 0.1)))
    assert ask("select low, points from value_bins where run = 'a' order by low") == [
        (0, 2),
        (2, 2),
        (4, 2),
        (6, 2),
        (8, 3),
    ]
    assert ask("select low, high, points from value_bins where run = 'b'") == [(0.1, 0.1, 9)]


def test_components_get_readable_names_and_totals_are_none():
    metrics = [
        "rewards/format_reward_func/mean",
        "rewards/format_reward_func/std",
        "rewards/chosen",
        "reward",
    ]
    ask = database(*(("a", metric, ramp(1, 2)) for metric in metrics), ("a", "rewards/tool_use", {1: 0}))
    assert ask("select name, has_signal from reward_components order by 1") == [
        ("format", True),
        ("tool use", False),
    ]
    ask = database(
        *(
            ("a", metric, ramp(1, 2))
            for metric in ("r0", "r_lt", "replan", "reward", "breakdown/total", "breakdown/components/replan")
        ),
        counter="reward call",
    )
    assert ask("select name from reward_components") == [("replan",)]
    ask = database(
        *(("a", metric, ramp(1, 2)) for metric in ("tokens", "breakdown/components/plan")),
        counter="reward call",
    )
    assert ask("select name from reward_components") == [("plan",)]


def test_a_seed_group_counts_the_seeds_at_each_step():
    ask = database(("a", "m", {1: 1, 2: 5}), ("b", "m", {1: 3}), ("c", "m", {1: 100}))
    assert ask("select step, n, mean from seed_groups order by step") == [(1, 2, 2), (2, 1, 5)]
