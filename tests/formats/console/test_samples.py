"""Every format carries its own samples. They are read with all formats at work, so a false claim fails."""

import pytest

from runstitch.formats.console.catalog import LISTENERS, TRAINERS
from runstitch.formats.console.listener import Row
from runstitch.formats.events import Clock, Progress, Record, Warned
from support.console import only, read

SAMPLES = [
    pytest.param(listener, sample, id=f"{listener.name}-{index}")
    for listener in LISTENERS
    for index, sample in enumerate(listener.samples)
]


def described(events):
    """As text, so that NaN equals NaN."""
    shown = []
    for event in events:
        if isinstance(event, Record):
            metrics = dict(zip(event.keys, event.values, strict=True))
            event = Row(event.step, metrics, event.is_validation, event.counter)
        if isinstance(event, Row):
            metrics = {key: float(value) for key, value in event.metrics.items()}
            shown.append(repr((event.step, metrics, event.is_validation, event.counter)))
        elif not isinstance(event, Clock | Progress | Warned):
            shown.append(repr(event))
    return shown


@pytest.mark.parametrize(("listener", "sample"), SAMPLES)
def test_sample_gives_its_expected_events(listener, sample):
    assert described(read(sample.text)) == described(sample.expected)


@pytest.mark.parametrize(("listener", "sample"), SAMPLES)
def test_windows_line_ends_and_a_missing_last_one_change_no_record(listener, sample):
    expected = described(only(Record, read(sample.text)))
    assert described(only(Record, read(sample.text.replace("\n", "\r\n")))) == expected
    assert described(only(Record, read(sample.text.rstrip("\n")))) == expected


@pytest.mark.parametrize(("listener", "sample"), SAMPLES)
def test_no_trainer_claims_a_line_of_another_format(listener, sample):
    allowed = {listener.name, *getattr(listener, "appears_with", ())}
    for line in sample.text.split("\n"):
        assert {record.format for record in only(Record, read(line + "\n"))} <= allowed


@pytest.mark.parametrize("trainer", TRAINERS)
def test_every_trainer_has_a_sample_with_its_own_record(trainer):
    records = [record for sample in trainer.samples for record in only(Record, read(sample.text))]
    assert trainer.name in {record.format for record in records}
