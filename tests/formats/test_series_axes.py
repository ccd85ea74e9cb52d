import pytest

from runstitch.formats.events import Record
from runstitch.formats.series_axes import SeriesAxes


def counters(logged):
    """The counter of each series. No value may be lost or doubled on the way."""
    axes = SeriesAxes()
    records = [Record(line, step, (key,), [0.5], "events") for line, (key, step) in enumerate(logged)]
    placed = [each for record in records for each in axes.place(record)] + axes.close()
    assert sorted((key, record.step) for record in placed for key in record.keys) == sorted(logged)
    found = {(key, record.counter) for record in placed for key in record.keys}
    assert len(found) == len(dict(found))
    return dict(found)


def training(steps, *others):
    """Each of the others is a name, how often it is logged, and its step."""
    logged = []
    for step in steps:
        logged.append(("loss", step))
        logged += [(key, own(step)) for key, every, own in others if step % every == 0]
    return logged


@pytest.mark.parametrize("steps", [range(200), range(1, 201), range(101, 301), range(10, 2001, 10)])
@pytest.mark.parametrize(
    ("other", "counter"),
    [
        (("loss vs samples", 1, lambda step: step * 512), "samples"),
        (("tokens/loss", 1, lambda step: step * 512), "tokens/loss step"),
        (("accuracy", 50, lambda step: step // 50), "epoch"),
        (("val/loss", 50, lambda step: step), ""),
        (("loss_epoch", 50, lambda step: step), ""),
        (("late/score", 50, lambda step: max(step - 20, 0)), ""),
    ],
)
def test_a_series_shares_the_steps_only_if_it_moves_with_them(steps, other, counter):
    assert counters(training(steps, other)) == {"loss": "", other[0]: counter}


def test_a_file_that_counts_only_epochs_has_them_as_its_steps():
    assert set(counters([(key, n) for n in range(9) for key in ("loss/epoch", "acc")]).values()) == {""}


def test_series_that_are_logged_together_from_step_0_share_the_steps():
    axes, keys = SeriesAxes(), ("loss", "val/loss", "lr")
    records = [Record(line, 250 * line, keys, [0.5] * 3, "events") for line in range(4)]
    assert [each for record in records for each in axes.place(record)] == records
