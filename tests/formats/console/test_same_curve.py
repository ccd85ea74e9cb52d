"""What a cluster does to a log must leave its curve as it was."""

import math

import pytest

from runstitch.formats.events import Ended, Record, Resumed
from support.console import only, read

TABLE = (
    "-----\n| rollout/ | |\n|    ep_rew_mean | {v} |\n| time/ | |\n|    total_timesteps | {n} |\n"
    "| train/ | |\n|    loss | {v} |\n-----\n"
)
WARNING = "fit.py:3: UserWarning: slow\n  warnings.warn(\n"


def points(log):
    return [
        (it.step, *pair) for it in only(Record, read(log)) for pair in zip(it.keys, it.values, strict=True)
    ]


def written(row, values=(0.75, 0.5, 0.25, 0.125)):
    return "".join(row.format(n=n, v=v) for n, v in enumerate(values, 1))


@pytest.mark.parametrize("prefix", ["0: ", "node-07: ", "worker0: ", "192.0.2.7: "])
@pytest.mark.parametrize("row", ["Epoch {n}/9\nloss: {v}\n", TABLE])
def test_a_launchers_prefix_changes_nothing(prefix, row):
    log = written(row)
    assert points("".join(prefix + line for line in log.splitlines(keepends=True))) == points(log) != []


@pytest.mark.parametrize(
    ("head", "row", "broken"),
    [
        ("", TABLE, TABLE.replace("| time/", WARNING + "| time/")),
        ("Episode   Reward\n", "{n}   7{n}\n", "{n}   7{n}\n" + WARNING),
    ],
)
def test_a_warning_among_a_tables_rows_loses_none(head, row, broken):
    assert points(head + written(broken)) == points(head + written(row)) != []


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("row", ["[{n}]\ttrain-rmse:{v}\n", "step {n}, the loss is {v}\n", "{n} train {v}\n"])
def test_a_nan_is_a_point_like_any_other(row, place):
    values = [math.nan if n == place else 1 / 2**n / 2 for n in range(7)]
    assert [(step, repr(value)) for step, _, value in points(written(row, values))] == list(
        enumerate(map(repr, values), 1)
    )


@pytest.mark.parametrize(
    ("row", "first_epoch", "counts"),
    [
        ("Train: [{e}/300][{n}/50]\tloss 0.{n}5 (0.6)\tmem 9269MB\n", 0, (0, 20, 40)),
        ("Train: {e}/80 [{n}/50]  Loss: 0.{n}5 (0.6)\n", 1, (0, 20, 40)),
        ("\rEpoch {e}: 50%|# | {n}/50 [00:09<00:09, 1.00it/s, v_num=3, loss=0.{n}]\n", 0, (10, 30, 50)),
        ("Epoch {e}/10\nBatch {total}/500 | Loss: 0.{n}5\n", 1, (30,)),
    ],
)
def test_a_job_that_opens_at_a_later_epoch_has_the_steps_of_an_unbroken_one(row, first_epoch, counts):
    def steps(epochs):
        lines = (row.format(e=e, n=n, total=50 * (e - 1) + n) for e in epochs for n in counts)
        return [it.step for it in only(Record, read("".join(lines)))]

    resumed = steps(range(4, 8))
    assert resumed == steps(range(first_epoch, 8))[-4 * len(counts) :]


@pytest.mark.parametrize("epoch", [70, 71])
def test_a_loaded_checkpoints_epoch_shows_where_epochs_count_from(epoch):
    log = "=> loaded checkpoint (epoch 70)\n" + written(
        f"Epoch: [{epoch}/140] Iter:[{{n}}/50], Loss: {{v}}\n"
    )
    assert points(log)[0][0] == 70 * 50 + 1


def test_a_job_that_loads_its_optimizer_resumes():
    log = "=> loaded model weights and optimizer state at checkpoint 'out/a.pt'\n"
    assert only(Resumed, read(log + written("step {n} loss {v}\n"))) == [Resumed(None, "out/a.pt")]


def test_a_logger_with_two_handlers_gives_each_point_once():
    log = written("Epoch {n}/9\nloss: {v}\nValidation accuracy: {v}\n")
    assert points("".join(line * 2 for line in log.splitlines(keepends=True))) == points(log) != []


def test_ranks_that_take_turns_to_speak_first_lose_no_point():
    log = "".join(f"{rank}: step {n} loss 0.{n}\n" for n in range(1, 7) for rank in (n % 2, 1 - n % 2))
    assert [step for step, *_ in points(log)] == [*range(1, 7)]


def test_a_line_that_follows_a_bar_needs_no_label():
    log = "0: step 1 loss 0.9\n" + written("0: \r 5%|#  | {n}/90 [00:01<00:09]\r     \rstep {n}0 loss {v}\n")
    assert [step for step, *_ in points(log)] == [1, 10, 20, 30, 40]


def test_a_traceback_that_follows_a_bar_names_its_error():
    log = '0: \r 5%|#| 1/9 [00:01]Traceback (most recent call last):\n0:   File "a.py"\n0: KeyError: 3\n'
    assert [it.evidence for it in only(Ended, read(log))] == ["KeyError: 3"]


def test_a_numbered_list_of_scores_is_no_curve():
    assert points(written("{n}: F1 = {v}\n") * 2) == []


def test_a_count_in_a_bracket_before_a_dict_is_its_step():
    assert [step for step, *_ in points(written("[Train {n}0/90] {{'loss_1': {v}}}\n"))] == [10, 20, 30, 40]
