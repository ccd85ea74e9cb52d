import math
import random

import pytest

from support.curves import at, during, log, since
from support.logs import DONE, TIME_LIMIT, resumed, step_line
from support.workspace import Workspace

NAN = math.nan

_coin = random.Random(1)
CASES = {
    "healthy": ({}, []),
    "nan_loss": ({"loss": at(range(70, 121), NAN)}, [("non_finite", 70)]),
    "one_inf_norm": ({"grad_norm": at([33], math.inf)}, [("non_finite", 33)]),
    "loss_never_finite": ({"loss": at(range(121), NAN)}, [("non_finite", 1)]),
    "side_metric_turns_nan": ({"side": at(range(90, 121), NAN)}, [("non_finite", 90)]),
    "side_metric_always_nan": ({"side": at(range(121), NAN)}, []),
    "side_metric_often_nan": ({"side": at(range(12, 121, 3), NAN)}, []),
    "overflow_in_warm_up": ({"grad_norm": at([1, 2, 3, 4], math.inf)}, []),
    "spike": ({"grad_norm": at([60], 40)}, [("grad_spike", 60)]),
    "spike_at_the_last_step": ({"grad_norm": at([120], 40)}, [("grad_spike", 120)]),
    "norm_stays_high": ({"grad_norm": since(60, 50)}, [("grad_spike", 60)]),
    "spike_after_a_steep_start": (
        {"grad_norm": lambda step, healthy: {1: 300, 2: 90, 20: 60}.get(step, healthy)},
        [("grad_spike", 20)],
    ),
    "modest_spike": ({"grad_norm": at([60], 5)}, []),
    "entropy_falls": ({"entropy": since(81, 0.03)}, [("entropy_collapse", 84)]),
    "entropy_declines": ({"entropy": lambda step, _: 0.2 + math.exp(-step / 30)}, []),
    "entropy_logged_negative": ({"entropy": lambda step, _: -math.exp(-step / 10)}, []),
    "reward_falls": ({"reward": since(81, 0.1)}, [("reward_collapse", 84)]),
    "negative_reward_falls": (
        {"reward": lambda step, healthy: healthy - (20 if step < 81 else 90)},
        [("reward_collapse", 84)],
    ),
    "steady_reward_falls": ({"reward": lambda step, _: 0.5 * (step < 41)}, [("reward_collapse", 44)]),
    "lucky_first_episode": ({"reward": lambda step, healthy: 0.9 if step < 5 else healthy / 20}, []),
    "a_few_lucky_episodes": ({"reward": at([55, 57, 58], 3)}, []),
    "one_bad_batch": ({"reward": at([80, 81], 0)}, []),
    "reward_0_or_1": ({"reward": lambda *_: float(_coin.random() < 0.3)}, []),
    "reward_always_0": ({"reward": at(range(121), 0)}, []),
    "lasting_nan_after_an_overflow": (
        {"grad_norm": at([33, 50], math.inf), "loss": at(range(90, 121), NAN)},
        [("non_finite", 33), ("non_finite", 90)],
    ),
    "second_overflow": ({"grad_norm": at([33, 120], math.inf)}, [("non_finite", 33)]),
    "dip": ({"reward": during(range(60, 72), 0.7)}, [("reward_dip", 60)]),
    "two_dips": (
        {"reward": during([*range(41, 49), *range(101, 109)], 0.6)},
        [("reward_dip", 41), ("reward_dip", 101)],
    ),
    "dip_deepens": (
        {"reward": lambda step, healthy: healthy * (1 if step < 61 else 0.7 if step < 81 else 0.1)},
        [("reward_collapse", 84)],
    ),
    "no_spread": (
        {"frac_reward_zero_std": lambda step, _: 0.3 if step < 61 else 1},
        [("no_learning_signal", 61)],
    ),
    "nothing_trainable": (
        {"Trainable": lambda step, _: 80 if step < 61 else 4},
        [("no_learning_signal", 61)],
    ),
    "no_gradient": ({"grad_norm": since(61, 0)}, [("no_learning_signal", 61)]),
    "mismatch_grows": (
        {"mismatch_kl": lambda step, _: 0.001 if step < 61 else 0.03},
        [("sampler_mismatch", 61)],
    ),
    "mismatch_high_and_steady": ({"mismatch_kl": lambda *_: 0.2}, []),
    "truncation_rises": ({"is_truncated": lambda step, _: 0.05 if step < 61 else 0.6}, [("truncation", 61)]),
    "truncation_falls": ({"is_truncated": lambda step, _: 0.9 - step / 150}, []),
    "slows_down": ({"step_time": lambda step, _: 60 if step < 65 else 130}, [("slowdown", 65)]),
    "slow_for_a_while": ({"step_time": lambda step, _: 400 if 60 <= step < 72 else 60}, []),
    "reward_hacked": (
        {"reward": since(61, 1.4), "eval_reward": lambda step, _: 0.5 if step < 71 else 0.3},
        [("eval_divergence", 72)],
    ),
    "huge_values": ({"reward": lambda step, _: 1e308 * (-1) ** step, "loss": at([3], 1e300)}, []),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("cases"))
    for name, (changes, _) in CASES.items():
        workspace.write(f"{name}/train.log", log(1, 120, **changes) + DONE)
    workspace.scan().restart()
    assert sorted(workspace.column("select run from runs")) == sorted(CASES)
    return workspace


