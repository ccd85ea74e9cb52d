"""Lines that stand between a loop's steps: validations, asides and settings."""

import pytest

from runstitch.formats.events import Problem, Record
from support.console import only, read

VALUES = {100: 0.75, 200: 0.5, 300: 0.25}


def training_with(line):
    steps = (f"step {n} loss {9 / n:.3f}\n" for n in range(50, 301, 50))
    pairs = zip(steps, steps, VALUES.items(), strict=True)
    return "".join(f"{first}{second}{line.format(n=n, v=v)}\n" for first, second, (n, v) in pairs)


def series(log, key, *, is_validation=False):
    records = [it for it in only(Record, read(log)) if key in it.keys and it.is_validation == is_validation]
    return [(it.step, it.values[it.keys.index(key)]) for it in records if not it.counter]


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("val: {v}", "val"),
        ("Evaluation over 10 episodes: {v}", "Evaluation over 10 episodes"),
        (" eval    R: {v}", "R"),
        ("held-out loss {v}", "held-out loss"),
        ("val loss {v} (new best, saving checkpoint)", "val loss"),
        ("Running evaluation...\n  gsm8k      : {v}", "gsm8k"),
        ("Validation Set5\n\t # psnr: {v}\tBest: {v} @ {n} iter", "psnr"),
        ("{{'phase': 'val', 'step': {n}, 'loss': {v}}}", "loss"),
        ("Saving dict for global step {n}: accuracy = {v}", "accuracy"),
    ],
)
def test_a_validation_is_read_whatever_it_measures(line, key):
    assert series(training_with(line), key, is_validation=True) == list(VALUES.items())


@pytest.mark.parametrize(
    "line",
    [
        "Saved checkpoint at step {n} (val_loss={v})",
        "val_loss improved to {v}, saving model",
        "[val] step {n} | {v}",
    ],
)
def test_a_validation_that_is_only_mentioned_is_listed(line):
    [problem] = only(Problem, read(training_with(line)))
    assert problem.message.endswith(line.format(n=200, v=0.5))
    assert not only(Problem, read(training_with("step {n} val_loss {v}\n" + line)))


@pytest.mark.parametrize(
    "line", ["Validation time: {v}", "eval batches: {n}", "Batch loss took {v}", "Evaluating...\nrate: {v}"]
)
def test_what_a_validation_does_not_measure_is_no_curve(line):
    events = read(training_with(line))
    assert {it.keys for it in only(Record, events)} == {("loss",)}
    assert not only(Problem, events)


def test_chatter_below_a_tests_heading_is_no_curve():
    log = "".join(
        f"Test Episode {n}/9\nue1 offloaded to edge2. Latency: {n}.5, CPU: 2{n}.5\n" for n in range(1, 10)
    )
    assert not only(Record, read(log))


def test_two_validations_are_listed_in_a_log_with_no_curve():
    log = "".join(f"Validation results:\nchosen: 3.5, loss: 0.{n}5\n" for n in (0, 1))
    assert [it.message[-10:] for it in only(Problem, read(log))] == ["loss: 0.15"]


def test_a_validation_at_the_trainings_own_batch_shares_its_steps():
    row = "Epoch {0}, Batch {1}, Training Loss: 0.{1}\nEpoch {0}, Batch {1}, Validation Loss: 1.{1}\n"
    log = "".join(row.format(epoch, batch) for epoch in (1, 2) for batch in (25, 50))
    assert [step for step, _ in series(log, "Validation Loss", is_validation=True)] == [25, 50, 75, 100]


def test_a_heading_says_that_the_dict_below_it_is_a_validation():
    block = '{0} Epoch {1}\n{{\n    "Log_Likelihood": -{2},\n    "Loss": {2}\n}}\n'
    log = "".join(block.format("Train", n, n / 8) + block.format("Validation", n, n / 4) for n in (1, 2, 3))
    assert series(log, "Loss") == [(n, n / 8) for n in (1, 2, 3)]
    assert series(log, "Loss", is_validation=True) == [(n, n / 4) for n in (1, 2, 3)]


def test_test_batches_that_are_worded_as_epochs_are_no_curve():
    train = "".join(f"Epoch: [{{0}}][{n}/40]\tLoss 0.{n}\n" for n in (1, 11, 21, 31))
    test = "".join(f"Epoch: [{n}/159]\tLoss 1.{n}\n" for n in range(1, 159, 10))
    events = read("".join(train.format(epoch) + test for epoch in range(9)))
    assert [it.step for it in only(Record, events)] == [*range(1, 360, 10)]


@pytest.mark.parametrize(
    ("opening", "first_step"),
    [
        ("lr: 0.1\nepoch: 100\nbatch_size: 32\n", 10),
        ("INFO epoch = 15\nINFO seed = 1\n", 10),
        ("Epoch: 15\nlr: 0.1\n", 710),
    ],
)
def test_a_number_of_epochs_among_settings_is_not_the_current_one(opening, first_step):
    log = opening + "".join(f"batch {n}/50 loss 0.{n}\n" for n in (10, 20, 30))
    assert series(log, "loss")[0] == (first_step, 0.1)


@pytest.mark.parametrize(
    "step",
    [
        "Step {n}/900 | Example step 0 | loss: 1.{n}\nStep {n}/900 | Example step 1 | loss: 2.{n}\n",
        "Iteration 1/1, Step {n}/900, inner iter 1/1, loss: 1.{n}\n",
        '{{"epoch": "1/9", "iter": "{n}/900", "loss": 1.{n}}}\n',
    ],
)
def test_a_reward_takes_the_step_above_it_among_several_counts(step):
    log = "".join(f"{step.format(n=n)}Average reward: 0.{n}\n" for n in range(1, 10))
    assert series(log, "Average reward") == [(n, n / 10) for n in range(1, 10)]
    assert {step for step, _ in series(log, "loss")} == set(range(1, 10))


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ("Episode {n} | Avg reward (last 1000): {v}", "Avg reward (last 1000)"),
        ("[{n}]\ttraining's l2: {v}\tvalid_1's l2: 0.9", "training l2"),
        ("step {n} loss 0.{n}\npass@8 = {v}", "pass@8"),
    ],
)
def test_digits_and_apostrophes_in_a_name_do_not_hide_it(line, key):
    log = "".join(line.format(n=n, v=v) + "\n" for n, v in VALUES.items())
    assert series(log, key) == list(VALUES.items())
