"""Home-made loops, as the curves that they must give."""

import pytest

from runstitch.attempts.filing import Filed
from runstitch.attempts.tracker import Tracker
from runstitch.formats.events import Problem, Record, Resumed
from support.console import only, read


def curves(log):
    """Each key's points. Those of validation lines are starred."""
    found = {}
    for record in only(Record, read(log)):
        for key, value in zip(record.keys, record.values, strict=True):
            if key != "epoch":
                found.setdefault(key + "*" * record.is_validation, []).append((record.step, value))
    return found


def twice(template):
    """For a count `n` of 1, then 2."""
    return "".join(template.format(n=n) + "\n" for n in (1, 2))


RISING = [(1, 0.1), (2, 0.2)]
CASES = {
    "a test beside a validation": (
        twice("[train] epoch {n} loss=0.{n}\n[val] epoch {n} loss=0.{n}\n[test] epoch {n} loss=0.{n}"),
        {"loss": RISING, "loss*": RISING, "test/loss*": RISING},
    ),
    "training and validation on one line": (
        twice("Epoch {n} | Train: loss 0.{n} | Val: loss {n}.5"),
        {"loss": RISING, "val/loss": [(1, 1.5), (2, 2.5)]},
    ),
    "validation named first": (
        twice("Epoch {n} | val_loss 0.{n} | loss 0.{n}"),
        {"val_loss": RISING, "loss": RISING},
    ),
    "a batch count that goes on across epochs": (
        twice("epoch {n} batch {n}0/90 loss 0.{n}"),
        {"loss": [(10, 0.1), (20, 0.2)]},
    ),
    "two bare counts": (twice("[{n}/5][10/40]\tLoss_D: 0.{n}"), {"Loss_D": [(10, 0.1), (50, 0.2)]}),
    "OpenMMLab's validation": (
        twice(
            "Epoch(train) [{n}][8/8]  loss: 0.{n}\nEpoch(val) [{n}][2/4]  loss: 9.9\n"
            "Epoch(val) [{n}][4/4]  accuracy: 0.{n}"
        ),
        {"loss": [(8, 0.1), (16, 0.2)], "accuracy*": RISING},
    ),
    "a validation that names its batches": (
        twice("Epoch [{n}][8/8] loss: 0.{n}\nEpoch(val) [{n}][7330] top 5 accuracy: 0.{n}"),
        {"loss": [(8, 0.1), (16, 0.2)], "top 5 accuracy*": RISING},
    ),
    "results after the batches": (
        twice("step {n}0 loss 0.9\nstep {n}5 loss 0.8\nTest set: Average loss: 0.{n}, Accuracy: 9/10 (90%)"),
        {
            "loss": [(10, 0.9), (15, 0.8), (20, 0.9), (25, 0.8)],
            "Average loss*": [(15, 0.1), (25, 0.2)],
            "Accuracy*": [(15, 90), (25, 90)],
        },
    ),
    "torchvision's results": (
        twice("step {n}0 loss 0.9\nstep {n}5 loss 0.8\n * Acc@1 0.{n}"),
        {"loss": [(10, 0.9), (15, 0.8), (20, 0.9), (25, 0.8)], "Acc@1*": [(15, 0.1), (25, 0.2)]},
    ),
    "Keras with the speed last": (
        twice("Epoch {n}/9\n50/50 - 3s - loss: 0.{n} - 3s/epoch - 60ms/step"),
        {"loss": RISING},
    ),
    "a heading with a duration": (
        twice("Epoch: 0{n} | Time: 1m 20s\n\tTrain Loss: 0.{n}"),
        {"Train Loss": RISING},
    ),
    "results glued to a bar": (
        twice("Epoch {n}\n 10%|#  | {n}/9 [00:08<02:33,  4.05s/it]Train Loss: 0.{n}"),
        {"Train Loss": RISING},
    ),
    "a logger's own fields": (
        twice("host:0 train:90 INFO [step={n}/9]\n    train/loss=0.{n}"),
        {"train/loss": RISING},
    ),
    "a value in a sentence": (twice("Epoch {n}, the loss is 0.{n}00"), {"loss": RISING}),
    "an array of one": (twice("global_step={n}, return=[{n}.]"), {"return": [(1, 1), (2, 2)]}),
    "a spread": (twice("iter {n} reward 0.{n}+/-0.5"), {"reward": RISING}),
    "full-width punctuation": (twice("epoch\uff1a{n}\uff0closs\uff1a0.{n}"), {"loss": RISING}),
    "a time that changes its unit": (
        "step 1 loss 0.1 dt 900ms\nstep 2 loss 0.2 dt 1.5s\n",
        {"loss": RISING, "dt": [(1, 900), (2, 1500)]},
    ),
    "a bare count before a loss": (twice("{n}/900 train_loss: 0.{n}"), {"train_loss": RISING}),
    "aligned names": (twice("Epoch {n}\nVal   Loss: 0.{n}"), {"Val Loss*": RISING}),
    "batches with no count": (
        twice("Epoch {n}" + "".join(f"\nloss: 0.{{n}}{i}" for i in range(4))),
        {"loss": list(enumerate([0.1, 0.11, 0.12, 0.13, 0.2, 0.21, 0.22, 0.23], 1))},
    ),
    "counts below their results": (
        twice("Train loss: 0.{n}\nEpoch {n}") + "Train loss: 0.3\n",
        {"Train loss": RISING},
    ),
    "a training's only row": (
        "Epoch [6][50/100] lr: 0.1, loss: 0.5\n",
        {"lr": [(550, 0.1)], "loss": [(550, 0.5)]},
    ),
    "a first row with no total": ("step 0 loss 0.5\n", {"loss": [(0, 0.5)]}),
    "a bar with two updates": (
        twice("\r 1%|# | {n}/63 [00:13<03:17, 3.18s/it, loss=0.{n}]"),
        {"loss": RISING},
    ),
    "epochs of differing lengths": (
        "".join(
            f"\rEpoch {epoch}: 50%|# | {count}/{total} [00:13<03:17, 3.18s/it, loss=0.5]"
            for epoch, total in enumerate((40, 40, 20, 30), 1)
            for count in (10, total)
        ),
        {"loss": [(step, 0.5) for step in (10, 40, 50, 80, 90, 100, 110, 130)]},
    ),
    "the steps of a printed episode": (twice("  Step {n}:\nreward=0.{n}"), {}),
    "progress of other work": ("".join(f"Processed batch {n}/9, rate: 0.{n}\n" for n in range(1, 9)), {}),
    "worked arithmetic": ("".join(f"Step {n}: The area is {n}.125\n" for n in range(1, 9)), {}),
}