@pytest.mark.parametrize("name", CASES)
def test_faults_raise_their_alert_and_noise_raises_none(cases, name):
    assert cases.rows("select kind, step from alerts where run = ? order by step", name) == CASES[name][1]


def test_an_alert_that_is_over_says_so_and_is_folded(cases):
    found = cases.rows(
        "select run, resolution, is_folded from alerts"
        " where run in ('dip', 'spike', 'one_inf_norm', 'reward_falls', 'norm_stays_high') order by run"
    )
    assert found == [
        ("dip", "It was back to normal by step 84.", True),
        ("norm_stays_high", None, False),
        ("one_inf_norm", "It became finite again.", True),
        ("reward_falls", None, False),
        ("spike", "It came down again.", True),
    ]


def test_one_episode_leaves_one_alert_unfolded(workspace):
    faults = {"reward": since(61, 0.05), "entropy": since(61, 0.02), "grad_norm": since(60, 50)}
    workspace.write("a/train.log", log(1, 120, **faults))
    assert workspace.scan().rows("select kind, is_folded from alerts order by kind") == [
        ("entropy_collapse", True),
        ("grad_spike", True),
        ("reward_collapse", False),
    ]


def test_alerts_find_their_metric_by_its_role(workspace):
    workspace.write(
        "a/train.log",
        "".join(
            f"step:{step} - actor/grad_norm:{90 if step == 30 else 1 + step % 3 / 10}"
            f" - critic/score/mean:0.5 - actor/entropy:{0.7 if step < 41 else 0.01}\n"
            for step in range(1, 61)
        ),
    )
    assert workspace.scan().column("select message from alerts order by step") == [
        "`actor/grad_norm` is 90 at step 30, against a usual 1.1.",
        "`actor/entropy` fell from 0.7 to 0.01 by step 44.",
    ]


def test_keys_stay_as_the_run_goes_on_and_is_renamed(workspace):
    faults = {"reward": since(41, 0.05), "grad_norm": at([30], 80), "loss": at(range(50, 999), NAN)}
    lines = log(1, 400, **faults).splitlines(keepends=True)
    workspace.write("a/logs/a_101.out", "".join(lines[:60]))
    keys = workspace.scan().column("select key from alerts order by key")
    assert len(keys) == 3

    workspace.append("a/logs/a_101.out", "".join(lines[60:]))
    workspace.scan(run_pattern="(exp)")
    assert workspace.rows("select run, key from alerts order by key") == [("exp", key) for key in keys]


def test_a_rollback_withdraws_the_alert_and_is_no_mismatch(workspace):
    workspace.write("a/logs/a_101.out", log(1, 50, loss=since(41, 4), grad_norm=at([42], 500)) + TIME_LIMIT)
    assert workspace.scan().column("select kind from alerts") == ["grad_spike"]

    workspace.write("a/logs/a_102.out", resumed(40) + log(41, 60, seed=1))
    assert workspace.scan().rows("from alerts") == []
    assert workspace.rows("select steps_redone, verdict from seams") == [(10, "consistent")]


