"""`compare_at` and `compare_groups`, in SQL."""

import json
import math
import statistics

import duckdb
import numpy as np
import pytest
from pytest import approx

from support.logs import resumed, step_line
from support.workspace import Workspace

SEEDS = {"base": [0.50, 0.54, 0.47], "clip": [0.61, 0.58, 0.70, 0.66], "lone": [0.9], "twin": [0.3, 0.3]}


def ramp(steps, offset=0.0, key="m"):
    return "".join(step_line(step, **{key: step + offset}) for step in steps)


def timed(steps, minutes_a_step, tokens_a_step, began=0, counted_from=0):
    return "".join(
        step_line(n, began + n * minutes_a_step, t=n, seen=(n - counted_from) * tokens_a_step) for n in steps
    )


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("comparing"))
    logs = {
        "whole": ramp(range(1, 101)),
        "gappy": ramp([*range(1, 61), 98, 99, 100], -5),
        "short": ramp(range(1, 11)),
        "stub": ramp([1, 2]),
        "tens": ramp([1, *range(10, 101, 10)], 2),
        "odd-tens": ramp(range(1, 92, 10), 3),
        "verl": ramp(range(1, 31), key="critic/score/mean"),
        "trl": ramp(range(1, 21), 1, key="reward"),
        "diverged": step_line(1, d=1e308) + step_line(2, d=-1e308) + step_line(3, d=math.nan),
        "fast": "Config:\n  world_size: 8\n  lr: 1e-06\n  batch_size: 8\n" + timed(range(1, 61), 6, 100),
        "slow": "Config:\n  world_size: 2\n  lr: 1e-06\n  batch_size: 8\n" + timed(range(1, 13), 12, 300),
    }
    for group, levels in SEEDS.items():
        for seed, level in enumerate(levels):
            logs[f"{group}-seed{seed}"] = "".join(step_line(n, s=level, n=seed) for n in range(1, 21))
    logs["clip-seed9"] = step_line(1, s=0) + step_line(2, s=0)
    for number, (name, log) in enumerate(logs.items(), 100):
        space.write(f"{name}/logs/{name}_{number}.out", log)
    # A day in the queue, two steps redone, and a count of tokens that starts again.
    space.write("slow/logs/slow_900.out", resumed(10) + timed(range(11, 21), 12, 300, 1440, 10))
    by_epoch = "".join(json.dumps({"epoch": n, "m": n}) + "\n" for n in range(1, 11))
    space.write("epochs/metrics.jsonl", by_epoch)
    space.scan(runs={"stub": {"hidden": True}, "clip-seed9": {"hidden": True}}, roles={"tokens": ["seen"]})
    yield space.rows
    space.restart().guard.close()


def test_an_arm_with_a_gap_is_measured_at_the_same_steps_as_the_rest(ask):
    found = ask(
        "select run, points, from_step, to_step, difference"
        " from compare_at('m', baseline := 'whole', arms := ['whole', 'gappy'])"
    )
    assert found == [("gappy", 3, 98, 100, -5), ("whole", 3, 98, 100, 0)]


def test_an_arm_with_no_points_there_gets_nulls_and_a_reason(ask):
    arms = ["whole", "gappy", "short", "trl"]
    assert ask("select run, points, mean, reason from compare_at('m', at_step := 80, arms := ?)", arms) == [
        ("gappy", 0, None, "It has a gap at step 80."),
        ("short", 0, None, "It ends at step 10."),
        ("trl", 0, None, "It has no finite value of m."),
        ("whole", 10, 75.5, None),
    ]


def test_a_role_is_compared_at_the_last_step_that_all_share(ask):
    found = ask("select step, from_step, mean, std, difference from compare_at('reward', null, 3, 'verl')")
    assert found == [(20, 18, 20, 1, 1), (20, 18, 19, 1, 0)]


def test_a_dense_arm_is_read_only_where_the_sparse_one_logged(ask):
    found = ask(
        "select points, from_step, difference, doubt from compare_at('m', null, 3, 'whole', ['tens'])"
    )
    assert found == [(3, 80, 2, None), (3, 80, 0, None)]


def test_arms_that_share_only_their_first_step_are_interpolated_and_say_so(ask):
    found = ask("select step, to_step, difference, doubt from compare_at('m', null, 3, 'tens', ['odd-tens'])")
    assert [row[:3] for row in found] == [(91, 91, approx(1)), (91, 91, 0)]
    assert [("interpolated" in (doubt or "")) for *_, doubt in found] == [False, True]


