import os
import time

import pytest

from runstitch.slurm.listing import SlurmJob
from runstitch.slurm.polling import Report
from runstitch.slurm.recording import record, wanted_ids
from support.logs import DONE, TIME_LIMIT, steps

HOUR, DAY = 3600, 86400
LOG = "a/logs/a_101.out"
TRACEBACK = 'Traceback (most recent call last):\n  File "t.py", line 1, in <module>\nValueError: no\n'
CANCELLED = "slurmstepd: error: *** JOB 101 ON n1 CANCELLED AT 2026-03-09T00:00:00 ***\n"


@pytest.fixture(autouse=True)
def fix_now():
    """Slurm is believed only about logs written meanwhile, so the time of import will not do."""
    global NOW
    NOW = time.time()


def job(state, slurm_id="101", name="a", started=None, ended=None, **fields):
    started = started or NOW - HOUR
    times = {"submitted_at": started, "started_at": started, "ended_at": ended or NOW}
    usual = {"raw_id": slurm_id, "is_own": True, "gpus": 8, "work_dir": "/w", "stdout": "/w/x.out", **times}
    return SlurmJob(slurm_id=slurm_id, name=name, state=state, **usual | fields)


def past(state, **fields):
    return job(state, stdout=None, **{"exit_code": "0:0"} | fields)


def tell(workspace, *jobs, at=None):
    """Record one poll, in which both commands answered. Return whether it changed the store."""
    connection = workspace.store.connection
    queue, history = [one for one in jobs if one.stdout], [one for one in jobs if not one.stdout]
    is_news = record(connection, Report(at or NOW, queue, history, wanted_ids(connection)))
    workspace.store.commit()
    return is_news


def standing(workspace):
    return workspace.rows("select state, ending from runs join jobs using (run) order by run, position")


def test_slurm_gives_the_ending_that_the_log_lacks(workspace):
    cases = [
        ("", "TIMEOUT", ("stopped", "time_limit")),
        ("", "NODE_FAIL", ("failed", "node_failure")),
        ("", "FAILED", ("failed", "unknown")),
        ("", "COMPLETED", ("completed", "completed")),
        ("Total training steps: 100\n", "COMPLETED", ("stopped", "completed")),
        ("", "SUSPENDED", ("queued", None)),
        (TRACEBACK, "COMPLETED", ("failed", "traceback")),
        (TRACEBACK, "OUT_OF_MEMORY", ("failed", "oom")),
        (TRACEBACK, "RUNNING", ("running", None)),
        (CANCELLED, "PREEMPTED", ("stopped", "preempted")),
    ]
    for index, (tail, _, _) in enumerate(cases):
        workspace.write(f"r{index}x/logs/a_{101 + index}.out", steps(1, 5) + tail)
    tell(workspace.scan(), *(job(state, str(101 + index)) for index, (_, state, _) in enumerate(cases)))

    assert standing(workspace) == [expected for *_, expected in cases]
    failed = workspace.rows("select run, 'job_failed' from runs where state = 'failed' order by run")
    assert workspace.rows("select run, kind from alerts order by run") == failed


def test_every_component_of_a_heterogeneous_job_is_charged(workspace):
    workspace.write(LOG, steps(1, 5))
    components = [job("RUNNING", "101+0", raw_id="101"), job("RUNNING", "101+1", raw_id="102", gpus=32)]
    tell(workspace.scan(), *components)
    assert workspace.column("select gpu_hours from runs") == [pytest.approx(40)]


@pytest.mark.parametrize("state", ["PENDING", "EXPEDITING"])
def test_a_run_with_a_job_in_the_queue_is_not_unfinished(workspace, state):
    workspace.write(LOG, "Total training steps: 100\n" + steps(1, 5) + TIME_LIMIT)
    workspace.scan(alerting={"grace_minutes": 0})
    assert workspace.column("select kind from alerts") == ["unfinished"]

    waiting = job(state, "102", started_at=None, ended_at=None, dependency="afterany:101")
    tell(workspace, past("TIMEOUT"), waiting)
    assert workspace.rows("select state, (select count(*) from alerts) from runs") == [("queued", 0)]


def test_a_job_is_followed_from_the_queue_into_accounting(workspace):
    workspace.write(LOG, steps(1, 5))
    store = workspace.scan().store
    assert tell(workspace, job("RUNNING"))
    running = store.revisions()
    assert not tell(workspace, job("RUNNING"), at=NOW + 60)
    assert store.revisions() == running

    assert tell(workspace, past("FAILED", exit_code="3:0", ended=NOW + HOUR))
    assert store.revisions() != running
    assert workspace.rows("select evidence, gpu_hours from jobs") == [
        ("Slurm reports FAILED, exit code 3:0.", 16)
    ]
    assert workspace.restart().scan().rows("select state, gpu_hours from runs") == [("failed", 16)]