@pytest.mark.parametrize(("parent_ends_at", "words"), [(40, "before it"), (45, "its parent ran the same")])
def test_a_resume_that_lost_its_weights_is_a_mismatch_once_it_has_three_points(
    workspace, parent_ends_at, words
):
    workspace.write("a/logs/a_101.out", log(1, parent_ends_at) + TIME_LIMIT)
    workspace.write("a/logs/a_102.out", resumed(40) + log(41, 42, seed=1, loss=since(0, 3)))
    assert workspace.scan().column("select verdict from seams") == ["unchecked"]

    workspace.append("a/logs/a_102.out", log(43, 43, seed=2, loss=since(0, 3)))
    [(kind, step, message)] = workspace.scan().rows("select kind, step, message from alerts")
    assert (kind, step) == ("resume_mismatch", 40)
    assert message.startswith("`loss` is 5.") and words in message


def test_a_schedule_or_a_count_that_does_not_go_on_is_a_mismatch(workspace):
    def rates(first, last, rate):
        return "".join(step_line(step, loss=2, lr=rate(step)) for step in range(first, last + 1))

    def decaying(step):
        return 1e-4 * (1 - step / 200)

    children = {
        "continues": rates(51, 60, decaying),
        "counts_batches": rates(201, 210, decaying),
        "warms_up_again": rates(51, 60, lambda step: 1e-5 * (step - 50)),
    }
    for name, text in children.items():
        workspace.write(f"{name}/logs/{name}_101.out", rates(1, 50, decaying) + TIME_LIMIT)
        workspace.write(f"{name}/logs/{name}_102.out", resumed(50) + text)
    assert workspace.scan().rows("select run, message from alerts order by run") == [
        ("counts_batches", "It resumes from step 50, yet its first step is 201."),
        ("warms_up_again", "`lr` is 1e-05 after the resume, against 7.5e-05 before it."),
    ]


def test_a_loss_that_megatron_stops_printing_is_not_finite(workspace):
    lines = (
        f" iteration {step}/ 900 | consumed samples: {64 * step} | learning rate: 1.0E-04 |"
        f"{' lm loss: 3.0E+00 |' * (step < 31)} loss scale: 1.0 | number of nan iterations: 0 |\n"
        for step in range(1, 51)
    )
    workspace.write("a/train.log", "".join(lines))
    assert workspace.scan().rows("select kind, step from alerts") == [("non_finite", 31)]


def test_a_mean_of_episodes_that_fills_again_after_a_resume_is_no_fault(workspace):
    for name, length in (("episodes", "episode_length"), ("responses", "response_length")):
        filling = {"reward": lambda step, healthy: healthy * min((step - 60) / 50, 1), length: at([], 0)}
        workspace.write(f"{name}/logs/{name}_101.out", log(1, 60, **{length: at([], 0)}) + TIME_LIMIT)
        workspace.write(f"{name}/logs/{name}_102.out", resumed(60) + log(61, 200, 1, **filling))
    assert workspace.scan().column("select distinct run from alerts") == ["responses"]


def test_a_steady_value_is_a_mismatch_only_if_it_jumps(workspace):
    for name, loss in (("same", 2), ("jumps", 5)):
        workspace.write(f"{name}/logs/{name}_101.out", "".join(step_line(n, loss=2) for n in range(1, 11)))
        lines = "".join(step_line(n, loss=loss) for n in range(11, 16))
        workspace.write(f"{name}/logs/{name}_102.out", resumed(10) + lines)
    assert workspace.scan().column("select verdict from seams order by run") == ["mismatch", "consistent"]


def test_a_seam_across_lost_logs_is_not_judged(workspace):
    workspace.write("a/logs/a_101.out", log(1, 40) + TIME_LIMIT)
    workspace.write("a/logs/a_103.out", resumed(400) + log(401, 420))
    assert workspace.scan().column("select verdict from seams") == ["unchecked"]
