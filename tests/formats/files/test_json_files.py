import json
import math

import pytest
from msgspec.structs import replace

from runstitch.formats.events import Declared
from support.file_readers import points, problems, read_file, records

STATE = json.dumps(
    {"global_step": 2, "log_history": [{"loss": 1.5, "step": 1}, {"loss": math.nan, "step": 2}]}, indent=1
)


def test_bare_nan_is_a_value():
    assert math.isnan(points("trainer_state.json", STATE)[1][2])
    assert math.isnan(points("m.jsonl", '{"step": 1, "loss": NaN}')[0][2])


def test_a_half_written_state_means_later():
    for length in range(len(STATE)):
        reader, events = read_file("trainer_state.json", STATE[:length])
        assert (events, reader.passed_over) == ([], None), length


def test_a_damaged_state_is_a_problem():
    [(line, message)] = problems("trainer_state.json", STATE.replace("1.5,", "1.5"))
    assert line == 6 and "not JSON" in message


def test_text_after_a_document_is_named_and_the_document_kept():
    assert len(points("trainer_state.json", STATE + "\n 5}\n}")) == 2
    assert len(problems("trainer_state.json", STATE + "\n 5}\n}")) == 1


def test_a_half_written_last_line_means_later():
    content = '{"step": 1, "loss": 2}\n{"step": 2, "loss": 1.2'
    assert (points("m.jsonl", content), problems("m.jsonl", content)) == ([(1, "loss", 2)], [])


def test_json_lines_saved_as_json_are_read():
    content = '{"iteration": 19, "total_loss": 2}\n{"iteration": 39, "total_loss": 1}\n'
    assert points("metrics.json", content) == [(19, "total_loss", 2), (39, "total_loss", 1)]


def test_rows_with_only_an_epoch_keep_their_own_counter():
    content = '{"step": 50, "epoch": 0, "loss": 2}\n{"epoch": 0, "val_loss": 3}\n{"step": 99, "loss": 1}\n'
    assert [(r.counter, r.step) for r in records("m.jsonl", content)] == [("", 50), ("epoch", 0), ("", 99)]


def test_a_second_count_never_stands_in_for_the_step():
    rows = [{"global_step": 10, "step": 0, "loss": 2}, {"step": 1, "gpu": 9}, {"global_step": 20, "loss": 1}]
    assert [r.step for r in records("m.jsonl", "\n".join(map(json.dumps, rows)))] == [10, 20]


@pytest.mark.parametrize("time", [1_772_323_200, 1_772_323_200_000, "2026-03-01T00:00:00Z"])
def test_a_date_is_the_records_time_and_a_duration_is_a_metric(time):
    [record] = records("m.jsonl", json.dumps({"step": 1, "timestamp": time, "time": 0.5}))
    assert (record.time, record.keys) == (1_772_323_200, ("time",))


@pytest.mark.parametrize(
    "row",
    [
        {"input": "q", "output": "a", "score": 1.0, "step": 3},
        {"messages": [{"role": "user", "content": "hi"}]},
        {"content": [["Q", "A"]], "rewards": [1.0], "idx": 0},
        {"text": "a document", "length": 2},
    ],
)
def test_datasets_and_rollouts_are_passed_over(row):
    reader, events = read_file("3.jsonl", (json.dumps(row) + "\n") * 30)
    assert reader.passed_over and events == []


def test_lists_of_another_length_are_not_put_on_the_steps():
    content = json.dumps({"steps": [10, 20, 30], "loss": [3, 2, 1], "val_loss": [9]})
    assert points("history.json", content) == [(10, "loss", 3), (20, "loss", 2), (30, "loss", 1)]
    assert "do not have 3 values" in problems("history.json", content)[0][1]


def test_a_test_split_keeps_apart_from_the_validation():
    rows = [{"step": 1, "split": split, "loss": n} for n, split in enumerate(["train", "val", "test"])]
    content = "\n".join(map(json.dumps, rows))
    assert points("m.jsonl", content) == [(1, "loss", 0), (1, "loss", 1), (1, "test/loss", 2)]


def test_openmmlab_validation_is_not_placed_at_its_number_of_batches():
    epoch = [("train", 50), ("train", 100), ("val", 20)]
    rows = [{"mode": mode, "epoch": n, "iter": count, "loss": 1} for n in (1, 2) for mode, count in epoch]
    found = points("run.log.json", "\n".join(map(json.dumps, rows)))
    assert [step for step, key, _ in found if key == "loss"] == [50, 100, 100, 150, 200, 200]


