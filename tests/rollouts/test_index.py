import json
import tempfile
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from runstitch.rollouts import json_lines
from runstitch.rollouts.index import (
    Position,
    Problem,
    RolloutSummary,
    may_hold_rollouts,
    read_summaries,
    stream_identity,
)
from runstitch.rollouts.transcripts import Address, read_transcripts
from support.rollout_files import chat, episode, trace, write_lines, write_parquet, write_trial


def summaries(path):
    return [item for item in read_summaries(path, 0, 0) if isinstance(item, RolloutSummary)]


def said(path, summary):
    found = read_transcripts(path, [Address(summary.line, summary.offset, summary.task)], 1000)
    return [(block.role, block.text) for _, transcript in found for block in transcript.blocks]


def summary_of(tmp_path, record, name="traces.jsonl"):
    (summary,) = summaries(write_lines(tmp_path / name, record))
    return summary


def test_counts_match_the_reference_manifest(shared):
    folder = shared / "rollouts"
    entries = [entry for entry in json.loads((folder / "manifest.json").read_text()) if "records" in entry]
    assert entries
    for entry in entries:
        found = summaries(folder / entry["file"])
        assert may_hold_rollouts(str(folder / entry["file"]))
        assert (len(found), sum(item.solved for item in found)) == (entry["records"], entry["solved"])


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/r/rollouts/step_3/train/all/traces.jsonl", True),
        ("/r/rollouts/step_3/train/effective/traces.jsonl", True),
        ("/r/rollouts/step_3/eval_rollouts_math.jsonl", True),
        ("/r/monitors/file/traces/stream/00001.jsonl.zst", True),
        ("/r/monitors/file/traces/stream/00001.jsonl.zst.tmp", False),
        ("/r/monitors/file/traces/stream.index.jsonl", False),
        ("/r/monitors/file/traces/annotations/trainer/00000.jsonl", False),
        ("/r/monitors/file/traces/live/00000.jsonl", False),
        ("/runs/live/traces.jsonl", True),
        ("/live/effective/r/dumps/12.jsonl", True),
        ("/r/dumped_evals/global_step_5_evals/gsm8k.jsonl", True),
        ("/r/dumped_evals/global_step_5_evals/aggregated_results.jsonl", False),
        ("/r/completions/completions_00010.parquet", True),
        ("/r/exp_001/val_data_step4.jsonl", True),
        ("/job/trial/result.json", True),
        ("/r/metrics.jsonl", False),
        ("/r/logs/train.out", False),
    ],
)
def test_paths_tell_which_files_may_hold_rollouts(path, expected):
    assert may_hold_rollouts(path) is expected


@pytest.mark.parametrize(
    ("rewards", "total", "solved"),
    [
        ({"a": 0.5, "b": 0.5}, 1, True),
        ({"a": 0.7, "b": 0.2, "c": 0.1}, 1, True),
        ({"a": {"score": 1, "weight": 0.5}}, 0.5, False),
        ({"solved": {"score": 1, "weight": 0.5}, "length": {"score": -1, "weight": 0.1}}, 0.4, True),
        ({"solved": 0, "format": 2}, 2, False),
        ({"solved": None, "format": 1}, 1, False),
        ({"a": float("nan")}, None, False),
        ({}, None, False),
    ],
)
def test_the_solved_reward_decides_else_the_weighted_total(tmp_path, rewards, total, solved):
    summary = summary_of(tmp_path, trace(rewards=rewards))
    assert (summary.reward, summary.solved) == (pytest.approx(total), solved)


def test_an_episode_is_one_rollout_and_its_judge_does_not_count(tmp_path):
    record = episode(
        trace(agent={"trainable": False}),
        trace(reward=0.0, stop_condition="max_turns"),
        group={"id": "g"},
        run={"type": "train", "work": {"type": "eval", "step": 7}},
    )
    assert summary_of(tmp_path, record) == RolloutSummary(
        7, "sums/t", "g", 0, False, True, "max_turns", 1, 1, 0, 67
    )


@pytest.mark.parametrize(
    "labels",
    [
        {"kind": "eval", "env_name": "sums", "group_id": "g"},
        {"run": {"type": "eval"}, "info": {"env_name": "sums", "group_id": "g"}},
    ],
)
def test_early_traces_carry_their_labels_elsewhere(tmp_path, labels):
    summary = summary_of(tmp_path, trace(**labels), "step_4/traces.jsonl")
    assert (summary.step, summary.task, summary.group, summary.is_eval) == (4, "sums/t", "g", True)


@pytest.mark.parametrize(
    ("name", "record", "expected"),
    [
        ("dump/3.jsonl", {"input": "q", "output": "a", "score": 1.0, "step": 3}, (3, 1, False)),
        ("val_dump/3.jsonl", {"input": "q", "output": "a", "score": -1.0}, (3, -1, True)),
        (
            "dumped_evals/global_step_5_evals/gsm8k.jsonl",
            {"input_prompt": "q", "output_response": "a", "score": [0, 0.25, 0.5]},
            (5, 0.75, True),
        ),
        ("train_data_step2.jsonl", {"content": [["q", "a"]], "rewards": [1.0], "idx": 0}, (2, 1, False)),
        (
            "train_data_step2.jsonl",
            {"content": [["q"]], "rewards": [1], "filtered_rewards": [0]},
            (2, 0, False),
        ),
        ("val_data_step2.jsonl", {"content": [chat()], "rewards": [0.5]}, (2, 0.5, True)),
        ("step_9/eval_rollouts_x.jsonl", {"prompt": chat(), "completion": [], "reward": 1.3}, (9, 1.3, True)),
    ],
)
def test_dumps_give_step_reward_and_kind(tmp_path, name, record, expected):
    summary = summary_of(tmp_path, record, name)
    assert (summary.step, summary.reward, summary.is_eval) == expected


