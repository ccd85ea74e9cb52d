import pickle
import random

import pytest

from runstitch.formats.detect import FileReader
from runstitch.formats.events import Ended, Problem
from runstitch.formats.names import is_skipped_folder, may_hold_metrics
from runstitch.formats.reader import ReadSettings
from support.file_readers import points, read_file

JSON_ROWS = "".join(f'{{"step": {step}, "loss": 0.5}}\n' for step in range(1, 41))
TABLE = "step,loss\n" + "".join(f"{step},0.5\n" for step in range(1, 41))
CONSOLE = "".join(f"step:{step} - actor/pg_loss:0.5 - actor/lr:0.001\n" for step in range(1, 41))
BANNER = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-01T10:00:00 DUE TO TIME LIMIT ***\n"


@pytest.mark.parametrize(
    "name",
    [
        "slurm-12.out",
        "train.LOG",
        "job.o4711",
        "job.e4711",
        "nohup.out",
        "stdout",
        "train.log.1",
        "sweep_lr0.1",
        "Metrics.CSV",
        "log.txt",
        "trainer_state.json",
        "log_history.json",
        "20260301.log.json",
        "generations.jsonl",
        "requirements_ablation.out",
        "events.out.tfevents.1.node.pt",
    ],
)
def test_training_output_is_opened(name):
    assert may_hold_metrics(name)


@pytest.mark.parametrize(
    "name",
    [
        "model.safetensors",
        "optimizer.pt",
        "train.py",
        "train_n16.slurm",
        "run.sbatch",
        "config.json",
        "tokenizer.json",
        "ontology.json",
        "README.md",
        "LICENSE",
        "requirements-dev.txt",
        "merges.txt",
        "loss.PNG",
        ".nfs0001",
        "core.412",
        "train-00000-of-00004.jsonl",
        "latest",
        "model.pt.1",
        "libx.so.6",
        "__0_0.distcp",
        "latest_checkpointed_iteration.txt",
    ],
)
def test_other_files_are_not_opened(name):
    assert not may_hold_metrics(name)


def test_tooling_and_copies_are_skipped_but_experiments_are_not():
    assert all(map(is_skipped_folder, [".git", "site-packages", ".mypy_cache", "models--a--b"]))
    assert not any(map(is_skipped_folder, ["logs", "kv_cache", "checkpoint-50", "env", "data", "runs"]))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (JSON_ROWS, "jsonl"),
        (TABLE, "csv"),
        (TABLE.replace(",", "\t"), "csv"),
        ("# " + TABLE.replace(",", "   "), "csv"),
    ],
)
def test_a_log_that_is_all_rows_is_read_as_rows(content, kind):
    assert read_file("train.log", content)[0].kind == kind
    assert points("train.log", content) == [(step, "loss", 0.5) for step in range(1, 41)]


@pytest.mark.parametrize(
    "content",
    [
        '{"step": 0, "lr": 0.1}\n' + CONSOLE,
        '{"level": "info", "msg": "loading"}\n' * 40,
        "step,loss\n1,0.5\n" + CONSOLE,
        "\0" * 5000 + CONSOLE,
        "x" * 100_000 + "\n" + CONSOLE,
    ],
    ids=["json first", "structured messages", "table first", "hole", "long line"],
)
def test_other_logs_stay_console_logs(content):
    assert read_file("train.out", content)[0].kind == "console"


@pytest.mark.parametrize("rows", [JSON_ROWS, TABLE], ids=["jsonl", "table"])
def test_a_log_of_rows_still_shows_how_the_job_ended(rows):
    events = read_file("slurm-7.out", rows + BANNER)[1]
    assert [event.kind for event in events if isinstance(event, Ended)] == ["time_limit"]
    assert not [event for event in events if isinstance(event, Problem)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_console_logs_are_read_in_any_encoding(encoding):
    text = "démarrage 🚀\n" + CONSOLE
    content = text.encode(encoding)
    assert points("a.log", content, cuts=range(0, len(content), 33)) == points("a.log", text) != []


@pytest.mark.parametrize(
    "content", [random.Random(1).randbytes(9000), pickle.dumps(CONSOLE)], ids=["noise", "pickle"]
)
def test_binary_data_is_passed_over(content):
    reader, events = read_file("blob", content)
    assert (reader.passed_over, events) == ("binary data", [])


def test_python_dicts_in_a_jsonl_file_are_read_as_a_console_log():
    assert read_file("m.jsonl", JSON_ROWS.replace('"', "'"))[0].kind == "console"


def test_nothing_is_consumed_before_the_format_is_known():
    reader = FileReader("train.log", ReadSettings())
    assert (reader.feed(b'{"step": 1, "loss": 0.5}\n'), reader.kind) == (([], 0), None)


@pytest.mark.parametrize(("name", "start"), [("m.jsonl", '{"seed": 1}\n'), ("m.csv", "ste"), ("m.csv", "")])
def test_a_file_that_has_only_begun_is_not_passed_over(name, start):
    assert read_file(name, start)[0].passed_over is None
