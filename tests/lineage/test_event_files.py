"""Event files, as tensorboardX writes them, among the other files of their jobs."""

from datetime import datetime

import pytest
from tensorboardX import SummaryWriter

from support.workspace import Workspace

START = 1_780_000_000


def loss(step):
    return round(5 / (1 + step / 9) + (step * 37 % 11) / 100, 4)


def write_events(workspace, folder, opened, tag, steps, pace=1):
    path = workspace.logs / folder
    with SummaryWriter(str(path / "new")) as writer:
        for index, step in enumerate(steps):
            writer.add_scalar(tag, loss(step), step, walltime=START + opened + pace * index)
    [written] = (path / "new").iterdir()
    written.rename(path / f"events.out.tfevents.{START + opened}.node.{tag.replace('/', '_')}")


def averages(opened, steps, pace):
    """From a node whose clock is eight hours ahead."""
    times = (datetime.fromtimestamp(START + opened + 8 * 3600 + pace * index) for index in range(len(steps)))
    return "".join(
        f"{time} step {n} loss {loss(n) + 0.5:.4f}\n" for time, n in zip(times, steps, strict=True)
    )


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("events"))
    for job, steps in enumerate([range(1, 37), range(21, 60)]):
        space.write(f"redone/logs/redone_10{job}.out", "".join(f"step {n} loss {loss(n)}\n" for n in steps))
        write_events(space, f"redone/out/runs/May0{job + 1}_01-00-00_n", 9000 * job, "train/loss", steps)
        write_events(space, f"dated/tb/2026050{job + 1}-0146", 9000 * job, "loss", steps)
        for delay, tag in enumerate(["train/loss", "rollout/reward"]):
            write_events(space, "processes", 9000 * job + delay, tag, steps)
    for folder, tag in [("lines", "lr"), ("lines/loss_train", "loss"), ("lines/loss_val", "loss")]:
        write_events(space, folder, 0, tag, range(1, 11))
    for opened in (0, 9000):
        space.write(f"bare/events.out.tfevents.{START + opened}.node", "")
        for delay, (folder, tag) in enumerate(
            [("loss_train", "loss"), ("loss_val", "loss"), ("acc/top1", "acc")]
        ):
            write_events(
                space,
                f"bare/{folder}",
                opened + 200 * delay,
                tag,
                range(opened // 900 + 1, opened // 900 + 11),
            )
    for folder in ("reward_plain", "reward_shaped"):
        write_events(space, f"sweep/{folder}", 0, "reward", range(1, 11))
    for job, steps in enumerate([range(1, 31), range(31, 51)]):
        space.write(f"zoned/train_2026050{job + 1}-0146.log", averages(90_000 * job, steps, pace=20))
        write_events(space, "zoned/tensorboard", 90_000 * job, "loss", steps, pace=20)
    space.write("validated/train.log", averages(0, range(1, 31), pace=20))
    write_events(space, "validated/tensorboard", 0, "val/mAP", [1, 2, 3])
    space.write(
        "again_logged/train.log", averages(0, range(1, 31), pace=20) + averages(9000, range(1, 21), pace=20)
    )
    for opened, last in [(0, 30), (9000, 20)]:
        write_events(space, "again_logged/tensorboard", opened, "loss", range(1, last + 1), pace=20)
    for split in ("train", "validation"):
        write_events(space, f"keras/20260501-014600/{split}", 0, "epoch_loss", range(10))
    for job, last in enumerate([3, 40, 60]):
        write_events(space, "again", 9000 * job, "loss", range(1, last + 1))
    for opened in (0, 30):
        write_events(space, "again_alike", opened, "loss", range(1, 11))
    return space.scan().restart()


def test_each_folder_is_one_run(scanned):
    assert scanned.rows("select run, jobs, last_step from runs where run not like 'again%' order by run") == [
        ("bare", 2, 20),
        ("dated", 2, 59),
        ("keras", 1, 9),
        ("lines", 1, 10),
        ("processes", 2, 59),
        ("redone", 2, 59),
        ("reward_plain", 1, 10),
        ("reward_shaped", 1, 10),
        ("validated", 1, 30),
        ("zoned", 2, 50),
    ]


def test_an_event_file_tells_no_ending_and_so_is_not_retired(scanned):
    query = "select last_step, retired_jobs from runs where run similar to 'again(@.*)?' order by 1"

    assert scanned.rows(query) == [(3, 0), (40, 0), (60, 0)]


def test_attempts_in_one_log_that_have_event_files_of_their_own_are_kept(scanned):
    query = (
        "select len(files), last_step, retired from jobs where run like 'again_logged%' order by last_step"
    )

    assert scanned.rows(query) == [(2, 20, False), (2, 30, False)]


def test_a_quick_rerun_with_equal_values_is_no_copy(scanned):
    assert scanned.column("select len(files) from jobs where run like 'again_alike%'") == [1, 1]


def test_an_event_file_is_one_jobs_although_the_next_redid_its_steps_alike(scanned):
    assert scanned.rows("select len(files), last_step from jobs where run = 'redone' order by position") == [
        (2, 36),
        (2, 59),
    ]


def test_one_tag_in_several_folders_is_several_series(scanned):
    query = "select list(distinct metric order by metric) from curves where run = ?"

    assert scanned.column(query, "lines") == [["loss/train", "loss/val", "lr"]]
    assert scanned.column(query, "bare") == [["acc/top1", "loss/train", "loss/val"]]
    assert scanned.column(query, "keras") == [["epoch_loss", "validation/epoch_loss"]]
