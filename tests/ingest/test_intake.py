import os
import time

import pytest

from runstitch.config.schema import Config
from runstitch.ingest import cursor, log_files, rereading
from runstitch.ingest.intake import Intake
from runstitch.ingest.stitching import stitch
from support import logs


def intake_of(workspace, is_live=False):
    workspace.read(workspace.logs / "nothing")
    return Intake(workspace.ledger, [str(workspace.logs)], Config(), workspace.guard, is_live)


def names(workspace, paths):
    return [os.path.relpath(getattr(path, "path", path), workspace.logs) for path in paths]


def test_the_newest_logs_are_read_first_and_copies_after_what_they_repeat(workspace):
    ages = {
        "b/new.out": 1,
        "c/checkpoint-90/trainer_state.json": 9,
        "c/checkpoint-100/trainer_state.json": 3,
        "c/trainer_state.json": 2,
        "a/old.out": 20,
        "a/old.out.gz": 10,
        "a/older.out": 30,
        "all.tgz": 0,
    }
    for name, age in ages.items():
        os.utime(workspace.write(name, "x"), (time.time() - age,) * 2)
    intake = intake_of(workspace)

    assert names(workspace, intake.changes(intake.discover())) == list(ages)


@pytest.mark.parametrize(
    "content",
    ["a photo of 2 dogs, 4k\n", "", "0 0.5 0.5 0.2 1e-3\n3 0.1 0.1 0.2 0.2\n", "1girl, hat\nred coat\n"],
)
def test_a_caption_is_neither_stored_nor_followed(workspace, content):
    workspace.write("data/train_0001.txt", content)
    intake = intake_of(workspace)

    assert (intake.discover(), intake.findings.passed_over) == ([], 1)


def test_a_log_that_began_like_a_caption_is_taken_up_when_it_grows(workspace):
    workspace.write("arm/run.txt", "Starting up\n")
    intake = intake_of(workspace)
    assert intake.discover() == []

    workspace.append("arm/run.txt", logs.steps(1, 1, 1))

    assert names(workspace, intake.discover()) == ["arm/run.txt"]


def upgrade(monkeypatch):
    monkeypatch.setattr(log_files, "PARSER_VERSION", cursor.PARSER_VERSION + 1)


def test_an_upgrade_reads_again_what_still_exists_and_doubles_nothing(workspace, monkeypatch):
    purged = workspace.write("a/logs/a_101.out", logs.steps(1, 5, 1))
    workspace.write("a/logs/a_102.out", logs.resumed(5) + logs.steps(6, 9, 2))
    for step in (2, 4):
        rows = ",".join(f'{{"step": {n}, "loss": {1 / n}}}' for n in range(1, step + 1))
        workspace.write(f"b/checkpoint-{step}/trainer_state.json", f'{{"log_history": [{rows}]}}')
    points = "select file, step, metric, value from points order by all"
    lots = "select path, lot from files join parts using (file_id) join lots using (part_id)"
    before, lots_before = workspace.scan().rows(points), set(workspace.rows(lots))
    purged.unlink()

    upgrade(monkeypatch)
    workspace.restart().scan()

    assert workspace.rows(points) == before
    assert {path for path, _ in lots_before & set(workspace.rows(lots))} == {str(purged)}


def test_watch_reads_again_a_few_at_a_time_and_news_does_not_wait(workspace, monkeypatch):
    for job in range(5):
        os.utime(workspace.write(f"r{job}/x.out", logs.steps(1, 3, 1)), (1e9 + job,) * 2)
    workspace.scan()
    upgrade(monkeypatch)
    monkeypatch.setattr(rereading, "_BATCH_FILES", 2)
    intake = intake_of(workspace, is_live=True)
    found = intake.discover()

    batch = intake.changes(found)
    assert names(workspace, batch) == ["r4/x.out", "r3/x.out"]
    intake.read(batch)
    stitch(workspace.ledger)
    workspace.append("r0/x.out", logs.steps(4, 4, 1))
    monkeypatch.setattr(rereading, "_CPU_SHARE", 1e-6)
    assert names(workspace, intake.changes(found)) == ["r0/x.out"]

    monkeypatch.setattr(rereading, "_CPU_SHARE", 1e6)
    assert names(workspace, intake.changes([])) == ["r2/x.out", "r1/x.out"]
