import json
import math
from contextlib import suppress

import pytest

from runstitch.formats.events import Record
from runstitch.formats.files.base import PassedOver
from runstitch.formats.reader import ReadSettings
from support.file_readers import READERS, SAMPLES, points, problems, read_file

each_sample = pytest.mark.parametrize(("kind", "sample"), SAMPLES, ids=[sample.name for _, sample in SAMPLES])
# These share a syntax, so only detection keeps them apart.
FAMILIES = [{"csv", "archive", "export", "reward_history"}, {"json", "trainer_state", "jsonl"}]


def test_every_reader_has_a_sample():
    assert all(vars(reader).get("samples") for reader in READERS)


@each_sample
def test_sample_gives_its_events(kind, sample):
    reader, events = read_file(sample.name, sample.content)
    assert (reader.kind, events) == (kind, list(sample.events))


@each_sample
def test_sample_read_byte_by_byte_gives_its_events(kind, sample):
    assert read_file(sample.name, sample.content, range(len(sample.content)))[1] == list(sample.events)


@each_sample
def test_readers_of_another_syntax_find_no_records(kind, sample):
    family = next((family for family in FAMILIES if kind in family), {kind})
    for other in (reader() for reader in READERS if reader.kind not in family):
        other.prepare(sample.name, ReadSettings())
        with suppress(PassedOver):
            other.read(sample.content, is_final=True)
        assert not [event for event in other.events if isinstance(event, Record)], other


@each_sample
def test_sample_under_another_formats_name_gives_no_false_values(kind, sample):
    true = {(step, value) for step, _, value in points(sample.name, sample.content)}
    for name in ("a.csv", "a.jsonl", "a.json", "trainer_state.json", "events.out.tfevents.1.a"):
        assert {(step, value) for step, _, value in points(name, sample.content)} <= true, name


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_encodings_and_line_endings_change_nothing(encoding, newline):
    for kind, sample in SAMPLES:
        if kind not in ("tensorboard", "wandb"):
            content = sample.content.decode().replace("\n", newline).encode(encoding)
            assert read_file(sample.name, content, range(0, len(content), 7))[1] == list(sample.events)


def test_real_files_match_their_manifest(shared):
    entries = json.loads((shared / "logs/manifest.json").read_text())
    entries = [entry for entry in entries if not entry["file"].endswith((".log", ".out"))]
    assert entries
    for entry in entries:
        path = shared / "logs" / entry["file"]
        found = points(path.name, path.read_bytes())
        assert problems(path.name, path.read_bytes()) == []
        for metric in entry["metrics"]:
            series = [(step, value) for step, key, value in found if key == metric["key"]]
            assert len(series) == metric["records"]
            for check in metric["spot_checks"]:
                value = dict(series)[check["step"]]
                assert math.isnan(value) if check["value"] == "nan" else value == check["value"]


def test_real_rollouts_are_passed_over(shared):
    paths = list((shared / "rollouts").rglob("*.jsonl"))
    assert paths
    for path in paths:
        reader, events = read_file(path.name, path.read_bytes())
        assert (reader.passed_over, events) == ("a dataset or rollouts", [])
