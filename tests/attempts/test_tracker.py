import pytest

from runstitch.attempts.checkpoints import split_checkpoint
from runstitch.attempts.filing import Filed
from runstitch.attempts.tracker import Tracker
from runstitch.formats.events import Ended, Fresh, Plan, Record, Resumed

OOM, TRACEBACK = Ended("oom", "CUDA out of memory", rank="cause"), Ended("traceback", "KeyError: 1")
NCCL, DONE = Ended("nccl", "Watchdog caught"), Ended("completed", "Training done!")
CANCELLED, TIME_LIMIT = Ended("cancelled", "CANCELLED"), Ended("time_limit", "DUE TO TIME LIMIT")
REQUEUED = Ended("requeued", "DUE TO JOB REQUEUE")


def logged(*steps, key="loss", value=None, **options):
    return [Record(0, step, (key,), [value or step / 7], "test", **options) for step in steps]


def track(events):
    tracker, filed = Tracker(), Filed()
    tracker.accept(events, filed, is_console=True)
    tracker.close(filed, is_console=True)
    return tracker, filed


SPLITS = {
    "steps go back": (logged(1, 2, 3, 4) + logged(2, 3, value=9), [[1, 2, 3, 4], [2, 3]]),
    "a restart after two steps": (logged(0, 1) + logged(0, 1, 2, value=9), [[0, 1], [0, 1, 2]]),
    "one step is out of place": (logged(1, 2, 3) + logged(1, value=9) + logged(4), [[1, 2, 3, 1, 4]]),
    "a resume that redoes nothing": ([*logged(1, 2), Resumed(2), *logged(3)], [[1, 2], [3]]),
    "a resume that redoes the same values": ([*logged(1, 2, 3), Resumed(1), *logged(2)], [[1, 2, 3], [2]]),
    "an old checkpoint is loaded mid-run": ([*logged(1, 2, 3), Resumed(1), *logged(4)], [[1, 2, 3, 4]]),
    "a crash, then the last step again": ([*logged(1, 2), OOM, *logged(2, 3)], [[1, 2], [2, 3]]),
    "a restart that dies at once": ([*logged(1, 2), OOM, Fresh(), OOM], [[1, 2], []]),
    "a requeue that carries on unannounced": ([*logged(1, 2), REQUEUED, *logged(3, 4)], [[1, 2], [3, 4]]),
    "a step slips in after a requeue's banner": (
        [*logged(1, 2), REQUEUED, *logged(3), Resumed(1), *logged(2)],
        [[1, 2, 3], [2]],
    ),
    "ranks repeat lines, one lagging": (logged(1, 2, 3, 1, 2, 4, 3, 4), [[1, 2, 3, 4]]),
    "a sampler runs ahead of its trainer": (
        [r for n in range(1, 4) for r in logged(n + 3, key="reward") + logged(n)],
        [[4, 1, 5, 2, 6, 3]],
    ),
    "another training follows": (logged(500, 501) + logged(1, 2, key="sft_loss"), [[500, 501], [1, 2]]),
    "validation leads the restart": (
        logged(1, 2, 3, 4) + logged(2, key="acc", is_validation=True) + logged(3, 4, value=9),
        [[1, 2, 3, 4], [2, 3, 4]],
    ),
    "a second counter starts over": (
        logged(5) + logged(8, 9, 1, 2, key="r0", counter="call") + logged(10),
        [[5, 8, 9, 1, 2, 10]],
    ),
}


@pytest.mark.parametrize(("events", "expected"), SPLITS.values(), ids=SPLITS)
def test_attempts(events, expected):
    tracker, filed = track(events)

    assert [[r.record.step for r in filed.rows if r.part == p.ordinal] for p in tracker.parts] == expected


ENDINGS = {
    "an OOM's traceback": ([TRACEBACK, OOM, TRACEBACK], "oom"),
    "NCCL, then Slurm cancels": ([NCCL, TRACEBACK, CANCELLED], "nccl"),
    "other ranks time out after a traceback": ([TRACEBACK, NCCL], "traceback"),
    "a traceback that training survives": ([TRACEBACK, *logged(3), TIME_LIMIT], "time_limit"),
    "a last step in the grace period": ([TIME_LIMIT, *logged(3), TRACEBACK], "time_limit"),
    "noise after a normal end": ([DONE, NCCL], "completed"),
    "a script that cheers after a crash": ([TRACEBACK, DONE], "traceback"),
}


@pytest.mark.parametrize(("events", "expected"), ENDINGS.values(), ids=ENDINGS)
def test_the_first_cause_is_the_ending(events, expected):
    tracker, _ = track([Plan(total_steps=100), *logged(1, 2), *events])

    assert [part.ending.kind for part in tracker.parts] == [expected]


def test_validation_is_prefixed_only_where_training_uses_its_key():
    before_training = Record(0, 0, ("loss", "accuracy"), [1, 1], "test", is_validation=True)
    _, filed = track([before_training, *logged(1)])

    assert [row.record.keys for row in filed.rows] == [("val/loss", "accuracy"), ("loss",)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/s/ckpts/global_step_20/actor", ("/s/ckpts/", 20)),
        ("./out//checkpoint-500/", ("out/", 500)),
        ("/s/iter_0000300", ("/s/", 300)),
        ("out/a/last.ckpt", ("out/a/", None)),
        ("ckpts/gpt_100.pt", ("ckpts/gpt/", None)),
        ("/s/ckpts", ("/s/ckpts/", None)),
    ],
)
def test_checkpoint_paths(path, expected):
    assert split_checkpoint(path) == expected


def test_a_steady_stretch_is_filed_as_its_records_are_one_by_one():
    steps = [*range(5, 200, 5), *range(200, 400, 10), *range(300, 500, 10)]
    records = [Record(n, step, ("loss",), [n / 7], "loop", time=1e9 + n) for n, step in enumerate(steps)]
    outcomes = []
    for size in (1, len(records)):
        tracker, filed = Tracker(), Filed()
        for start in range(0, len(records), size):
            tracker.accept(records[start : start + size], filed, is_console=True)
        outcomes.append((tracker, filed))
    assert outcomes[0] == outcomes[1]


def test_a_name_that_ends_in_eight_padded_digits_is_a_checkpoint():
    assert split_checkpoint("/x/saved/g_00125000") == ("/x/saved/", 125_000)
    assert split_checkpoint("/x/run_00001") == ("/x/run_00001/", None)
