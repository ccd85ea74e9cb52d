"""Every format carries its own samples. They are read with all formats at work, so a false claim fails."""

import pytest

from runstitch.formats.console.listener import Row
from runstitch.formats.console.patterns import TRAINERS
from runstitch.formats.events import Clock, Progress, Record, Warned
from support import console_logs
from support.console import only, read

SAMPLES = [
    pytest.param(name, sample, id=f"{name}-{index}")
    for name, samples in console_logs.SAMPLES.items()
    for index, sample in enumerate(samples)
]
FORMATS = [
    pytest.param(name, format, id=f"{name}-{index}")
    for name, trainer in TRAINERS.items()
    for index, format in enumerate(trainer.formats)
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


@pytest.mark.parametrize(("name", "sample"), SAMPLES)
def test_sample_gives_its_expected_events(name, sample):
    assert described(read(sample.text)) == described(sample.expected)


@pytest.mark.parametrize(("name", "sample"), SAMPLES)
def test_windows_line_ends_and_a_missing_last_one_change_no_record(name, sample):
    expected = described(only(Record, read(sample.text)))
    assert described(only(Record, read(sample.text.replace("\n", "\r\n")))) == expected
    assert described(only(Record, read(sample.text.rstrip("\n")))) == expected


@pytest.mark.parametrize(("name", "sample"), SAMPLES)
def test_no_trainer_claims_a_line_of_another_format(name, sample):
    # Some samples hold a loop's lines, which are read by their shape.
    loop = {record.format for record in only(Record, read(sample.text))} & {"loop"}
    allowed = {name, *loop, *(TRAINERS[name].appears_with if name in TRAINERS else ())}
    for line in sample.text.split("\n"):
        assert {record.format for record in only(Record, read(line + "\n"))} <= allowed


@pytest.mark.parametrize(("name", "format"), FORMATS)
def test_a_formats_sample_gives_what_it_says(name, format):
    [record] = read(format.sample + "\n")[-1:] if not format.total else only(Record, read(format.sample))
    place = ["validation" * record.is_validation, record.counter, str(record.step)]
    values = ", ".join(f"{key}={value:g}" for key, value in zip(record.keys, record.values, strict=True))
    assert (record.format, f"{' '.join(filter(None, place))}: {values}") == (name, format.gives)
