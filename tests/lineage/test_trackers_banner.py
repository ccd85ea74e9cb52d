"""Logs that name their W&B run."""

import pytest

from support.logs import TIME_LIMIT, steps
from support.workspace import Workspace


def log(run_id, name, first, last, day=1):
    return (
        f"wandb: Run data is saved locally in /w/wandb/run-2026030{day}_100000-{run_id}\n"
        f"wandb: Syncing run {name}\n{steps(first, last)}{TIME_LIMIT}"
    )


FILES = {
    "flat/slurm-101.out": log("aa", "wide", 1, 10),
    "flat/slurm-102.out": log("bb", "deep", 1, 10),
    "flat/slurm-103.out": log("aa", "wide", 11, 20),
    "flat/slurm-104.out": log("aa", "deep_20260302_0900", 11, 25),
    "kept/slurm-201.out": log("cc", "calm-sky-1", 1, 10),
    "kept/slurm-202.out": log("cc", "calm-sky-1", 11, 20),
    "kept/slurm-203.out": log("dd", "warm-sea-2", 21, 30),
    "again/logs/again_301.out": log("ee", "bold-fog-1", 1, 10),
    "again/logs/again_302.out": log("ff", "soft-elm-2", 1, 5),
    "again/logs/again_303.out": log("gg", "pale-oak-3", 1, 0),
    "both/logs/both_401.out": log("hh", "both", 1, 10),
    "both/logs/both_402.out": log("hh", "both", 11, 20, day=2),
    "elsewhere/wandb/run-20260301_100000-hh/files/metrics.csv": "step,score\n1,0.5\n10,0.6\n",
    "elsewhere/wandb/run-20260302_100000-hh/files/metrics.csv": "step,score\n11,0.7\n20,0.8\n",
}


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("banners"))
    for name, text in FILES.items():
        workspace.write(name, text)
    return workspace.scan().restart()


@pytest.fixture(scope="module")
def runs(scanned):
    return dict(scanned.rows("select run, list(slurm_id::int order by slurm_id) from jobs group by run"))


def test_each_job_takes_the_folder_that_it_names(scanned):
    query = "select run, slurm_id, regexp_extract(files[2], 'run-(.{8})', 1) from jobs where len(files) > 1"

    assert sorted(scanned.rows(query)) == [("both", "401", "20260301"), ("both", "402", "20260302")]


def test_nameless_chains_go_by_their_names_even_if_an_id_is_handed_on(runs):
    assert (runs["wide"], runs["deep"]) == ([101, 103], [102, 104])


def test_a_chain_that_keeps_its_id_is_not_carried_on_under_another(runs):
    assert (runs["kept"], runs["kept@203"]) == ([201, 202], [203])


def test_a_job_that_is_submitted_again_stays_in_its_run_under_a_new_id(runs):
    assert runs["again"] == [301, 302, 303]