@pytest.mark.parametrize(("log", "expected"), CASES.values(), ids=CASES)
def test_loop_gives_its_curves(log, expected):
    assert curves(log) == expected


@pytest.mark.parametrize(
    "line", ["step 500 loss 0.25", "391/391 [======] - 140s 357ms/step - loss: 4.17 - val_loss: 4.72"]
)
def test_an_only_row_that_cannot_be_placed_is_listed(line):
    assert read(line + "\n") == [Problem(1, f"1 line looks like results and was not read, such as: {line}")]


@pytest.mark.parametrize("line", ["epoch 1/90 loss_weight 0.5", "Test loss: 0.25", "accuracy: 0.9"])
def test_a_setting_or_an_evaluation_is_no_only_row(line):
    assert only(Record | Problem, read(line + "\n")) == []


def test_an_only_row_does_not_turn_loaded_weights_into_a_resume():
    log = "Loaded checkpoint /models/base/model.pt\nstep 50/900 loss 0.5\n"
    assert [type(event) for event in only(Record | Resumed, read(log))] == [Record]


def attempts(log):
    """The last step and the total of each attempt, and whether it passes for another training."""
    tracker, filed = Tracker(), Filed()
    tracker.accept(read(log), filed, is_console=True)
    tracker.close(filed, is_console=True)
    return [(part.track("").last_step, part.total_steps, part.is_new_training) for part in tracker.parts]


@pytest.mark.parametrize(
    "line", ["step {}/90 loss {}.5\n", "iteration {}/ 90 | consumed samples: 8 | lm loss: {}.5 |\n"]
)
def test_an_unannounced_restart_keeps_its_total_and_its_training(line):
    log = "".join(line.format(step, loss) for loss, step in enumerate([10, 20, 30, 40, 30, 40, 50]))
    assert attempts(log) == [(40, 90, False), (50, 90, False)]


def test_a_loop_that_starts_over_after_its_last_line_is_another_training():
    log = "".join(f"step {step}/40 loss {loss}.5\n" for loss, step in enumerate([0, 10, 20, 30] * 2))
    assert attempts(log) == [(30, 40, False), (30, 40, True)]


def test_a_count_that_starts_again_after_an_epochs_results_goes_on():
    log = twice("step 20/45 loss 0.{n}1\nstep 40/45 loss 0.{n}2\nEpoch {n} val_loss 0.{n}")
    assert [step for step, _ in curves(log)["loss"]] == [20, 40, 65, 85]
    assert attempts(log) == [(85, None, False)]


@pytest.mark.parametrize(
    "line", ["Fold {0} | Epoch {1} | loss {0}.{1}\n", "seed={0}\nstep {1} loss {0}.{1}\n"]
)
def test_folds_and_seeds_in_one_log_are_trainings_of_their_own(line):
    log = "".join(line.format(arm, count) for arm in (1, 2) for count in (1, 2, 3))
    assert attempts(log) == [(3, None, False), (3, None, True)]


def test_a_job_that_opens_in_a_late_epoch_adds_the_earlier_ones():
    log = "".join(f"Epoch {epoch} step {step} loss 0.5\n" for epoch in (3, 4) for step in (10, 20, 30))
    assert [step for step, _ in curves(log)["loss"]] == [70, 80, 90, 100, 110, 120]
    assert only(Problem, read(log)) == []


