import json
import os
import time
from datetime import datetime

import pytest

from support.logs import DONE, FRESH, TIME_LIMIT, resumed, saved, step_line, steps
from support.workspace import Workspace

OOM = "torch.OutOfMemoryError: CUDA out of memory.\n"
MINUTE, HOUR, DAY = 60, 3600, 86400


def timed_steps(count, pace, ago):
    """The last of them was logged `ago` seconds ago."""
    times = (time.time() - ago - (count - step) * pace for step in range(1, count + 1))
    return "".join(
        f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M:%S} | INFO | t:1 - {step_line(step, reward=0.5)}"
        for step, at in enumerate(times, 1)
    )


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def metric_rows(ago):
    rows = ({"step": step, "loss": 1.0, "timestamp": time.time() - ago - 20 + step} for step in range(1, 21))
    return "".join(json.dumps(row) + "\n" for row in rows)


def step_times(seconds):
    return "".join(f"step:{n} - actor/pg_loss:0.1 - timing_s/step:{seconds}\n" for n in range(1, 9))


# The file's name, its text, how long it has been silent; then the run's state and its job's ending.
CASES = {
    "fast_and_live": ("a.log", lambda: timed_steps(20, 10, 30), 30, "running", None),
    "fast_and_silent": ("a.log", lambda: timed_steps(20, 10, HOUR), HOUR, "stalled", None),
    "slow_and_silent": ("a.log", lambda: timed_steps(20, HOUR, HOUR), HOUR, "running", None),
    "evaluating": ("a.log", lambda: timed_steps(20, 10, 15 * MINUTE), 5, "running", None),
    "chattering": ("a.log", lambda: timed_steps(20, 10, 2 * HOUR), 5, "stalled", None),
    "long_silent": ("a.log", lambda: timed_steps(20, 10, 3 * DAY), 3 * DAY, "stopped", "unknown"),
    "finished": ("a.log", lambda: timed_steps(20, 10, HOUR) + DONE, HOUR, "completed", "completed"),
    "timed_out": ("a.log", lambda: timed_steps(20, 10, HOUR) + TIME_LIMIT, HOUR, "stopped", "time_limit"),
    "paced_by_step_time": ("a.log", lambda: step_times(30), HOUR, "stalled", None),
    "no_pace_yet": ("a.log", lambda: steps(1, 20), HOUR, "running", None),
    "no_pace_ever": ("a.log", lambda: steps(1, 20), 3 * HOUR, "stopped", "unknown"),
    "metrics_live": ("metrics.jsonl", lambda: metric_rows(5), 5, "running", None),
    "metrics_silent": ("metrics.jsonl", lambda: metric_rows(HOUR), HOUR, "stopped", "unknown"),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("cases"))
    for name, (file, text, silence, *_) in CASES.items():
        age(workspace.write(f"{name}/{file}", text()), silence)
    return workspace.scan().restart()


@pytest.mark.parametrize("name", CASES)
def test_silence_is_judged_by_the_runs_own_pace(cases, name):
    state, ending = CASES[name][3:]
    found = cases.rows(
        "select state, ending, alerts.kind from runs join jobs using (run) left join alerts using (run)"
        " where base_name(root) = ?",
        name,
    )
    assert found == [(state, ending, "stalled" if state == "stalled" else None)]


def test_the_clock_alone_stalls_a_run_and_ends_it(workspace):
    age(workspace.write("a/train.log", timed_steps(20, 10, 30)), 30)
    store = workspace.scan().store
    seen = []
    for later in (0, 5 * MINUTE, HOUR, 2 * DAY):
        store.connection.execute(f"create or replace macro epoch_now() as {time.time() + later}")
        [(state, alerts)] = store.connection.execute(
            "select state, (select count(*) from alerts) from runs"
        ).fetchall()
        seen.append((state, alerts, store.revisions()["a"]))

    assert [row[:2] for row in seen] == [("running", 0), ("running", 0), ("stalled", 1), ("stopped", 0)]
    assert seen[0][2] == seen[1][2]
    assert len({revision for *_, revision in seen}) == 3


def test_a_log_without_times_is_paced_by_watching_it_grow(workspace):
    age(workspace.write("a/train.log", "Total training steps: 100\n" + steps(1, 10)), 10 * MINUTE)
    assert workspace.scan().rows("select seconds_per_step, eta_seconds from runs") == [(None, None)]

    workspace.append("a/train.log", steps(11, 20))
    [(pace, eta)] = workspace.restart().scan().rows("select seconds_per_step, eta_seconds from runs")
    assert (pace, eta) == pytest.approx((60, 80 * 60), rel=0.1)


