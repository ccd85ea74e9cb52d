"""Folders as other tools lay them out. One scan reads them all; `ARM` stands for a name of the case's own."""

import json
import os
import random

import pytest

from support.logs import TIME_LIMIT, resumed, saved, steps
from support.workspace import Workspace


def loss(step, start=4.0, seed=0):
    return round(start / (1 + step / 20) + random.Random(step * 100 + seed).random() / 50, 5)


def loop(first, last, **curve):
    return "".join(f"step {step} loss {loss(step, **curve)}\n" for step in range(first, last + 1))


def table(first, last, key="loss", every=1, **curve):
    rows = (f"{step},{loss(step, **curve)}\n" for step in range(first, last + 1, every))
    return f"step,{key}\n{''.join(rows)}"


def state(last, total, **curve):
    history = [
        {"step": step, "loss": loss(step, **curve), "epoch": step / total} for step in range(1, last + 1)
    ]
    return json.dumps({"global_step": last, "max_steps": total, "log_history": history})


def bar(done, total):
    return f" {100 * done // total}%|###   | {done}/{total} [00:10<00:20,  1.00it/s]\n"


CRASH = 'Traceback (most recent call last):\n  File "t.py", line 9, in <module>\nValueError: no\n'

# The files; then each run's name, number of jobs, and first and last step.
CASES = {
    "launch folders that carry each other on": (
        {
            f"ARM/lightning_logs/version_{n}/metrics.csv": table(20 * n + 1, 20 * n + 23, seed=n)
            for n in range(3)
        },
        [("ARM", 3, 1, 63)],
    ),
    "a fresh launch folder is another run": (
        {"ARM/version_0/metrics.csv": table(1, 20), "ARM/version_1/metrics.csv": table(1, 50, seed=1)},
        [("ARM", 1, 1, 20), ("ARM@version_1", 1, 1, 50)],
    ),
    "launches with equal values are reruns": (
        {"ARM/version_0/metrics.csv": table(1, 20), "ARM/version_1/metrics.csv": table(1, 20)},
        [("ARM", 1, 1, 20), ("ARM@version_1", 1, 1, 20)],
    ),
    "the launch that ends at the seam is the parent": (
        {
            "ARM/version_0/metrics.csv": table(1, 30),
            "ARM/version_1/metrics.csv": table(1, 90, start=9),
            "ARM/version_2/metrics.csv": table(31, 50),
        },
        [("ARM", 2, 1, 50), ("ARM@version_1", 1, 1, 90)],
    ),
    "a loss that is back at its start continues nothing": (
        {"ARM/version_0/metrics.csv": table(1, 60), "ARM/version_1/metrics.csv": table(61, 90, start=16)},
        [("ARM", 1, 1, 60), ("ARM@version_1", 1, 61, 90)],
    ),
    "a log and its resume": (
        {"ARM/logs/train.log": loop(1, 33), "ARM/logs/resume.log": loop(31, 50, seed=1)},
        [("ARM", 2, 1, 50)],
    ),
    "a copy within a launch adds nothing": (
        {f"ARM/20260301_100000/vis_data/{name}.csv": table(1, 20) for name in ("scalars", "20260301_100000")},
        [("ARM", 1, 1, 20)],
    ),
    "a log for each rank": (
        {f"ARM/logs/rank_{rank}.log": loop(1, 20, seed=rank) for rank in range(3)},
        [("ARM", 1, 1, 20)],
    ),
    "ranks of a LoRA are no processes": (
        {f"ARM/rank_{rank}/train.log": loop(1, 20 + rank, seed=rank) for rank in (8, 16)},
        [("ARM", 1, 1, 28), ("ARM@rank_16", 1, 1, 36)],
    ),
    "files for training and evaluation": (
        {"ARM/ARM-train.csv": table(1, 40), "ARM/ARM-eval.csv": table(10, 40, every=10, start=7)},
        [("ARM-train", 1, 1, 40)],
    ),
    "relaunch roots under any job name": (
        {
            "ARM-d0_7/logs/ARM_71.out": loop(1, 12),
            "ARM-d1_2/logs/ARM_72.out": loop(1, 14),
            "ARM-d0_8/logs/ARM_73.out": loop(11, 30),
            "ARM-d1_3/logs/ARM_74.out": loop(13, 31),
        },
        [("ARM-d0_7/ARM", 2, 1, 30), ("ARM-d1_2/ARM", 2, 1, 31)],
    ),
    "a short test of another model retires nothing": (
        {"ARM/slurm-ARM-7501.out": loop(1, 300, start=2), "ARM/slurm-ARM-7502.out": loop(1, 50, start=6)},
        [("ARM", 1, 1, 300), ("ARM@7502", 1, 1, 50)],
    ),
    "a finished training is not retired by a longer one in its folder": (
        {
            "ARM/checkpoint-20/trainer_state.json": state(20, 20),
            "ARM/checkpoint-100/trainer_state.json": state(100, 100, seed=1),
        },
        [("ARM", 1, 1, 20), ("ARM@trainer_state.json", 1, 1, 100)],
    ),
    "Slurm logs of JSON lines are logs": (
        {
            f"ARM/logs/ARM_7{n}.out": "".join(
                json.dumps({"step": step, "loss": loss(step)}) + "\n"
                for step in range(20 * n + 1, 20 * n + 21)
            )
            for n in range(2)
        },
        [("ARM", 2, 1, 40)],
    ),
    "an arm that branches off keeps its parent whole": (
        {
            "ARM/logs/ARM_101.out": steps(1, 40, 1) + saved(10, "/c/ARM"),
            "ARM/logs/ARM-anneal_102.out": resumed(10, "/c/ARM") + steps(11, 15, 2),
        },
        [("ARM", 1, 1, 40), ("ARM-anneal", 1, 11, 15)],
    ),
    "a monitor file for each worker": (
        {f"ARM/{n}.monitor.csv": table(1, 20 + n, seed=n) for n in range(3)},
        [("ARM", 1, 1, 22)],
    ),
    "failed resumes under other names": (
        {
            "ARM/resume_gpu_fail.log": resumed(8, "ckpt") + TIME_LIMIT,
            "ARM/ARM.log": resumed(8, "ckpt") + steps(9, 20),
        },
        [("ARM", 2, 9, 20)],
    ),
    "a console that keeps three digits": (
        {
            "ARM/train.log": "".join(f"step {n} loss {1000 * loss(n):.3g}\n" for n in range(1, 30)),
            "ARM/PPO_1/progress.csv": "step,loss\n"
            + "".join(f"{n},{1000 * loss(n)}\n" for n in range(1, 30)),
        },
        [("ARM", 1, 1, 29)],
    ),
    "any spelling of a checkpoint": (
        {
            "ARM/a/slurm-101.out": loop(1, 33) + "Saved checkpoint to /c/ARM/chkpt_30\n",
            "ARM/b/slurm-102.out": "Resuming from checkpoint /c/ARM/chkpt_30\n" + loop(31, 40),
        },
        [("a", 2, 1, 40)],
    ),
    "a log that is named for its dated folder is no Slurm job": (
        {f"ARM/20260301_0{n}0518/20260301_0{n}0518.log": loop(1, 9 * n, seed=n) for n in (1, 2)},
        [("ARM", 1, 1, 9), ("ARM@20260301_020518", 1, 1, 18)],
    ),
    "folders of logs that say what they hold": (
        {"pre_logs/ARM.log": loop(1, 30), "tune_logs/ARM.log": loop(1, 20, seed=1)},
        [("pre_logs/ARM", 1, 1, 30), ("tune_logs/ARM", 1, 1, 20)],
    ),
    "numbered logs": (
        {"ARM/train.log": loop(1, 33), "ARM/train.2.log": loop(21, 50, seed=1)},
        [("ARM", 2, 1, 50)],
    ),
    "a resume's log follows any name": (
        {"ARM/ARM.log": loop(1, 33), "ARM/resume.log": loop(21, 50, start=3)},
        [("ARM", 2, 1, 50)],
    ),
    "launches that log only after a warm-up": (
        {f"ARM_{n}/progress.csv": table(100 + n, 300, seed=n) for n in (1, 2)},
        [("ARM_1", 1, 101, 300), ("ARM_2", 1, 102, 300)],
    ),
    "a warm-up is no resume of a short launch with other keys": (
        {
            "ARM/version_0/metrics.csv": table(1, 60, key="reward"),
            "ARM/version_1/metrics.csv": table(21, 200),
        },
        [("ARM", 1, 1, 60), ("ARM@version_1", 1, 21, 200)],
    ),
    "an uneven first interval is a fresh start": (
        {"ARM/version_0/metrics.csv": table(1, 12), "ARM/version_1/metrics.csv": table(13, 90, every=10)},
        [("ARM", 1, 1, 12), ("ARM@version_1", 1, 13, 83)],
    ),
    "a launch that only validates keeps its values": (
        {
            "ARM/version_0/metrics.csv": table(1, 20),
            "ARM/version_1/metrics.csv": table(5, 20, key="val_loss", every=5),
        },
        [("ARM", 1, 1, 20), ("ARM@version_1", 1, None, None)],
    ),
    "a job that logs at another interval is no retry": (
        {
            "ARM/ARM_101.out": loop(1, 30) + TIME_LIMIT,
            "ARM/ARM_102.out": "".join(loop(n, n) for n in range(5, 50, 5)),
        },
        [("ARM", 1, 1, 30), ("ARM@102", 1, 5, 45)],
    ),
    "a resume that counts from 0 again retires nothing": (
        {
            "ARM/ARM_101.out": loop(1, 30) + TIME_LIMIT,
            "ARM/ARM_102.out": "Resuming from checkpoint out/last.ckpt\n" + loop(1, 9, start=3),
        },
        [("ARM", 1, 1, 30), ("ARM@102", 1, 1, 9)],
    ),
    "a counter that starts again in one file while the loss goes on": (
        {"ARM/train.log": loop(1, 60) + loop(1, 20, start=1.1)},
        [("ARM", 2, 1, 80)],
    ),
    "a fresh start after such a resume counts from the start": (
        {"ARM/train.log": loop(1, 60) + loop(1, 20, start=1.1) + loop(1, 15, start=12)},
        [("ARM", 2, 1, 80), ("ARM@3", 1, 1, 15)],
    ),
    "a first log that kept only its bar": (
        {
            "ARM/full.log": bar(0, 90) + bar(25, 90) + CRASH,
            "ARM/ARM.log": "Total optimization steps = 90\n" + resumed(20, "ckpt") + loop(21, 40),
        },
        [("ARM", 2, 21, 40)],
    ),
    "a table with its log's name": (
        {"ARM/ARM_train.log": loop(1, 40), "ARM/ARM_metrics.csv": table(1, 40, key="reward", start=7)},
        [("ARM_train", 1, 1, 40)],
    ),
    "nameless jobs do not retire a chain by its steps alone": (
        {
            "ARM/slurm-8101.out": loop(1, 10),
            "ARM/slurm-8102.out": loop(11, 20),
            "ARM/slurm-8103.out": loop(21, 30),
            "ARM/slurm-8104.out": loop(11, 15, seed=1),
        },
        [("ARM", 3, 1, 30), ("ARM@8104", 1, 11, 15)],
    ),
    "nameless jobs that die of one error are one run": (
        {f"ARM/slurm-820{n}.out": CRASH for n in range(3)},
        [("ARM", 3, None, None)],
    ),
}