def test_legacy_example_ids_of_two_environments_are_two_tasks(tmp_path):
    rows = [{"example_id": 0, "prompt": chat(text)[:1], "completion": [], "reward": 1} for text in "aab"]
    first, again, other = summaries(write_lines(tmp_path / "results.jsonl", *rows))
    assert first.task == again.task != other.task


def test_trl_rewards_add_up_without_advantages_or_counts(tmp_path):
    row = {
        "step": 10,
        "prompt": "q",
        "completion": "a",
        "right": 0.5,
        "tidy_reward": 0.25,
        "calls": 9,
        "advantage": 2.5,
    }
    path = write_parquet(tmp_path / "step=3/completions_00010.parquet", row, row | {"completion": "b"})
    assert [(item.step, item.reward) for item in read_summaries(path, 0, 0)] == [(10, 0.75)] * 2
    assert said(path, summaries(path)[1]) == [("user", "q"), ("assistant", "b")]
    path.write_bytes(path.read_bytes()[:-20])
    assert list(read_summaries(path, 0, 0)) == []


def test_a_harbor_trial_is_a_rollout_and_its_job_is_not(tmp_path):
    trial = write_trial(tmp_path / "fix-git__a1", exception="AgentTimeoutError")
    job = write_lines(tmp_path / "result.json", {"trial_results": [json.loads(trial.read_text())]})
    (summary,) = read_summaries(trial, 0, 0)
    assert (summary.task, summary.solved, summary.stop_reason) == ("fix-git", True, "AgentTimeoutError")
    assert list(read_summaries(job, 0, 0)) == []


@given(st.lists(st.integers(0, 900), max_size=6))
def test_a_file_that_grows_by_any_pieces_is_read_exactly_once(cuts):
    text = "".join(json.dumps(trace(task)) + "\n\n" for task in "abc").encode()
    with tempfile.TemporaryDirectory() as folder:
        path, position, found = Path(folder, "traces.jsonl"), Position(0, 0), []
        for cut in [*sorted(cuts), text.index(b"\n"), len(text)]:
            if cut >= position.offset:
                path.write_bytes(text[:cut])
                for item in read_summaries(path, position.offset, position.line):
                    position, found = (
                        (item, found) if isinstance(item, Position) else (position, [*found, item])
                    )
    assert [(item.task, item.line) for item in found] == [("a", 1), ("b", 3), ("c", 5)]
    assert position == Position(len(text), 6)


def test_bad_lines_are_problems_and_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_LINE_BYTES", 1000)
    path = tmp_path / "traces.jsonl"
    lines = ['{"nodes": [', json.dumps(trace("a")), "[1]", json.dumps(trace(nodes=3)), "x" * 2500]
    path.write_text("\n".join([*lines, json.dumps(trace("b")), ""]))
    assert [item.line for item in read_summaries(path, 0, 0) if isinstance(item, Problem)] == [1, 3, 4, 5]
    assert [(item.task, item.line) for item in summaries(path)] == [("a", 2), ("b", 6)]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "score", "work"]), inner)
    ),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from([*trace(), *episode(), "run", "calls", "agent", "info"]), JSON))
def test_values_of_any_type_never_crash_the_reader(changes):
    with tempfile.TemporaryDirectory() as folder:
        path = write_lines(Path(folder, "traces.jsonl"), trace(), trace() | changes)
        _, second, position = read_summaries(path, 0, 0)
        assert (second.line, position.line) == (2, 2)
        assert isinstance(second, Problem) or all(isinstance(text, str) for _, text in said(path, second))


@pytest.mark.parametrize("lines", [1, 500])
def test_other_json_lines_yield_nothing(tmp_path, lines):
    path = write_lines(tmp_path / "results.jsonl", *[{"step": 1, "loss": 0.5}] * lines)
    assert list(read_summaries(path, 0, 0)) == []


def test_a_compressed_chunk_stands_in_for_the_live_one(tmp_path):
    live = write_lines(tmp_path / "00000.jsonl", trace("a"), trace("b"))
    before, sealed = summaries(live), tmp_path / "00000.jsonl.zst"
    sealed.write_bytes(b"".join(map(zstandard.compress, live.read_bytes().splitlines(keepends=True))))
    live.unlink()
    assert stream_identity(str(live)) == stream_identity(str(sealed))
    assert list(read_summaries(sealed, 0, 0)) == before
    assert said(live, before[1]) == [("user", "b?"), ("assistant", "5")]
    sealed.write_bytes(b"not zstd at all")
    assert [type(item) for item in read_summaries(sealed, 0, 0)] == [Problem]
