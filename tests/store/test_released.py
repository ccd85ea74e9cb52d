"""A store that a release wrote must open whole in every later one. Never rewrite these archives.

Each holds `out/`, the `experiments/` that it was read from, and `answers.json`: queries, and what they gave.
"""

import dataclasses
import json
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from runstitch.store import condition, models
from runstitch.store.head import FORMAT_VERSION
from runstitch.store.snapshot import open_snapshot
from support.commands import query, runstitch
from support.logs import steps

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def folder(request, tmp_path):
    with tarfile.open(RELEASED / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_it_answers_as_it_did_before_and_after_a_scan_with_its_logs_purged(folder):
    answers = json.loads((folder / "answers.json").read_text())
    every_answer = "select " + ", ".join(
        f"(select list(q) from ({sql}) q) as {name}" for name, sql in answers["queries"].items()
    )
    shutil.rmtree(folder / "experiments")
    (folder / "experiments").mkdir()

    assert query(folder / "out", every_answer) == answers["rows"]
    runstitch("scan", "experiments", "--out", "out", cwd=folder)
    assert query(folder / "out", every_answer) == answers["rows"]


def test_reading_goes_on_where_it_left_off(folder):
    with (folder / "experiments/arm_2/logs/arm_103.out").open("a") as log:
        log.write(steps(41, 45, 3))

    runstitch("scan", "experiments/arm_2", "--out", "out", cwd=folder)

    logged = (
        "select list(step order by step) as steps from points where job like '%103' and metric = 'reward'"
    )
    assert query(folder / "out", logged) == [{"steps": list(range(21, 46))}]


def test_commands_use_their_own_views_on_a_store_that_an_earlier_release_left(workspace, monkeypatch):
    workspace.write("a/logs/a_1.out", steps(1, 20))
    with monkeypatch.context() as earlier:
        old = dataclasses.replace(
            models.graph()["trends"], definition="create view trends as select 'old' as run"
        )
        earlier.setitem(models.graph(), "trends", old)
        workspace.scan()
    assert workspace.column("select run from trends") == ["old"]

    with open_snapshot(workspace.out) as connection:
        assert connection.execute("select distinct run from trends").fetchall() == [("a",)]


SCAN_AND_DIE = """
import itertools, os, signal, sys, runstitch
replace, renames = os.replace, itertools.count()
os.replace = lambda *a: signal.raise_signal(9) if next(renames) == int(sys.argv[1]) else replace(*a)
runstitch.scan("nothing", "out")
"""


@pytest.mark.parametrize("folder", [1], indirect=True)
def test_an_upgrade_that_is_killed_before_or_just_after_its_commit_loses_nothing(folder):
    """It renames the head into place, then the spare copies, then each segment that it overwrites."""
    answers = json.loads((folder / "answers.json").read_text())
    (folder / "nothing").mkdir()
    for rename in (0, 2):
        done = subprocess.run([sys.executable, "-c", SCAN_AND_DIE, str(rename)], cwd=folder)
        assert done.returncode == -signal.SIGKILL
        assert query(folder / "out", answers["queries"]["points"]) == answers["rows"][0]["points"]

    runstitch("scan", "nothing", "--out", "out", cwd=folder)
    assert condition.check(folder / "out")[1:] == ([], [])