def arm(case):
    return f"arm{list(CASES).index(case)}x"


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("layouts"))
    for case, (files, _) in CASES.items():
        for age, (name, text) in enumerate(files.items()):
            path = workspace.write(*(x.replace("ARM", arm(case)) for x in (f"of-ARM/{name}", text)))
            os.utime(path, (1e9 - age, 1e9 - age))
    workspace.write("kinds/logs/big_72.out", "Total optimization steps = 500\n" + CRASH)
    workspace.write("kinds/logs/download_90.out", "Fetching 12 files\n" + TIME_LIMIT)
    workspace.write("kinds/logs/eval_sft_80.out", "Loading checkpoint out/best.ckpt\n" + CRASH)
    workspace.write("gone/resume.log", loop(21, 24) + CRASH)
    workspace.write("gone/resume2.log", loop(21, 50, seed=1))
    return workspace.scan().restart()


@pytest.mark.parametrize("case", CASES)
def test_runs(scanned, case):
    found = scanned.rows(
        "select replace(run, $1, 'ARM'), jobs, first_step, last_step from runs"
        " where contains(roots[1], $1) and retired_jobs = 0 order by run",
        arm(case),
    )

    assert found == CASES[case][1]


def test_two_resumes_of_a_log_that_is_gone_are_one_run(scanned):
    assert scanned.rows("select jobs, retired_jobs, last_step from runs where project = 'gone'") == [
        (2, 1, 50)
    ]