def test_no_answer_changes_nothing_but_an_empty_queue_ends_the_job(workspace):
    workspace.write(LOG, steps(1, 5))
    tell(workspace.scan(), job("RUNNING"))
    assert not record(workspace.store.connection, Report(NOW))
    assert standing(workspace) == [("running", None)]

    tell(workspace, past("RUNNING"))
    assert standing(workspace) == [("stopped", "unknown")]


def test_slurms_word_lapses_when_nobody_asks_again(workspace):
    os.utime(workspace.write(LOG, steps(1, 5)), (NOW - 2 * DAY,) * 2)
    workspace.scan()
    jobs = [job("RUNNING", started=NOW - 3 * DAY), job("PENDING", "102")]
    tell(workspace, *jobs, at=NOW - HOUR)
    assert standing(workspace) == [("stopped", "unknown")]

    assert tell(workspace, *jobs)
    assert standing(workspace) == [("stalled", None)]


@pytest.mark.parametrize(("age", "fields"), [(90 * DAY, {}), (0, {"name": "other", "is_own": False})])
def test_another_job_with_the_same_id_is_not_believed(workspace, age, fields):
    namesake = past("TIMEOUT", started=NOW - age - HOUR, ended=NOW - age, **fields)
    workspace.write(LOG, steps(1, 5))
    tell(workspace.scan(), namesake)
    assert workspace.rows("select ending, slurm_state from jobs") == [(None, None)]


def test_a_log_copied_from_elsewhere_is_not_a_running_job_of_that_id(workspace):
    workspace.write(LOG, steps(1, 5, minute=0)).touch()
    tell(workspace.scan(), job("RUNNING", name="other"))
    assert workspace.rows("select ending, slurm_state from jobs") == [("unknown", None)]


def test_an_array_task_is_found_by_either_id(workspace):
    workspace.write("a/logs/a_101_0.out", steps(1, 5))
    workspace.write("b/logs/b_103.out", steps(1, 5))
    tell(
        workspace.scan(),
        past("TIMEOUT", slurm_id="101_0", raw_id="102"),
        past("CANCELLED", slurm_id="101_1", raw_id="103"),
    )
    assert standing(workspace) == [("stopped", "time_limit"), ("stopped", "cancelled")]


def test_each_attempt_of_a_requeued_job_has_its_own_ending(workspace):
    os.utime(workspace.write(LOG, steps(1, 5)), (NOW - HOUR,) * 2)
    tell(workspace.scan(), job("RUNNING", started=NOW - 2 * HOUR), at=NOW - HOUR)
    tell(workspace, job("PENDING", started=NOW - HOUR))
    assert standing(workspace) == [("queued", "requeued")]

    workspace.write(LOG, "Resuming from global_step: 4\n" + steps(5, 9, tag=1))
    assert standing(workspace.scan()) == [("running", "requeued"), ("running", None)]

    tell(workspace, past("PREEMPTED", started=NOW - 2 * HOUR, ended=NOW - HOUR), past("TIMEOUT"))
    assert standing(workspace) == [("stopped", "preempted"), ("stopped", "time_limit")]
    assert workspace.column("select gpu_hours from runs") == [pytest.approx(16)]


def test_a_pending_successor_queues_only_its_own_unfinished_run(workspace):
    for folder, slurm_id, ending in [("seed_1", 101, TIME_LIMIT), ("seed_2", 102, TIME_LIMIT)]:
        workspace.write(f"{folder}/logs/a_{slurm_id}.out", steps(1, 5) + ending)
    workspace.write("z/logs/z_103.out", steps(1, 5) + DONE)
    states = "select state from runs order by run"
    successor = job("PENDING", "104", dependency="afterany:101(unfulfilled)")

    tell(
        workspace.scan(), successor, job("PENDING", "105", name="z"), job("PENDING", "106", name="unrelated")
    )
    assert workspace.column(states) == ["queued", "stopped", "completed"]
    assert tell(workspace)
    assert workspace.column(states) == ["stopped", "stopped", "completed"]


def test_accounting_is_not_asked_again_about_old_jobs(workspace):
    for slurm_id in (101, 102, 103):
        os.utime(workspace.write(f"a{slurm_id}/logs/a_{slurm_id}.out", steps(1, 5)), (NOW - 2 * HOUR,) * 2)
    connection = workspace.scan().store.connection
    assert wanted_ids(connection) == ["101", "102", "103"]
    tell(workspace, past("TIMEOUT"), job("RUNNING", "102"))
    assert wanted_ids(connection) == ["102"]
