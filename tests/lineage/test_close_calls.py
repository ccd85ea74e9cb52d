"""Histories in which one detail decides the curve. `ARM` stands for a name of the case's own."""

import os

import pytest

from support.logs import DONE, TIME_LIMIT, resumed, saved, stamp, steps
from support.workspace import Workspace

BASE = steps(1, 9, 1) + saved(8, "/c/ARM")
FROM_BASE = resumed(8, "/c/ARM")
FORKED = [[(1, 1, 8), (2, 9, 15)], [(1, 1, 8), (3, 9, 15)]]


def seeded(seed):
    return f"Namespace(seed={seed}, lr=0.1, depth=2, width=8, heads=2)\n"


CASES = {
    "array tasks fork from one checkpoint": (
        {
            "ARM/logs/ARM_600.out": BASE,
            "ARM/logs/ARM_700_0.out": FROM_BASE + steps(9, 15, 2),
            "ARM/logs/ARM_700_1.out": FROM_BASE + steps(9, 15, 3),
        },
        FORKED,
    ),
    "seeds fork from one checkpoint": (
        {
            "ARM/logs/ARM_600.out": BASE,
            "seed_1/logs/ARM_701.out": FROM_BASE + steps(9, 15, 2),
            "seed_2/logs/ARM_702.out": FROM_BASE + steps(9, 15, 3),
        },
        FORKED,
    ),
    "array tasks that carry each other on go by their number": (
        {
            "ARM/logs/ARM_700_9.out": BASE,
            "ARM/logs/ARM_700_10.out": FROM_BASE + steps(9, 15, 2),
        },
        [[(1, 1, 8), (2, 9, 15)]],
    ),
    "a resume that names only a step follows its own seed": (
        {
            "ARM/logs/ARM_101.out": seeded(1) + BASE,
            "ARM/logs/ARM_102.out": seeded(2) + steps(1, 9, 2) + saved(8, "/c/ARM"),
            "ARM/logs/ARM_103.out": seeded(1) + resumed(8) + steps(9, 15, 3),
        },
        [[(1, 1, 8), (3, 9, 15)], [(2, 1, 9)]],
    ),
    "a failed try at a fork is retired by its retry, and retires nothing": (
        {
            "ARM/logs/ARM_101.out": BASE,
            "ARM/logs/ARM_102.out": FROM_BASE + steps(9, 15, 2) + DONE,
            "ARM/logs/ARM_103.out": FROM_BASE + steps(9, 11, 4),
            "ARM/logs/ARM_104.out": FROM_BASE + steps(9, 15, 3) + DONE,
        },
        FORKED,
    ),
    "a job that joined under another name can be carried on": (
        {
            "ARM/logs/ARM_101.out": BASE,
            "rescue/slurm-102.out": FROM_BASE + steps(9, 14, 2),
            "ARM/logs/ARM_103.out": resumed(12) + steps(13, 18, 3),
        },
        [[(1, 1, 8), (2, 9, 12), (3, 13, 18)]],
    ),
    "clocks that differ a little make no fork": (
        {
            "ARM/logs/ARM_101.out": steps(1, 100, 1, minute=0),
            "ARM/logs/ARM_102.out": resumed(90) + steps(91, 120, 2, minute=97),
        },
        [[(1, 1, 90), (2, 91, 120)]],
    ),
    "a resume from the parent's last step is no fork, whatever the clocks": (
        {
            "ARM/logs/ARM_101.out": steps(1, 8, 1, minute=0) + saved(8, "/c/ARM"),
            "ARM/logs/ARM_102.out": FROM_BASE + steps(9, 15, 2, minute=2),
        },
        [[(1, 1, 8), (2, 9, 15)]],
    ),
    "a requeued attempt goes by its own time": (
        {
            "ARM/logs/ARM_101.out": steps(1, 9, 1, minute=0)
            + TIME_LIMIT.replace("03-09T00:00", "03-01T00:10")
            + f"{stamp(60)}{resumed(14)}"
            + steps(15, 20, 3, minute=60),
            "ARM/logs/ARM_102.out": resumed(8) + steps(9, 15, 2, minute=20),
        },
        [[(1, 1, 8), (2, 9, 14), (3, 15, 20)]],
    ),
    "a relaunch's checkpoints may lie under the name several times": (
        {
            "ARM/logs/ARM_101.out": steps(1, 9, 1) + saved(8, "/ARM/ARM/ARM/c"),
            "ARM_2/logs/ARM_102.out": steps(1, 5, 2) + saved(4, "/ARM/ARM_2/ARM/c"),
        },
        [[(2, 1, 5)]],
    ),
    "within one root, numbered checkpoint folders are unrelated": (
        {
            "ARM/logs/ARM_101.out": steps(1, 9, 1) + saved(8, "/c/ARM_1"),
            "ARM/logs/ARM_102.out": steps(1, 5, 2) + saved(4, "/c/ARM_2"),
        },
        [[(1, 1, 9)], [(2, 1, 5)]],
    ),
    "a job that saves under its own id still resumes another": (
        {
            "ARM/logs/ARM_101.out": steps(1, 9, 1) + saved(8, "/c/ARM/101"),
            "ARM/logs/ARM_102.out": resumed(8) + steps(9, 15, 2) + saved(15, "/c/ARM/102"),
        },
        [[(1, 1, 8), (2, 9, 15)]],
    ),
    "a job that the user split off is not guessed to be a parent": (
        {
            "ARM/logs/ARM_901.out": steps(1, 9, 1),
            "ARM/logs/ARM_902.out": steps(1, 9, 2),
            "ARM/logs/ARM_903.out": resumed(8) + steps(9, 15, 3),
        },
        [[(1, 1, 8), (3, 9, 15)], [(2, 1, 9)]],
    ),
    "twins may lie in folders of their own": (
        {"ARM/logs/out/ARM_101.out": steps(1, 9, 1), "ARM/logs/err/ARM_101.err": TIME_LIMIT},
        [[(1, 1, 9)]],
    ),
    "a pattern does not merge seeds": (
        {
            "seed_1/ARM-patterned/logs/a_101.out": steps(1, 9, 1),
            "seed_2/ARM-patterned/logs/b_102.out": steps(1, 5, 2),
        },
        [[(1, 1, 9)], [(2, 1, 5)]],
    ),
}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("close_calls"))
    for number, (files, _) in enumerate(CASES.values()):
        for age, (name, text) in enumerate(files.items()):
            path = workspace.write(*(x.replace("ARM", f"arm{number}x") for x in (f"ARM/{name}", text)))
            os.utime(path, (1e9 - age, 1e9 - age))
    workspace.write("twins/logs/twins_101.out", "Total training steps: 9\n" + steps(1, 9) + DONE)
    workspace.write("twins/logs/twins_101.err", "Watchdog caught collective operation timeout: WorkNCCL\n")
    yield workspace.scan(run_pattern="(.*)-patterned", runs={"probe": {"jobs": [902]}})
    workspace.restart().guard.close()


@pytest.mark.parametrize("case", CASES)
def test_curves(scanned, case):
    number = list(CASES).index(case)
    runs = scanned.column("select distinct run from jobs where contains(file, ?)", f"/arm{number}x/")
    curves = scanned.curves()

    assert sorted(curves[run] for run in runs) == CASES[case][1]


def test_an_error_in_the_twin_does_not_undo_a_finished_training(scanned):
    assert scanned.column("select ending from jobs where run = 'twins'") == ["completed"]


def test_a_rewritten_log_follows_its_earlier_self_whatever_its_mtime(workspace):
    workspace.write("arm/logs/arm_101.out", steps(1, 30, 1))
    workspace.scan()
    os.utime(workspace.write("arm/logs/arm_101.out", steps(21, 60, 2)), (1e9, 1e9))

    assert workspace.scan().curves() == {"arm": [(1, 1, 20), (2, 21, 60)]}