def test_a_run_is_in_the_project_above_its_experiment(scanned):
    name = arm("launch folders that carry each other on")

    assert scanned.column("select project from runs where run = ?", name) == [f"of-{name}"]


def test_the_lowest_rank_gives_the_curve(scanned):
    values = scanned.column(
        "select value from curves where run = ? order by step", arm("a log for each rank")
    )

    assert values == [loss(step) for step in range(1, 21)]


def test_a_key_in_both_splits_is_two_series(scanned):
    run = arm("files for training and evaluation") + "-train"

    assert scanned.rows("select metric, count(*) from curves where run = ? group by 1 order by 1", run) == [
        ("eval/loss", 4),
        ("loss", 40),
    ]


def test_jobs_that_are_no_training_raise_no_alert(scanned):
    kinds = scanned.rows(
        "select run, kind, run in (select run from alerts) from runs where project = 'kinds'"
    )

    assert sorted(kinds) == [
        ("big", "training", True),
        ("download", "other", False),
        ("eval_sft", "other", False),
    ]


def test_links_hold_the_evidence_for_and_against(scanned):
    name = arm("the launch that ends at the seam is the parent")
    totals = scanned.rows(
        "select split_part(other, '/', 2), is_followed from links where job = ? and relation = 'continues'"
        " group by all order by sum(strength) desc",
        f"{name}/version_2/metrics",
    )

    assert totals == [("version_0", True), ("version_1", False)]