def test_a_long_late_epoch_loses_no_line_while_it_waits():
    epoch = (
        "".join(f"Epoch {{0}} step {step} loss 0.5\n" for step in range(1, 201)) + "Epoch {0} val_loss 0.5\n"
    )
    found = curves(epoch.format(3) + epoch.format(4))
    assert [step for step, _ in found["loss"]] == list(range(401, 801))
    assert found["val_loss*"] == [(3, 0.5), (4, 0.5)]


def test_a_late_epoch_of_unknown_length_is_read_with_a_doubt():
    log = twice("Epoch 3 step {n} loss 0.{n}")
    assert curves(log) == {"loss": RISING}
    assert "epoch 3" in only(Problem, read(log))[0].message


@pytest.mark.parametrize(("minute", "last_steps"), [(0, [2]), (5, [2, 2])])
def test_the_same_values_minutes_later_are_a_seeded_restart_and_no_other_rank(minute, last_steps):
    lines = [f"2026-03-01 10:0{m}:0{n} step {n} loss 0.{n + 1}\n" for m in (0, minute) for n in range(3)]
    assert [attempt[0] for attempt in attempts("".join(lines))] == last_steps


@pytest.mark.parametrize("counts", [(71, 80, 57, 95), (0, 0, 0, 0)])
def test_with_one_row_an_epoch_a_step_that_does_not_go_on_is_no_counter(counts):
    log = "".join(f"epoch: {n} loss: 0.{n} step: {count}\n" for n, count in enumerate(counts, 1))
    assert [(it.step, it.step_source) for it in only(Record, read(log))] == [
        (n, "epoch") for n in range(1, 5)
    ]


def test_a_count_with_another_total_in_the_midst_of_an_epoch_stays_off_the_steps():
    log = "".join(
        f"Epoch: {n} [{n}1/9000] loss: 0.5\nEpoch: {n} [{n}6/9000] loss: 0.4\nEpoch: {n} [44/70] loss: 0.3\n"
        for n in range(3)
    )
    assert [it.step for it in only(Record, read(log))] == [1, 6, 11, 16, 21, 26]


def test_a_summary_that_names_its_epoch_tells_validation_from_training():
    log = "".join(
        f"Training summary for epoch {n}\n  loss=0.{n}\nValidation summary for epoch {n}\n  loss=1.{n}\n"
        for n in (1, 2, 3)
    )
    found = sorted((it.is_validation, it.step, it.values[0]) for it in only(Record, read(log)))
    assert found == [(split, n, split + n / 10) for split in (False, True) for n in (1, 2, 3)]


def test_an_undated_seeded_restart_keeps_the_rows_before_its_values_part(workspace):
    first = "".join(f"step {n} loss 0.{n}\n" for n in range(1, 9))
    second = "".join(f"step {n} loss 0.{n}{'5' * (n > 3)}\n" for n in range(1, 11))
    workspace.write("a/train.log", first + second)
    assert workspace.scan().rows("select first_step, last_step from jobs order by 2") == [(1, 8), (1, 10)]


@pytest.mark.parametrize(("total", "earlier"), [(100_000, 0), (60_000, 7 * 60_000)])
def test_a_very_round_total_is_that_of_the_whole_training(total, earlier):
    counts = [31_204, 31_329, 31_454]
    log = "".join(f"Epoch: 8 [{n}/{total}], loss: 0.{n}\n" for n in counts)
    assert [step for step, _ in curves(log)["loss"]] == [earlier + n for n in counts]


def test_a_diffusions_random_timesteps_are_not_the_steps():
    drawn = [144, 411, 822, 243, 504, 798, 327, 876, 437, 99]
    log = "".join(
        f"[Step {n}] Debug Info:\n  Loss: 0.{t}\n  Shape: torch.Size([1, 32])\n"
        f"  Sigmas: [0.{t}]... (timesteps: [{t}.0])\n\n"
        for n, t in enumerate(drawn, 1)
    )
    assert [step for step, _ in curves(log)["Loss"]] == list(range(1, 11))


def test_rows_that_wait_for_the_length_of_an_epoch_do_not_undo_the_ending(workspace):
    rows = [f"epoch 21 step {step} loss {1 / step:.4f}\n" for step in range(10, 200, 10)]
    crash = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nValueError: x\n'
    banner = "slurmstepd: error: *** JOB 11 ON n1 CANCELLED AT 2026-03-01T10:00:00 DUE TO TIME LIMIT ***\n"
    workspace.write("logs/a_11.out", "".join([*rows, banner]))
    workspace.write("logs/b_12.out", "".join([*rows, crash]))
    workspace.write("logs/c_13.out", "".join([*rows[:9], crash, *rows[9:]]))
    found = workspace.scan().rows("select last_step, ending from jobs order by slurm_id")
    assert found == [(190, "time_limit"), (190, "traceback"), (190, None)]
