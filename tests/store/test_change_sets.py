"""An update reads what is new. It must end where a first scan of the same logs does."""

from itertools import pairwise

import duckdb
import pytest

from runstitch.formats import trainer_steps
from runstitch.store import building
from runstitch.store.scripts import scripts
from support.logs import resumed, step_line, steps
from support.trainer_log import Job
from support.workspace import Workspace

RESULTS = [
    "select run, metric, points, first_step, last_step, last_value, min_value, max_value from run_metrics",
    "select run, metric, step, value from curves",
    "select job, first_step, last_step from jobs",
]


def assert_as_a_first_scan(workspace, folder):
    clean = Workspace(folder).scan(workspace.logs)
    for query in RESULTS:
        assert sorted(workspace.rows(query)) == sorted(clean.rows(query)), query
    clean.restart().guard.close()


def revision(workspace):
    return workspace.rows("select history, settled_before from run_revisions")[0]


def test_a_first_scan_settles_the_past_and_only_a_change_to_it_rebuilds_the_run(workspace, sealing, tmp_path):
    workspace.write("a/logs/a_1.out", steps(1, 1000))
    history, settled_before = revision(workspace.scan())
    assert settled_before > 700

    workspace.append("a/logs/a_1.out", steps(1001, 1400))
    assert revision(workspace.scan()) == (history, 1280)
    assert_as_a_first_scan(workspace, tmp_path / "grown")

    workspace.append("a/logs/a_1.out", step_line(100, kind="eval", acc=0.5))
    workspace.write("a/logs/a_2.out", resumed(900) + steps(901, 950, tag=2))
    assert revision(workspace.scan())[0] != history
    assert_as_a_first_scan(workspace, tmp_path / "resumed")


def test_a_build_that_runs_out_of_memory_is_undone_and_done_again(workspace, monkeypatch):
    workspace.write("a/logs/a_1.out", steps(1, 1000))
    workspace.scan().append("a/logs/a_1.out", steps(1001, 1400))
    monkeypatch.setitem(scripts("upkeep"), "is_large.sql", "select true")
    build, errors = building.build, [duckdb.OutOfMemoryException()]

    def fail_once_at_the_end(*args, **options):
        build(*args, **options)
        if errors:
            raise errors.pop()

    monkeypatch.setattr(building, "build", fail_once_at_the_end)
    assert workspace.scan().column("select points from run_metrics") == [1400]
    assert not errors


@pytest.mark.parametrize("is_buffered", [False, True])
def test_a_long_trainer_log_has_only_its_newest_records_looked_at_again(
    workspace, sealing, tmp_path, monkeypatch, is_buffered
):
    sizes = []

    def resolve(clues, hints):
        sizes.append(len(clues))
        return trainer_steps.resolve(clues, hints)

    monkeypatch.setattr("runstitch.ingest.finding_steps.resolve", resolve)
    monkeypatch.setattr("runstitch.store.segments._LONG_LOG_STRETCHES", 2)
    options = {"logging_steps": 2, "eval_steps": 100, "extra_keys": 0, "steps_per_epoch": 3000}
    log = Job(total=3000, killed_after=2900, is_buffered=is_buffered, **options).run().out
    cuts = [0, *(len(log) * percent // 100 for percent in (80, 85, 100))]
    for start, end in pairwise(cuts):
        workspace.append("a/train.log", bytes(log[start:end]))
        workspace.scan()

    assert max(sizes[1:]) < sizes[0] * 0.75
    assert_as_a_first_scan(workspace, tmp_path / "clean")