def test_a_hidden_run_does_not_hold_the_comparison_back(ask):
    assert ask("select distinct step from compare_at('m')") == [(10,)]


def test_arms_that_count_different_things_are_doubted(ask):
    [(doubt,), _] = ask("select doubt from compare_at('m', arms := ['epochs', 'short'])")
    assert "this one counts epochs" in doubt


def test_a_diverged_run_is_no_error(ask):
    assert ask("select points, std from compare_at('d')") == [(2, None)]


@pytest.mark.parametrize(
    ("axis", "amount", "steps"),
    [("hours", 4, [40, 20]), ("gpu_hours", 8, [10, 20]), ("tokens", 6000, [60, 20])],
)
def test_arms_can_be_matched_by_what_their_kept_training_cost(ask, axis, amount, steps):
    found = ask("select amount, step, mean from compare_at('t', width := 1, axis := ?)", axis)
    assert found == [(approx(amount), step, approx(step)) for step in steps]


def test_an_arm_whose_cost_is_unknown_says_so(ask):
    assert ask("select distinct mean, reason from compare_at('reward', axis := 'tokens')") == [
        (None, "Its tokens are not known.")
    ]


def t_quantile(df):
    """By integrating the density, with t = sqrt(df) * tan(angle)."""
    angles = np.linspace(0, math.pi / 2, 200_001)
    density = np.cos((angles[1:] + angles[:-1]) / 2) ** (df - 1)
    return math.sqrt(df) * math.tan(np.interp(0.95, np.cumsum(density) / density.sum(), angles[1:]))


def test_the_quantile_of_t_is_right_for_any_degrees_of_freedom(ask):
    degrees = [1, 1.3, 2, 2.7, 5, 18, 400]
    assert t_quantile(2) == approx(4.30265, rel=1e-5)
    assert ask("select t_975(unnest(?))", degrees) == [(approx(t_quantile(df), rel=2e-5),) for df in degrees]


def test_groups_get_welchs_interval_against_the_first_by_name(ask):
    a, b = SEEDS["base"], SEEDS["clip"]
    va, vb = (statistics.variance(values) / len(values) for values in (a, b))
    margin = t_quantile((va + vb) ** 2 / (va**2 / 2 + vb**2 / 3)) * math.sqrt(va + vb)
    gain = statistics.mean(b) - statistics.mean(a)

    found = ask("select seed_group, n, difference, difference_low, difference_high from compare_groups('s')")

    assert found[0] == ("base", 3, 0, None, None)
    assert found[1][1:] == approx((4, gain, gain - margin, gain + margin), rel=1e-4)


@pytest.mark.parametrize(
    ("arm", "baseline", "why"),
    [
        ("lone", "base", "with one seed"),
        ("base", "lone", "baseline has one seed"),
        ("trl", "base", "has a value"),
    ],
)
def test_a_missing_interval_has_a_reason(ask, arm, baseline, why):
    compared = "compare_groups('s', arms := [$1], baseline := $2)"
    query = f"select difference_low, reason from {compared} where seed_group = $1"
    [(low, reason)] = ask(query, arm, baseline)
    assert low is None
    assert why in reason


def test_a_seed_that_falls_short_of_the_step_is_named(ask):
    [(n, doubt)] = ask(
        "select n, doubt from compare_groups('s', at_step := 20, arms := ['clip', 'clip-seed9'])"
    )
    assert (n, doubt) == (4, "clip-seed9 is left out. It ends at step 2.")


@pytest.mark.parametrize(
    ("call", "told"),
    [
        ("compare_at('rewrd')", "no metric or role called 'rewrd'; did you mean 'reward'"),
        ("compare_at('zebra')", r"called 'zebra'\.$"),
        ("compare_at('m', baseline := 'whale')", "no run called 'whale'; did you mean 'whole'"),
        ("compare_at('m', arms := ['whole', 'zebra'])", "no run called 'zebra'"),
        ("compare_at('m', arms := ['trl'])", "None of these runs"),
        ("compare_at('m', axis := 'days')", "axis must be"),
        ("compare_at('m', width := 0)", "at least 1"),
        ("compare_groups('rewrd')", "did you mean 'reward'"),
        ("compare_groups('s', baseline := 'bass')", "no seed group called 'bass'; did you mean 'base'"),
    ],
)
def test_a_mistake_is_an_error(ask, call, told):
    with pytest.raises(duckdb.InvalidInputException, match=told):
        ask(f"select mean from {call}")
