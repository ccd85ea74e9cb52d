"""Which jobs share a run, and which stay apart."""

import itertools

import pytest

from support.logs import DONE, FRESH, TIME_LIMIT, resumed, saved, steps
from support.workspace import Workspace


def config_dump(**settings):
    rows = "".join(f"  {key} {'.' * 30} {value}\n" for key, value in settings.items())
    return f"{'-' * 24} arguments {'-' * 24}\n{rows}{'-' * 20} end of arguments {'-' * 21}\n"


CASES = {
    "a relaunch counter is no part of the name": (
        {"arm/logs/arm_101.out": steps(1, 9, 1), "arm_8/logs/arm_102.out": resumed(6) + steps(7, 12, 2)},
        {"arm": [(1, 1, 6), (2, 7, 12)]},
    ),
    "a number is part of the name where the job has it too": (
        {"lr_1/logs/lr_1_1001.out": steps(1, 9, 1), "lr_2/logs/lr_2_1002.out": steps(1, 5, 2)},
        {"lr_1": [(1, 1, 9)], "lr_2": [(2, 1, 5)]},
    ),
    "a resume joins whatever the names": (
        {
            "a/logs/a_101.out": steps(1, 9, 1) + saved(8, "/ckpt/x"),
            "b/logs/b_102.out": resumed(8, "/ckpt/x") + steps(9, 12, 2),
        },
        {"a": [(1, 1, 8), (2, 9, 12)]},
    ),
    "nameless files join only by checkpoint": (
        {
            "p/slurm-101.out": steps(1, 9, 1) + saved(8, "ckpt/x"),
            "p/slurm-102.out": steps(1, 4, 2),
            "p/slurm-103.out": resumed(8, "ckpt/x") + steps(9, 12, 3),
        },
        {"p": [(1, 1, 8), (3, 9, 12)], "p@102": [(2, 1, 4)]},
    ),
    "a relative checkpoint path joins no other root": (
        {
            "a/slurm-101.out": steps(1, 9, 1) + saved(8, "ckpt"),
            "b/slurm-102.out": resumed(8, "ckpt") + steps(9, 12, 2),
        },
        {"a": [(1, 1, 9)], "b": [(2, 9, 12)]},
    ),
    "initial weights are no resume": (
        {
            "sft/logs/sft_101.out": steps(1, 50, 1) + saved(50, "/ckpt/sft"),
            "rl/logs/rl_102.out": resumed(50, "/ckpt/sft") + steps(1, 9, 2),
        },
        {"sft": [(1, 1, 50)], "rl": [(2, 1, 9)]},
    ),
    "seed folders": (
        {"seed_1/logs/seed_101.out": steps(1, 9, 1), "seed_2/logs/seed_102.out": steps(1, 5, 2)},
        {"seed_1/seed": [(1, 1, 9)], "seed_2/seed": [(2, 1, 5)]},
    ),
    "one name under two folds": (
        {"fold_0/arm/logs/arm_101.out": steps(1, 9, 1), "fold_1/arm/logs/arm_102.out": steps(1, 5, 2)},
        {"fold_0/arm": [(1, 1, 9)], "fold_1/arm": [(2, 1, 5)]},
    ),
    "array tasks, each with its own resume": (
        {
            "arm/logs/arm_500_0.out": steps(1, 9, 1),
            "arm/logs/arm_500_1.out": steps(1, 9, 2),
            "arm/logs/arm_600_0.out": resumed(8) + steps(9, 12, 3),
        },
        {"arm[0]": [(1, 1, 8), (3, 9, 12)], "arm[1]": [(2, 1, 9)]},
    ),
    "a fresh job after a completed chain": (
        {
            "arm/logs/arm_101.out": steps(1, 3, 1),
            "arm/logs/arm_102.out": FRESH + steps(1, 9, 2) + DONE,
            "arm/logs/arm_103.out": FRESH + steps(1, 5, 3),
        },
        {"arm": [(2, 1, 9)], "arm@103": [(3, 1, 5)]},
    ),
    "other hyper-parameters in one root": (
        {
            "arm/logs/arm_101.out": config_dump(lr=0.1, depth=2, master_port=1) + steps(1, 9, 1),
            "arm/logs/arm_102.out": config_dump(lr=0.2, depth=2, master_port=2) + steps(1, 5, 2),
            "arm/logs/arm_103.out": config_dump(lr=0.1, depth=2, master_port=3) + steps(1, 3, 3),
        },
        {"arm": [(3, 1, 3)], "arm@102": [(2, 1, 5)]},
    ),
    "unrelated checkpoint folders": (
        {
            "arm/logs/arm_101.out": steps(1, 9, 1) + saved(8, "/ckpt/a"),
            "arm/logs/arm_102.out": steps(1, 9, 2) + saved(8, "/ckpt/b"),
            "arm/logs/arm_103.out": resumed(8, "/ckpt/a") + steps(9, 12, 3),
        },
        {"arm": [(1, 1, 8), (3, 9, 12)], "arm@102": [(2, 1, 9)]},
    ),
    "a relaunch's own checkpoint folder is not unrelated": (
        {
            "arm/logs/arm_101.out": steps(1, 9, 1) + saved(8, "/s/arm/arm/checkpoints"),
            "arm_2/logs/arm_102.out": steps(1, 5, 2) + saved(4, "/s/arm_2/arm/checkpoints"),
        },
        {"arm": [(2, 1, 5)]},
    ),
    "chains that train at once": (
        {
            "arm/logs/arm_101.out": steps(1, 9, 1, minute=0),
            "arm_2/logs/arm_102.out": steps(1, 9, 2, minute=3),
        },
        {"arm": [(1, 1, 9)], "arm@102": [(2, 1, 9)]},
    ),
    "chains that train at once each keep their own resumes": (
        {
            "arm/logs/arm_101.out": steps(1, 9, 1, minute=0),
            "arm_2/logs/arm_102.out": steps(1, 9, 2, minute=3),
            "arm/logs/arm_103.out": resumed(8) + steps(9, 12, 3, minute=20),
            "arm_2/logs/arm_104.out": resumed(8) + steps(9, 12, 4, minute=21),
        },
        {"arm": [(1, 1, 8), (3, 9, 12)], "arm@102": [(2, 1, 8), (4, 9, 12)]},
    ),
    "forks that ran at once": (
        {
            "arm/logs/arm_101.out": steps(1, 9, 1, minute=0) + saved(8, "/ckpt"),
            "arm/logs/arm_102.out": resumed(8, "/ckpt") + steps(9, 15, 2, minute=20),
            "other/logs/other_103.out": resumed(8, "/ckpt") + steps(9, 13, 3, minute=21),
        },
        {"arm": [(1, 1, 8), (2, 9, 15)], "other": [(1, 1, 8), (3, 9, 13)]},
    ),
    "forks that both completed": (
        {
            "arm/logs/arm_101.out": steps(1, 9, 1),
            "arm/logs/arm_102.out": resumed(8) + steps(9, 15, 2) + DONE,
            "arm/logs/arm_103.out": resumed(8) + steps(9, 15, 3) + DONE,
        },
        {"arm": [(1, 1, 8), (2, 9, 15)], "arm@103": [(1, 1, 8), (3, 9, 15)]},
    ),
    "a retry from the same checkpoint is no fork": (
        {
            "arm/logs/arm_101.out": steps(1, 9, 1, minute=0),
            "arm/logs/arm_102.out": resumed(8) + steps(9, 11, 2, minute=20),
            "arm/logs/arm_103.out": resumed(8) + steps(9, 15, 3, minute=40) + DONE,
        },
        {"arm": [(1, 1, 8), (3, 9, 15)]},
    ),
    "dated files join by resuming, and retire nothing": (
        {
            "p/ppo_20260301_100000.log": steps(1, 9, 1, minute=0),
            "p/ppo_20260301_110000.log": resumed(8) + steps(9, 12, 2, minute=60),
            "p/ppo_20260301_120000.log": steps(1, 4, 3, minute=120),
        },
        {"ppo": [(1, 1, 8), (2, 9, 12)], "ppo@ppo_20260301_120000.log": [(3, 1, 4)]},
    ),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_runs(workspace, files, expected):
    for name, text in files.items():
        workspace.write(name, text)

    assert workspace.scan().curves() == expected
    assert workspace.rows("select count(*) = count(distinct job) from jobs") == [(True,)]


@pytest.mark.parametrize(
    ("between", "runs"), [(TIME_LIMIT, 1), ("torch.OutOfMemoryError: CUDA out of memory\n", 2)]
)
def test_a_requeued_job_has_not_changed_the_settings_of_its_banner(workspace, between, runs):
    launch = "Model: small\nBatch size: 32\nWarmup: 5\n\n" + config_dump(lr=0.1, depth=2)
    workspace.write("arm/logs/arm_101.out", launch + steps(1, 9, 1) + between + launch + steps(1, 12, 2))

    assert len(workspace.scan().curves()) == runs
    assert workspace.rows("from param_changes") == []


def test_reading_one_file_at_a_time_ends_as_reading_them_all(tmp_path):
    """Each change resolves only the roots tied to it. Names collide across these cases, on purpose."""
    whole, grown = Workspace(tmp_path / "whole"), Workspace(tmp_path / "grown")
    cases = [
        [(f"case{number}/{name}", text.replace("/ckpt", f"/ckpt{number}")) for name, text in files.items()]
        for number, (files, _) in enumerate(CASES.values())
    ]
    config = {"runs": {"mine": {"roots": ["case1/lr_1", "case4/b"]}, "sft": {"roots": ["case5/rl"]}}}
    for turn in itertools.zip_longest(*map(reversed, cases)):
        for half in (turn[::2], turn[1::2]):
            for name, text in filter(None, half):
                whole.write(name, text)
                grown.write(name, text)
            grown.scan(**config)
    whole.scan(**config)

    jobs = "select job, run, parent, retired, parent_reason from jobs order by all"
    assert grown.rows(jobs) == whole.rows(jobs)
    assert grown.curves() == whole.curves()