@pytest.mark.parametrize("name", ["scalars.json", "20260301_100000.log.json"])
def test_openmmlabs_file_is_read_from_its_first_row(name):
    assert points(name, '{"loss": 2.5, "step": 50}\n') == [(50, "loss", 2.5)]
    assert points(name, '{"loss": [2, 1], "step": [5, 6]}\n') == [(5, "loss", 2), (6, "loss", 1)]


def test_a_lone_object_of_results_is_no_curve():
    assert points("metrics.json", '{"loss": 2.5, "step": 50}\n') == []


def test_seeds_that_share_a_history_are_runs_of_their_own():
    rows = [{"step": step, "seed": seed, "loss": 1} for seed in (1, 2) for step in (1, 2)]
    events = read_file("history.json", json.dumps(rows))[1]
    assert [event.name for event in events if isinstance(event, Declared)] == ["seed_1", "seed_2"]


def test_a_date_that_could_be_either_way_round_is_named_once():
    content = "".join(json.dumps({"step": n, "loss": 1, "date": "01/02/2026"}) + "\n" for n in (1, 2))
    [(line, message)] = problems("m.jsonl", content)
    assert line == 1 and "day and month" in message


def test_generations_in_one_array_are_read_as_those_a_line():
    rows = [{"step": n // 2, "prompt": "6*7?", "completion": "42", "reward": n} for n in range(4)]
    as_lines = records("generations.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    as_array = records("generations.jsonl", json.dumps(rows))
    assert [replace(it, format="jsonl") for it in as_array] == as_lines != []
    assert records("rollouts.jsonl", json.dumps(rows)) == []


def test_lists_in_a_section_are_read_under_its_name():
    history = {"config": {"lr": 0.1}, "steps": [5, 10], "train": {"loss": [2, 1]}}
    assert points("log.json", json.dumps(history)) == [(5, "train/loss", 2), (10, "train/loss", 1)]


def test_rewards_that_nothing_counts_are_numbered_in_lists_and_tables_alike():
    expected = [(1, "reward", 4), (2, "reward", 2)]
    assert points("log.json", '{"reward": [4, 2]}') == expected
    assert points("log.csv", "date,reward\n2026-03-01,4\n2026-03-02,2\n") == expected


LOSS, ACCURACY = {10: 0.5, 20: 0.25}, {10: 0.125, 20: 0.75}


@pytest.mark.parametrize(
    "laid_out",
    [
        lambda series: [{"step": step, "value": value} for step, value in series.items()],
        lambda series: [*series.items()],
        lambda series: [[1_800_000_000.5, *point] for point in series.items()],
        lambda series: {"steps": [*series], "values": [*series.values()], "timestamps": ["a", "b"]},
    ],
)
def test_each_series_keeps_the_name_that_it_is_filed_under(laid_out):
    document = json.dumps({"loss": laid_out(LOSS), "acc": laid_out(ACCURACY)})
    expected = [(n, "loss", it) for n, it in LOSS.items()] + [(n, "acc", it) for n, it in ACCURACY.items()]
    assert points("metrics.json", document) == expected


def test_tensorboards_json_download_is_named_by_its_file():
    record, _ = records("run-a-tag-train_loss.json", "[[1800000000.5, 10, 0.5], [1800000009, 20.0, 0]]")
    assert (record.step, record.keys, record.time) == (10, ("train_loss",), 1_800_000_000.5)


def test_pairs_of_losses_are_not_steps_and_values():
    assert not records("history.json", '{"loss": [[0.25, 0.5], [0.5, 0.25], [0.75, 0.1]]}')


def test_a_section_for_validation_stays_apart_from_the_training():
    rows = [{"step": step, "loss": value} for step, value in LOSS.items()]
    read = records("history.json", json.dumps({"train": rows, "val": rows}))
    assert [it.is_validation for it in read] == [False, False, True, True]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("log.jsonl", '{{"level": "INFO", "message": "step {} loss {}"}}\n'),
        ("log.csv", "step: {}, loss: {}\n"),
    ],
)
def test_a_log_under_a_data_files_name_is_read_as_a_log(name, row):
    content = "".join(row.format(*point) for point in LOSS.items())
    assert points(name, content) == [(step, "loss", value) for step, value in LOSS.items()]


def test_losses_with_no_header_are_listed():
    [(_, message)] = problems("loss.csv", "".join(f"{n},{1 / n:.2f}\n" for n in range(1, 9)))
    assert message.endswith("not read, such as: 2,0.50")
