"""Runs the examples of docs/queries.md as they are printed."""

import json
import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from pytest import approx

from support.logs import DONE, TIME_LIMIT, resumed, step_line, steps
from support.rollout_files import episode, trace, write_lines
from support.workspace import Workspace

PAGE = Path(__file__).parents[2] / "docs/queries.md"
if not PAGE.exists():
    pytest.skip("the docs are not in the source distribution", allow_module_level=True)

REFRESH, *QUERIES = re.findall(r"```sql\n(.*?)```", PAGE.read_text(), re.DOTALL)
[PYTHON] = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)

# For each query: the columns to look at, and all of its rows.
ANSWERS = [
    (
        "run state last_step total_steps",
        [
            ("clip_seed1", "completed", 40, 40),
            ("clip_seed2", "completed", 40, 40),
            ("control", "failed", 30, 40),
        ],
    ),
    (
        "run step mean difference",
        [("clip_seed2", 30, 0.765, 0.51), ("clip_seed1", 30, 0.51, 0.255), ("control", 30, 0.255, 0)],
    ),
    (
        "step control clip_seed1",
        [(step, step / 100 if step <= 30 else None, step / 50) for step in range(1, 41)],
    ),
    ("run step value", [("clip_seed1", 20, 0.7), ("clip_seed2", 20, 0.7), ("control", 20, 0.7)]),
    ("run step", [("clip_seed2", 12), ("clip_seed1", 17), ("control", None)]),
    ("run step value", [("clip_seed2", 25, 9), ("clip_seed2", 33, "nan")]),
    ("seed_group n mean difference", [("clip", 2, 0.8875, 0)]),
    (
        "slurm_id last_step ending resumed_at steps_redone",
        [
            ("3", 40, "completed", None, None),
            ("4", 40, "completed", None, None),
            ("1", 24, "time_limit", None, None),
            ("2", 30, "oom", 20, 4),
        ],
    ),
    ("key control clip_seed1", [("clip_eps", "0.2", "0.28")]),
    ("task tries runs reward", [("sums/hard", 2, 1, 0)]),
]

ASK_ALL = """
import duckdb, json, sys
client, answers = duckdb.connect(config={"threads": 1}), []
for sql in json.load(sys.stdin):
    names = [column[0] for column in client.execute(sql).description]
    answers.append([dict(zip(names, row)) for row in client.fetchall()])
print(json.dumps(answers, default=str).replace("NaN", '"nan"'))
"""


def job_log(clip, first, last, slope, grad_norms=None):
    log = f"Config:\n  clip_eps: {clip}\n  learning_rate: 1e-06\n  batch_size: 8\nTotal training steps: 40\n"
    log += resumed(first - 1) if first > 1 else ""
    for step in range(first, last + 1):
        metrics = {"reward": step * slope, "grad_norm": (grad_norms or {}).get(step, 1)}
        if step % 10 == 0:
            metrics["eval/accuracy"] = 0.7 if step == 20 else 0.5
        log += step_line(step, **metrics)
    return log


def with_default_out(workspace):
    workspace.out = workspace.out.rename(workspace.out.with_name("runstitch-out"))
    return workspace


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    space = with_default_out(Workspace(tmp_path_factory.mktemp("queries")))
    out_of_memory = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
    space.write("control/logs/control_1.out", job_log(0.2, 1, 24, 0.01) + TIME_LIMIT)
    space.write("control/logs/control_2.out", job_log(0.2, 21, 30, 0.01) + out_of_memory)
    space.write("clip_seed1/logs/clip_seed1_3.out", job_log(0.28, 1, 40, 0.02) + DONE)
    space.write("clip_seed2/logs/clip_seed2_4.out", job_log(0.28, 1, 40, 0.03, {25: 9, 33: math.nan}) + DONE)
    tries = [("hard", 0), ("hard", 0), ("easy", 0), ("easy", 1)]
    write_lines(
        space.logs / "control/rollouts/step_5/train/traces.jsonl",
        *(episode(trace(task, reward=reward), task=task) for task, reward in tries),
    )
    space.scan().restart().guard.close()
    return space.out


@pytest.fixture(scope="module", params=["current", pytest.param("1.4", marks=pytest.mark.network)])
def answers(request, out):
    python = [sys.executable]
    if request.param == "1.4":
        if not shutil.which("uv"):
            pytest.skip("uv is needed to install DuckDB 1.4")
        python = ["uv", "run", "--no-project", "--isolated", "--with", "duckdb==1.4.*", "python"]
    asked = json.dumps([REFRESH, REFRESH, *QUERIES])
    printed = subprocess.check_output([*python, "-c", ASK_ALL], input=asked, cwd=out.parent, text=True)
    return json.loads(printed)[2:]


@pytest.mark.parametrize("number", range(1, max(len(QUERIES), len(ANSWERS)) + 1))
def test_a_query_gives_its_answer(answers, number):
    columns, expected = ANSWERS[number - 1]
    found = [tuple(row[column] for column in columns.split()) for row in answers[number - 1]]
    assert found == [approx(row) for row in expected]


def test_the_python_example_prints_the_runs(out):
    printed = subprocess.check_output([sys.executable, "-c", PYTHON], cwd=out.parent, text=True)
    assert printed == "[('clip_seed1', 40), ('clip_seed2', 40), ('control', 30)]\n"


def test_an_open_client_keeps_its_snapshot_until_it_attaches_again(workspace, monkeypatch):
    space = with_default_out(workspace)
    monkeypatch.chdir(space.out.parent)
    space.write("a/logs/a_1.out", steps(1, 5))
    space.scan()
    last_step = "select max(step) from curves"
    with duckdb.connect(config={"threads": 1}) as client:
        client.execute(REFRESH)
        space.append("a/logs/a_1.out", steps(6, 9))
        space.scan()
        assert client.execute(last_step).fetchall() == [(5,)]
        assert client.execute(REFRESH).execute(last_step).fetchall() == [(9,)]
