"""Random histories with launch folders, ranks, side files, forks and pins."""

import os
import random

import pytest

from support.histories import LOGS, History
from support.workspace import Workspace

TABLES = [
    # Only a job that was seen to grow can be running.
    "select * exclude (last_activity, ending, evidence, cause) from jobs",
    "select run, kind, project, last_step, doubt from runs",
    # Tenths of a strength lag behind a job that has only grown.
    "select * exclude (strength) from links",
    "select run, metric, step, value, job from curves",
    "select run, metric, step, value, job, reason from set_aside",
]


def play(seed, count):
    rng = random.Random(seed)
    histories = [History(rng, f"arm{index}x", 1000 + 10 * index) for index in range(count)]
    files = [file for history in histories for file in history.files.items()]
    rng.shuffle(files)
    return histories, files, {run: pin for history in histories for run, pin in history.pins.items()}


def test_the_runs_are_those_that_the_user_meant_whatever_the_mtimes(workspace):
    histories, files, pins = play(0, 200)
    for age, (name, text) in enumerate(files):
        os.utime(workspace.write(name, text), (2e9 - age, 2e9 - age))
    workspace.scan(runs=pins)

    curves = dict(
        workspace.rows(
            "select run, list((step, floor(value)::int) order by step)"
            " from curves where metric = 'reward' group by run"
        )
    )
    for history in histories:
        own = [curve for run, curve in curves.items() if history.name in run]
        assert sorted(own) == history.curves(), (history.name, history.layout, history.moves)
    assert workspace.column("select count(*) from jobs") == [sum(len(history.jobs) for history in histories)]
    assert pins
    assert pins.keys() <= curves.keys()
    assert {(h.layout, move) for h in histories for move in h.moves} == {
        (layout, move) for layout in LOGS for move in ("afresh", "resume", "fork")
    }


@pytest.mark.parametrize("seed", [1, 2])
def test_any_order_of_arrival_ends_as_one_scan(tmp_path, seed):
    _, files, pins = play(seed, 25)
    rng = random.Random(seed)
    whole, grown = Workspace(tmp_path / "whole"), Workspace(tmp_path / "grown")
    grown.logs = whole.logs
    turns = [[] for _ in range(7)]
    for name, text in files:
        lines = text.splitlines(keepends=True)
        first, second = sorted(rng.choices(range(len(turns)), k=2))
        cut = rng.randint(0, len(lines))
        turns[first].append((name, "".join(lines[:cut])))
        turns[second].append((name, "".join(lines[cut:])))
    for turn in turns:
        for name, text in turn:
            grown.append(name, text)
        grown.scan(runs=pins)
    whole.scan(runs=pins)

    for table in TABLES:
        found, expected = ({*map(repr, workspace.rows(table))} for workspace in (grown, whole))
        assert (found - expected, expected - found) == (set(), set())