def chain(workspace, name, endings):
    for index, ending in enumerate(endings):
        text = (resumed(index * 5) if index else "") + steps(index * 5 + 1, index * 5 + 5) + ending
        workspace.write(f"{name}/logs/{name}_{101 + index}.out", text)


def test_three_crashes_in_a_row_are_a_loop(workspace):
    # The endings; then the run's state, and how many `job_failed` and `crash_loop` it has.
    cases = {
        "normal": ([TIME_LIMIT] * 4, ("stopped", 0, 0)),
        "twice": ([OOM, OOM], ("failed", 2, 0)),
        "broken_up": ([OOM, OOM, TIME_LIMIT, OOM], ("failed", 3, 0)),
        "loop": ([TIME_LIMIT, OOM, OOM, OOM], ("failed", 3, 1)),
        "retrying": ([OOM, OOM, OOM, ""], ("running", 3, 1)),
        "recovered": ([OOM, OOM, OOM, DONE], ("completed", 3, 0)),
    }
    for name, (endings, _) in cases.items():
        chain(workspace, name, endings)
    found = workspace.scan().rows(
        "select run, (state, count(*) filter (alerts.kind = 'job_failed'),"
        " count(*) filter (alerts.kind = 'crash_loop'))"
        " from runs left join alerts using (run) group by run, state"
    )
    assert dict(found) == {name: expected for name, (_, expected) in cases.items()}


def test_a_fourth_crash_is_the_same_loop(workspace):
    query = "select key from alerts where kind = 'crash_loop'"
    chain(workspace, "a", [OOM] * 3)
    [key] = workspace.scan().column(query)
    chain(workspace, "a", [OOM] * 4)
    assert workspace.scan().column(query) == [key]


def test_a_successor_that_trains_nothing_leaves_a_run_completed(workspace):
    for name, text in {"a": "Training already complete on resume\n", "b": "", "c": TIME_LIMIT}.items():
        workspace.write(f"{name}/logs/{name}_101.out", steps(1, 20) + DONE)
        workspace.write(f"{name}/logs/{name}_102.out", resumed(20) + text)
    assert workspace.scan().rows("select state, jobs from runs") == [("completed", 2)] * 3
    assert workspace.rows("from alerts") == []


def test_a_fresh_start_over_a_long_chain_is_flagged_until_it_is_half_way(workspace):
    workspace.write("a/logs/a_101.out", FRESH + steps(1, 90) + TIME_LIMIT)
    workspace.write("a/logs/a_102.out", FRESH + steps(1, 40))
    assert workspace.scan().rows("select kind, step from alerts") == [("superseded", 90)]
    assert workspace.scan(runs={"a": {"jobs": [102]}}).rows("from alerts") == []
    assert workspace.scan().column("select kind from alerts") == ["superseded"]

    workspace.append("a/logs/a_102.out", steps(41, 46))
    assert workspace.scan().rows("from alerts") == []


def test_steps_redone_include_those_of_a_job_that_never_saved(workspace):
    workspace.write("a/logs/a_101.out", steps(1, 20, minute=0) + saved(20, "/c") + steps(21, 22, minute=20))
    workspace.write("a/logs/a_102.out", resumed(20, "/c") + steps(21, 28, minute=30) + OOM)
    workspace.write("a/logs/a_103.out", resumed(20, "/c") + steps(21, 40, minute=50))
    assert workspace.scan().column("select steps_redone from seams order by job") == [2, 8]
    assert workspace.rows("select steps_redone, hours_lost from runs") == [(10, pytest.approx(10 / 60))]


def test_a_traceback_in_a_watched_log_waits_for_the_next_step(workspace):
    traceback = 'Traceback (most recent call last):\n  File "t.py", line 1\nValueError: no\n'
    for text, ago in ((steps(1, 2), 3 * MINUTE), (steps(3, 4), MINUTE), (traceback, 0)):
        age(workspace.append("watched/train.log", text), ago)
        workspace.scan()
    workspace.write("found/train.log", steps(1, 4) + traceback)

    assert workspace.scan().rows("select run, kind from alerts") == [("found", "job_failed")]
    assert workspace.column("select ending from jobs") == ["traceback", "traceback"]
