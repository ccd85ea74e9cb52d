import csv
import io
import json
import math
import os
import pty
import subprocess

import pytest

from support.commands import COMMAND, query, runstitch
from support.logs import resumed, steps


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "exp/a/logs").mkdir(parents=True)
    noise = "".join(f"cache hits {n} of 9{n}, token=hf_{'a' * 34}\n" for n in range(3))
    (folder / "exp/a/logs/a_1.out").write_text(steps(1, 9))
    (folder / "exp/a/logs/a_2.out").write_text(
        resumed(6) + noise + steps(7, 9) + "WANDB_MIRROR kind=train step=10 metrics={broken\n"
    )
    runstitch("init", "exp", cwd=folder)
    runstitch("scan", cwd=folder)
    return folder


def test_sql_keeps_text_from_logs_as_text(tmp_path):
    rows = ({"step": step, "loss": 1 / step, "=1+1\x1b[2J": [0, math.inf, 2][step - 1]} for step in (1, 2, 3))
    (tmp_path / "metrics.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    runstitch("scan", "metrics.jsonl", cwd=tmp_path)
    odd = "select metric, value, null as nothing from points where not isfinite(value)"

    assert query(tmp_path / "runstitch-out", odd) == [
        {"metric": "=1+1\x1b[2J", "value": "inf", "nothing": None}
    ]
    as_csv = runstitch("sql", odd, "--format", "csv", cwd=tmp_path).stdout
    assert list(csv.reader(io.StringIO(as_csv)))[1] == ["'=1+1\N{SYMBOL FOR ESCAPE}[2J", "inf", ""]
    assert "=1+1\\x1b[2J" in runstitch("sql", "-", input=odd, cwd=tmp_path).stdout


def test_sql_prints_any_name_whatever_the_locale(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    printed = subprocess.check_output([*COMMAND, "sql", "select chr(28176)", "--format", "csv"], cwd=project)
    assert printed.decode().split()[1] == chr(28176)


def test_a_query_may_open_with_a_comment(project):
    assert query(project / "runstitch-out", "-- which runs?\nselect run from runs") == [{"run": "a"}]


def test_explain_names_the_file_that_is_read_in_place_of_a_repeat(tmp_path):
    for folder in ("effective", "all"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "traces.jsonl").write_text('{"nodes": [], "rewards": {}}\n')

    assert "/all/traces.jsonl" in runstitch("explain", "effective/traces.jsonl", cwd=tmp_path).stdout


def test_explain_says_what_was_read_and_skipped_and_why_the_job_is_in_its_run(project):
    report = runstitch("explain", "exp/a/logs/a_2.out", cwd=project).stdout

    for expected in ("WANDB_MIRROR", "steps 7 to 9", "line 8:", "3 like line 2", "a/a_1. Its parent"):
        assert expected in report
    assert "hf_aaaa" not in report


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["scan", "nowhere"], "nowhere does not exist"),
        (["scan", "--config", "none.toml"], "none.toml"),
        (["sql", "select stepp from curves"], "stepp"),
        (["sql", " "], "empty"),
        (["sql", 'from runs where run = "a"'], "'single quotes'"),
        (["scan", "--out", "/proc/out"], "/proc/out"),
        (["export", ".", "--format", "csv"], "runs.csv"),
        (["sql", "delete from files"], "read-only"),
        (["sql", "from runs", "--out", "empty"], "runstitch scan"),
        (["watch", "--pol", "2"], "--poll"),
        (["init"], "exists already"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(project, arguments, cause):
    refusal = runstitch(*arguments, cwd=project, status=2)

    [sentence] = refusal.stderr.splitlines()
    assert cause in sentence
    assert refusal.stdout == ""


def test_finding_no_metrics_is_a_warning_with_advice(tmp_path):
    (tmp_path / "notes.txt").write_text("Step 1: buy GPUs.\n")
    (tmp_path / "model.safetensors").write_bytes(b"\0")

    warning = runstitch("scan", ".", cwd=tmp_path).stderr

    assert "looked at 1 file in 1 folder" in warning
    assert "runstitch explain" in warning
    assert query(tmp_path / "runstitch-out", "from runs") == []


def test_a_long_read_shows_progress_on_a_terminal(tmp_path):
    (tmp_path / "big.log").write_text(steps(1, 3) + "the usual chatter\n" * 600_000)
    terminal, its_other_end = pty.openpty()
    subprocess.run([*COMMAND, "scan", "big.log"], cwd=tmp_path, stderr=its_other_end, check=True)

    os.set_blocking(terminal, False)
    assert b"100%" in os.read(terminal, 1 << 16)
