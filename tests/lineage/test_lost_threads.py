"""Resumes that lose their count of steps or move to another folder, and the look-alikes that are none."""

import os

import pytest

from support.logs import DONE, TIME_LIMIT
from support.workspace import Workspace

CANCELLED = "slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT 2026-03-09T00:00:00 ***\n"
LOADS = "Resuming from checkpoint out/last.ckpt\n"


def loss(step):
    return round(2 + 40 / (step + 20), 4)


def loop(first, last, done=0):
    """The steps of a model that had trained for `done` steps before the count began."""
    return "".join(f"step {step} loss {loss(done + step)}\n" for step in range(first, last + 1))


def rate(lr):
    return f"Namespace(lr={lr}, batch_size=8, depth=2, width=8, heads=2)\n"


# The files; then for each run, the first and last step of each job that is not retired.
CASES = {
    "a chain of time limits that counts from 0 in each job": (
        {
            "a/a_101.out": loop(1, 60) + TIME_LIMIT,
            "a/a_102.out": loop(1, 60, done=60) + TIME_LIMIT,
            "a/a_103.out": loop(1, 30, done=120),
        },
        [[(1, 60), (61, 120), (121, 150)]],
    ),
    "a job that says that it resumes counts from 0": (
        {"a/a_101.out": loop(1, 60) + CANCELLED, "a/a_102.out": LOADS + loop(1, 30, done=60)},
        [[(1, 60), (61, 90)]],
    ),
    "a log that is named as a resume counts from 0": (
        {"a/train.log": loop(1, 60) + DONE, "a/resume.log": loop(1, 30, done=60)},
        [[(1, 60), (61, 90)]],
    ),
    "a loss that goes on with no sign of a resume retires nothing": (
        {"a/a_101.out": loop(1, 60) + CANCELLED, "a/a_102.out": loop(1, 30, done=60)},
        [[(1, 30)], [(1, 60)]],
    ),
    "other settings may explain a low start": (
        {"a/a_101.out": rate(0.1) + loop(1, 60) + TIME_LIMIT, "a/a_102.out": rate(0.5) + loop(1, 30, 60)},
        [[(1, 30)], [(1, 60)]],
    ),
    "a loss that is back at its start is a retry": (
        {"a/a_101.out": loop(1, 60) + TIME_LIMIT, "a/a_102.out": loop(1, 30)},
        [[(1, 30)]],
    ),
    "jobs that hit the time limit equally far on are seeds": (
        {"a/a_101.out": loop(1, 60) + TIME_LIMIT, "a/a_102.out": loop(1, 57) + TIME_LIMIT},
        [[(1, 57)], [(1, 60)]],
    ),
    "so are jobs that were cancelled together": (
        {"a/a_101.out": loop(1, 60) + CANCELLED, "a/a_102.out": loop(1, 57) + CANCELLED},
        [[(1, 57)], [(1, 60)]],
    ),
    "a job that was cancelled a day later is a retry": (
        {
            "a/a_101.out": loop(1, 60) + CANCELLED,
            "a/a_102.out": loop(1, 57) + CANCELLED.replace("-09T", "-10T"),
        },
        [[(1, 57)]],
    ),
    "a long silent attempt stays beside a shorter one": (
        {"a/train.log": loop(1, 150) + loop(1, 40)},
        [[(1, 40)], [(1, 150)]],
    ),
    "a long silent attempt is retired once it is outgrown": (
        {"a/train.log": loop(1, 150) + loop(1, 40) + loop(1, 170)},
        [[(1, 170)]],
    ),
    "folders that are named after the first carry it on": (
        {
            "gpt/train.log": loop(1, 47),
            "gpt_again/train.log": loop(48, 83),
            "gpt_more/train.log": loop(84, 99),
        },
        [[(1, 47), (48, 83), (84, 99)]],
    ),
    "such a folder is an arm if the loss does not go on": (
        {"gpt/train.log": loop(1, 47), "gpt_small/train.log": loop(48, 83, done=-30)},
        [[(1, 47)], [(48, 83)]],
    ),
    "such a folder is an arm if the first completed": (
        {"gpt/train.log": loop(1, 47) + DONE, "gpt_chat/train.log": loop(48, 83)},
        [[(1, 47)], [(48, 83)]],
    ),
    "two arms that are named after one folder do not join": (
        {"gpt/train.log": loop(1, 9), "gpt_wide/train.log": loop(1, 47), "gpt_deep/train.log": loop(48, 83)},
        [[(1, 9)], [(1, 47)], [(48, 83)]],
    ),
    "a checkpoint's path names the parent's folder": (
        {
            "wideARM/train.log": loop(1, 47),
            "deepARM/train.log": loop(1, 45),
            "monday/train.log": "Resuming from checkpoint /old/wideARM/ckpt/step_45\n" + loop(46, 83),
        },
        [[(1, 45)], [(1, 47), (46, 83)]],
    ),
    "an early checkpoint of another folder starts a fork": (
        {
            "wideARM/train.log": loop(1, 90),
            "monday/train.log": "Resuming from checkpoint /old/wideARM/ckpt/step_45\n" + loop(46, 60),
        },
        [[(1, 90)], [(46, 60)]],
    ),
    "a file that calls the loss by its split is the log's": (
        {
            "a/a_101.out": loop(1, 40),
            "a/log.txt": "".join(f"{step} train {loss(step)}\n" for step in range(1, 41)),
        },
        [[(1, 40)]],
    ),
}


def arm(case):
    return f"arm{list(CASES).index(case)}x"


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    """Each case's last file comes in a later scan, which has to find the others by what ties them."""
    workspace = Workspace(tmp_path_factory.mktemp("lost_threads"))
    for batch in (slice(-1), slice(-1, None)):
        for case, (files, _) in CASES.items():
            for name, text in list(files.items())[batch]:
                name = name.replace("a/a_", "ARM/ARM_").replace("a/", "ARM/")
                path = workspace.write(*(x.replace("ARM", arm(case)) for x in (f"of-ARM/{name}", text)))
                os.utime(path, (1e9, 1e9))
        workspace.scan()
    return workspace.restart()


@pytest.mark.parametrize("case", CASES)
def test_runs(scanned, case):
    runs = scanned.column(
        "select list((first_step, last_step) order by first_step) from jobs"
        " where contains(file, ?) and not retired group by run order by 1",
        f"/of-{arm(case)}/",
    )

    assert runs == CASES[case][1]


def test_a_job_that_is_drawn_further_on_than_it_counts_has_a_doubt(scanned):
    doubts = scanned.column(
        "select doubt from jobs where contains(file, ?) order by first_step",
        arm("a job that says that it resumes counts from 0"),
    )

    assert doubts[0] is None
    assert "counts from the start again" in doubts[1]
