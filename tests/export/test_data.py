import csv
import math
import shutil

import duckdb
import pytest

from support.commands import runstitch
from support.logs import DONE, FRESH, resumed, step_line, steps
from support.workspace import Workspace

CURVES = "select run, metric, step, value::varchar, time from curves order by all"
SET_ASIDE = "select run, metric, step, value, reason from set_aside order by all"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("source"))
    odd = step_line(13, **{"=cmd|' /C calc'!A0": math.nan, 'a,"b"': -math.inf, "-logp": 0.1 + 0.2})
    space.write("a/logs/a_1.out", steps(1, 4, 9))
    space.write("a/logs/a_2.out", FRESH + steps(1, 9, 1, minute=0))
    space.write(
        "a/logs/a_3.out", resumed(6) + step_line(6, kind="eval", acc=1) + steps(7, 12, 2) + odd + DONE
    )
    space.write("a/logs/a_4.out", resumed(6) + steps(7, 10, 3) + DONE)
    space.write("a/logs/a_8.out", resumed(6) + step_line(6, kind="eval", acc=2))
    space.write("b/logs/b_5.out", steps(1, 3, 4))
    space.write("b/logs/b_6.out", resumed(30) + steps(31, 33, 5))
    space.write("b/logs/b_7.out", FRESH + steps(1, 2, 6))
    return space.scan(runs={"b": {"jobs": [5, 6]}}).restart()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("everything", [False, True], ids=["curves", "all"])
def test_scan_reads_an_export_back(source, workspace, suffix, everything):
    runstitch("export", workspace.logs / f"curves.{suffix}", *["--all"] * everything, "--out", source.out)
    workspace.scan()

    assert workspace.rows(CURVES) == source.rows(CURVES)
    assert workspace.rows(SET_ASIDE) == source.rows(SET_ASIDE) * everything
    assert workspace.retired() == ["1", "7"] * everything


def test_an_export_among_the_logs_leaves_their_runs_alone(source, workspace):
    shutil.copytree(source.logs / "a", workspace.logs / "a")
    runstitch("export", workspace.logs / "curves.csv", "--run", "a", "--out", source.out)

    assert set(workspace.scan().curves()) == {"a", "a@4", "a@export"}


def test_no_cell_is_a_formula(source, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    runstitch("export", "~/curves.csv", "--out", source.out, cwd=tmp_path)

    with (tmp_path / "curves.csv").open() as file:
        metrics = {row["metric"] for row in csv.DictReader(file)}
    assert metrics == {"reward", "acc", "'=cmd|' /C calc'!A0", 'a,"b"', "'-logp"}


def test_the_database_needs_no_other_file(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("runstitch.store.store.SEAL_AT_ROWS", {"points": 10})
    workspace.write("a.log", steps(1, 20))
    expected = workspace.scan().rows("from smoothed order by step")
    runstitch("export", tmp_path / "all.duckdb", "--out", workspace.out)
    shutil.rmtree(workspace.out)

    with duckdb.connect(tmp_path / "all.duckdb") as client:
        assert client.execute("from smoothed order by step").fetchall() == expected


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["curves.xlsx"], "--format"),
        (["c.csv", "--run", "aa"], "no run called 'aa'"),
        (["/proc/c.csv"], "Cannot write"),
    ],
)
def test_mistakes_get_one_sentence(source, tmp_path, arguments, cause):
    [sentence] = runstitch(
        "export", *arguments, "--out", source.out, cwd=tmp_path, status=2
    ).stderr.splitlines()

    assert cause in sentence
