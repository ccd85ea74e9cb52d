from datetime import datetime, timedelta

import pytest

from support.logs import DONE, FRESH, resumed, stamp, step_line, steps
from support.workspace import Workspace

OOM = "torch.OutOfMemoryError: CUDA out of memory.\n"


def time_limit(minute):
    at = datetime(2026, 3, 1) + timedelta(minutes=minute)
    return f"slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT {at.isoformat()} DUE TO TIME LIMIT ***\n"


def job(began, first, last):
    """Starts up for five minutes, then takes a minute a step."""
    return stamp(began) + (resumed(first - 1) if first > 1 else FRESH) + steps(first, last, minute=began + 6)


def durations(first, last):
    return "".join(step_line(step, reward=step / 99, step_time=120) for step in range(first, last + 1))


RUNS = {
    "chain": [job(0, 1, 55) + time_limit(60), job(90, 41, 100) + DONE],
    "hang": [job(0, 1, 35) + time_limit(460)],
    "rollback": [job(0, 1, 20), job(30, 21, 40), job(60, 41, 60), job(90, 11, 30) + DONE],
    "early_crashes": [job(0, 1, 8) + OOM, job(20, 1, 7) + OOM, job(40, 1, 30) + DONE],
    "paced": [stamp(0) + FRESH + durations(1, 30) + time_limit(100), resumed(20) + durations(21, 40) + DONE],
    "untimed": [steps(1, 30) + OOM, resumed(20) + steps(21, 40) + DONE],
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("runs"))
    for name, logs in RUNS.items():
        for index, text in enumerate(logs):
            workspace.write(f"{name}/logs/{name}_{101 + index}.out", text)
    return workspace.scan().restart()


def minutes(workspace, run):
    query = "select right(job, 3)::int, phase, round(hours * 60) from time_spent"
    query += " where run = ? order by 1, began_at"
    return workspace.rows(query, run)


def test_each_cost_lies_on_the_job_that_caused_it(runs):
    assert minutes(runs, "chain") == [
        *[(101, "startup", 5), (101, "training", 40), (101, "redone", 15)],
        *[(102, "waiting", 30), (102, "startup", 5), (102, "training", 60)],
    ]


def test_a_hang_until_the_time_limit_is_counted_and_told(runs):
    assert minutes(runs, "hang") == [(101, "startup", 5), (101, "training", 35), (101, "hung", 420)]
    assert runs.rows("select ending, cause from jobs where run = 'hang'") == [("time_limit", "hang")]
    assert runs.column("select message from alerts where run = 'hang'") == [
        "Job 101 logged no step for 7.0 h after step 35, until it was ended (time_limit)."
    ]


def test_the_phases_add_up_to_the_wall_time(runs):
    sums = runs.rows(
        "select run, round(60 * sum(hours)) from time_spent where run not in ('untimed', 'paced') group by 1"
    )
    assert dict(sums) == {"chain": 155, "hang": 460, "rollback": 115, "early_crashes": 75}


def test_lost_steps_include_whole_jobs_and_those_before_any_checkpoint(runs):
    assert dict(runs.rows("select run, (steps_redone, round(60 * hours_lost)) from runs")) == {
        "chain": (15, 15),
        "hang": (0, 420),
        "rollback": (50, 50),
        "early_crashes": (15, 15),
        "paced": (10, 20),
        "untimed": (10, None),
    }


def test_unknown_time_is_shown_as_unknown(runs):
    assert minutes(runs, "untimed") == [(101, "unknown", None), (102, "unknown", None)]


def test_steps_with_a_duration_but_no_time_count_and_the_rest_is_unknown(runs):
    assert set(minutes(runs, "paced")) == {
        *[(101, "unknown", 40), (101, "training", 40), (101, "redone", 20)],
        *[(102, "unknown", None), (102, "training", 40)],
    }


def test_a_trainer_in_another_time_zone_than_slurm_has_not_hung(workspace):
    workspace.write("a/logs/a_101.out", job(0, 1, 55) + time_limit(60 + 480))
    workspace.write("a/logs/a_102.out", job(90, 56, 110) + time_limit(150 + 480))
    assert workspace.scan().rows("select round(60 * sum(hours)), max(phase = 'hung') from time_spent") == [
        (150, False)
    ]
    assert workspace.rows("from alerts") == []
