import os
import time

import msgspec
import pytest

from runstitch.config.alerting import AlertingSettings
from support.logs import DONE, TIME_LIMIT, resumed, saved, steps
from support.workspace import Workspace

TOTAL = "Total training steps: 100\n"
CANCELLED = "slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT 2026-03-09T00:00:00 ***\n"
OOM = "torch.OutOfMemoryError: CUDA out of memory.\n"
HOUR, DAY = 3600, 86400


def died_on(node, line="RuntimeError: CUDA error: uncorrectable ECC error encountered"):
    return f"{line}\nsrun: error: {node}: task 1: Exited with exit code 1\n"


def write(workspace, name, logs, ago=HOUR):
    for index, text in enumerate(logs):
        file = workspace.write(f"{name}/logs/{name}_{101 + index}.out", text)
        os.utime(file, (time.time() - ago - 60 * (len(logs) - index),) * 2)


def again(last):
    return resumed(20) + steps(21, last) + TIME_LIMIT


FIRST = steps(1, 20) + saved(20, "/c") + TIME_LIMIT

# A run's logs, how long ago the last ended, and its alerts with whether they are folded.
CASES = {
    "cut_off": ([TOTAL + FIRST], HOUR, [("unfinished", False)]),
    "just_cut_off": ([TOTAL + FIRST], 60, []),
    "left_long_ago": ([TOTAL + FIRST], 30 * DAY, []),
    "cancelled": ([TOTAL + steps(1, 20) + CANCELLED], HOUR, []),
    "cut_off_after_its_last_step": ([TOTAL + steps(1, 100) + TIME_LIMIT], HOUR, []),
    "carried_on": ([TOTAL + FIRST, resumed(20) + steps(21, 100) + DONE], HOUR, []),
    "successor_cut_off_at_start": ([TOTAL + FIRST, resumed(20) + TIME_LIMIT], HOUR, [("unfinished", False)]),
    "two_tries": ([FIRST, again(40), again(41)], HOUR, []),
    "standstill": ([FIRST, again(40), again(41), again(39), again(40)], HOUR, [("no_progress", False)]),
    "standstill_overcome": (
        [FIRST, again(40), again(41), again(39), again(90)],
        HOUR,
        [("no_progress", True)],
    ),
    "crash": ([steps(1, 20) + OOM], HOUR, [("job_failed", False)]),
    "old_crash": ([steps(1, 20) + OOM], 30 * DAY, [("job_failed", True)]),
    "hidden": ([steps(1, 20) + OOM], HOUR, [("job_failed", True)]),
    "crash_overcome": ([steps(1, 20) + OOM, again(40)], HOUR, [("job_failed", True)]),
    "loop": ([FIRST, *[resumed(20) + OOM] * 3], HOUR, [("crash_loop", False), *[("job_failed", True)] * 3]),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("cases"))
    for name, (logs, ago, _) in CASES.items():
        write(workspace, name, [text.replace("/c/", f"/{name}/") for text in logs], ago)
    return workspace.scan(runs={"hidden": {"hidden": True}}).restart()


@pytest.mark.parametrize("name", CASES)
def test_a_chain_raises_what_needs_a_look_and_folds_the_rest(cases, name):
    assert cases.column("select count(*) from jobs where run = ?", name) == [len(CASES[name][0])]
    assert (
        cases.rows("select kind, is_folded from alerts where run = ? order by kind", name) == CASES[name][2]
    )


def test_the_messages_say_what_stands_and_what_ended_it(cases):
    query = (
        "select message, resolution from alerts where run in ('cut_off', 'standstill_overcome') order by run"
    )
    assert cases.rows(query) == [
        ("Job 101 was ended (time_limit) at step 20 of 100, and no job is known to follow it.", None),
        (
            "3 jobs in a row started from step 20 and ended by step 41."
            " Does each find the checkpoint of the one before?",
            "A later job came further.",
        ),
    ]


def test_a_job_with_no_total_is_unfinished_if_it_trained_until_its_end(workspace):
    def at(ago):
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(time.time() - ago))

    lines = "".join(f"[{at(HOUR + 60 * (21 - step))}] step {step} loss 2.{step}\n" for step in range(1, 21))
    write(workspace, "a", [lines + TIME_LIMIT.replace("2026-03-09T00:00:00", at(HOUR))])
    assert workspace.scan().rows("select kind, step from alerts") == [("unfinished", 20)]


def test_deaths_that_share_a_node_name_it_across_runs(workspace):
    for tag, name in enumerate("ab"):
        write(workspace, name, [steps(1, 9, tag) + died_on("gpu-07")], HOUR / (1 + tag))
    for tag, name in enumerate("cde", 2):
        write(workspace, name, [steps(1, 9, tag) + died_on("gpu-08", OOM)])
    write(workspace, "f", [steps(1, 9, 5) + died_on("gpu-09")])
    write(workspace, "g", [steps(1, 9, 6) + died_on("gpu-09")], 30 * DAY)
    assert workspace.scan().rows("select run, message from alerts where kind = 'bad_node'") == [
        ("b", "2 jobs died on gpu-07 (101, 101). To avoid it: --exclude=gpu-07")
    ]


def test_kinds_can_be_muted_and_completion_asked_for(workspace):
    write(workspace, "a", [steps(1, 20) + OOM, resumed(20) + steps(21, 40) + DONE])
    assert workspace.scan().column("select kind from alerts") == ["job_failed"]
    workspace.scan(alerting={"mute": ["job_failed"], "completed": True})
    assert workspace.rows("select kind, step, is_folded from alerts") == [("completed", 40, False)]


def test_muting_an_unknown_kind_is_refused_with_the_nearest():
    with pytest.raises(msgspec.ValidationError, match="the nearest is `grad_spike`"):
        msgspec.convert({"mute": ["grad_spikes"]}, AlertingSettings)
