"""An update of a long run reads only its recent points, and must find what a first scan finds."""

import math
import random
from itertools import pairwise

import pytest

from support.logs import resumed, saved, step_line
from support.workspace import Workspace

LAST = 7000


def ramp(step, first, last):
    return min(max((step - first) / (last - first), 0), 1)


def lines(name, first, last):
    for step in range(first, last + 1):
        noise = random.Random(step).gauss
        values = {
            "reward": 0.6 + noise(0, 0.02),
            "entropy": 1 + noise(0, 0.02),
            "grad_norm": 1 + noise(0, 0.1),
        }
        if name == "slow":
            values["reward"] -= 0.5 * ramp(step, 1000, LAST)
            values["entropy"] *= math.exp(-step / 2000)
        elif name == "early":
            values["reward"] *= 0.2 if 500 < step <= 5000 else 1
            values["grad_norm"] = {300: 90, 6000: 90}.get(
                step, math.nan if 900 < step < 5500 else values["grad_norm"]
            )
        elif name == "hacked":
            values["reward"] += 0.3 * ramp(step, 0, LAST)
        if name == "hacked" and step % 500 == 0:
            values["eval_reward"] = 0.5 if step == 1000 else 0.49 - 0.3 * ramp(step, 3000, LAST)
        yield step_line(step, **values) + (saved(step, f"/{name}") if step % 1000 == 0 else "")


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """The same logs, read as they grew and read at once."""
    live, whole = (Workspace(tmp_path_factory.mktemp(name)) for name in ("live", "whole"))
    stops = [0, 2400, *range(2900, LAST, 700), LAST - 1, LAST]
    for first, last in pairwise(stops):
        for name in ("slow", "early", "hacked"):
            text = "".join(lines(name, first + 1, last))
            for workspace in (live, whole):
                workspace.append(f"{name}/train.log", text)
        live.scan()
    whole.scan()
    yield live, whole
    live.restart()
    whole.restart()


def test_updates_find_the_same_alerts_as_a_first_scan(stores):
    query = "select run, kind, step, resolution is not null from alerts order by all"
    live, whole = (workspace.rows(query) for workspace in stores)
    assert live == whole
    assert [(run, kind, is_over) for run, kind, _, is_over in live] == [
        ("early", "grad_spike", True),
        ("early", "grad_spike", True),
        ("early", "non_finite", True),
        ("early", "reward_collapse", True),
        ("hacked", "eval_divergence", False),
        ("slow", "entropy_collapse", False),
        ("slow", "reward_collapse", False),
    ]


def test_an_early_checkpoint_stays_the_best(stores):
    assert stores[0].rows("select run, step, score from checkpoints where is_best") == [("hacked", 1000, 0.5)]


def test_an_update_reads_a_bounded_stretch_and_a_lone_step_waits(stores):
    live = stores[0]
    live.append("slow/train.log", "".join(lines("slow", LAST + 1, LAST + 1)))
    assert live.scan().column("select last_step from examined_runs where run = 'slow'") < [LAST + 1]

    live.append("slow/train.log", "".join(lines("slow", LAST + 2, LAST + 100)))
    [(first, last)] = (
        live.scan().store.connection.execute("select min(step), max(step) from watched_points").fetchall()
    )
    assert (first, last) == (pytest.approx(LAST - 2000, abs=5), LAST + 100)


def test_a_very_long_past_is_sampled_and_its_lasting_faults_and_resumes_still_found(workspace):
    def job(first, last, loss):
        noise = random.Random(first).gauss
        return "".join(
            step_line(
                step,
                reward=(0.1 if 9000 < step < 12_000 else 0.6) + noise(0, 0.02),
                loss=loss + noise(0, 0.02),
            )
            for step in range(first, last + 1)
        )

    workspace.write("a/logs/a_101.out", job(1, 5000, loss=1))
    workspace.write("a/logs/a_102.out", resumed(5000) + job(5001, 50_000, loss=3))
    assert workspace.scan().rows("select kind, step, last_step from alerts order by step") == [
        ("resume_mismatch", 5000, None),
        ("reward_collapse", pytest.approx(9000, abs=100), pytest.approx(12_000, abs=200)),
    ]
    [(points,)] = workspace.store.connection.execute(
        "select count(*) from watched_points where role = 'loss'"
    ).fetchall()
    assert points < 10_000
