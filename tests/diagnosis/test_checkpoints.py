import os
import shutil
import threading
import time

import runstitch
from runstitch.ingest import checkpoint_search
from runstitch.ingest.checkpoint_search import CheckpointSearch
from support.logs import TIME_LIMIT, resumed, saved, step_line, steps


def training(folder, scores):
    """Evaluates and saves after each ten steps."""
    return "".join(
        steps(step - 9, step)
        + step_line(step, kind="eval", **{"eval/all/avg_score": score})
        + saved(step, folder)
        for step, score in scores.items()
    )


def test_the_best_is_of_the_current_series_and_the_disk_is_followed(tmp_path, workspace):
    folder = tmp_path / "ckpt"
    for step in (20, 30, 40):
        (folder / f"global_step_{step}").mkdir(parents=True)
    workspace.write("a/logs/a_101.out", training(folder, {10: 0.1, 20: 0.5, 30: 0.9}) + TIME_LIMIT)
    workspace.write("a/logs/a_102.out", resumed(20, folder) + training(folder, {30: 0.4, 40: 0.3}))

    def checkpoints():
        with runstitch.open(runstitch.scan(workspace.logs, workspace.out)) as store:
            query = "select step, score, is_current, is_best, is_on_disk from checkpoints order by job, step"
            return store.sql(query).fetchall()

    assert checkpoints() == [
        (10, 0.1, True, False, False),
        (20, 0.5, True, True, True),
        # What lies under its name is the later job's.
        (30, 0.9, False, False, False),
        (30, 0.4, True, False, True),
        (40, 0.3, True, False, True),
    ]
    shutil.rmtree(folder / "global_step_20")
    assert checkpoints()[1] == (20, 0.5, True, True, False)


def test_a_relative_path_that_leads_nowhere_is_unknown_and_one_file_holds_only_its_last_save(workspace):
    file = workspace.write("one_file/last.ckpt", b"")
    saves = (
        f"step {step} loss 0.{step}\nSaved checkpoint at step {step} to {file}\n" for step in range(1, 4)
    )
    workspace.write("one_file/train.log", "".join(saves))
    workspace.write("here/train.log", training("out", {10: 0.1}))
    workspace.write("here/out/global_step_10/weights.bin", b"")
    workspace.write("elsewhere/train.log", training("out", {10: 0.2}))
    CheckpointSearch(workspace.scan().ledger).run()
    found = workspace.scan().rows("select run, list(is_on_disk order by step) from checkpoints group by run")
    assert dict(found) == {"elsewhere": [None], "here": [True], "one_file": [False, False, True]}


def test_a_folder_is_listed_once_and_one_that_hangs_holds_up_no_other(tmp_path, workspace, monkeypatch):
    for name in ("dead", "well"):
        (tmp_path / name / "global_step_50").mkdir(parents=True)
        workspace.write(
            f"{name}/train.log", training(tmp_path / name, dict.fromkeys(range(10, 51, 10), len(name)))
        )
    listed, revived, scandir = [], threading.Event(), os.scandir

    def hanging_scandir(folder):
        listed.append(os.path.basename(folder))
        if listed[-1] == "dead":
            revived.wait(30)
        return scandir(folder)

    ledger = workspace.scan().ledger
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint_search, "_LONGEST_LOOK_SECONDS", 0.1)
        patch.setattr(os, "scandir", hanging_scandir)
        search = CheckpointSearch(ledger)
        search.run()
        revived.set()

    assert listed == ["dead", "well"]
    found = workspace.scan().rows("select run, is_on_disk from checkpoints where step = 50 order by run")
    assert found == [("dead", None), ("well", True)]
    assert search.plan(time.time() + 60) == {}
