import json
import pickle
from pathlib import Path

import pytest
import zstandard

from runstitch.config.harvesting import HarvestSettings
from runstitch.config.loading import load_config
from runstitch.datasets.funnel import Drop
from runstitch.datasets.harvest import EmptyHarvestError, run_harvest
from runstitch.errors import UserError
from support.commands import runstitch
from support.rollout_files import (
    ADD,
    chat,
    episode,
    nodes,
    read_parquet,
    tool_chat,
    trace,
    without_nulls,
    write_lines,
    write_parquet,
    write_trial,
)


@pytest.fixture
def harvest(tmp_path):
    """Harvests `runs/`, after writing any records given to it there."""

    def run(*records, paths=("runs",), **options):
        if records:
            write_lines(tmp_path / "runs/a/traces.jsonl", *records)
        paths = tuple(str(tmp_path / path) for path in paths)
        funnel = run_harvest(HarvestSettings(paths, str(tmp_path / "out"), **options))
        assert funnel.solved + funnel.extra_branches - funnel.dropped.total() == funnel.kept
        return read_parquet(tmp_path / "out/train.parquet"), funnel

    return run


def tasks(rows):
    return sorted(row["task"] for row in rows)


def texts(rows):
    return sorted([message["content"] for message in row["messages"]] for row in rows)


def test_the_command_writes_openai_messages_and_reports_the_funnel(tmp_path):
    path = tmp_path / "runs/rl_v1/run_default/rollouts/step_7/train/all/traces.jsonl"
    write_lines(path, trace(messages=tool_chat(), tools=[ADD]), trace(reward=0.0))
    path.write_text(path.read_text() + '{broken\n{"nodes": [')
    pattern = "runs/rl_v*/run_default/rollouts/step_*/train/all/traces.jsonl"
    done = runstitch("harvest", pattern, "--dataset", "out", cwd=tmp_path)

    (row,) = read_parquet(tmp_path / "out/train.parquet")
    call = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a":2}'}}
    assert without_nulls(row.pop("messages")) == [
        {"role": "system", "content": "Use the tool."},
        {"role": "user", "content": "Add: 2+3?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "5", "tool_call_id": "c1", "name": "add"},
        {"role": "assistant", "content": "5"},
    ]
    assert json.loads(row.pop("tools")) == [{"type": "function", "function": ADD}]
    assert row == {"source": "rl_v1", "n_tokens": None, "task": "t", "step": 7, "reward": 1}
    report = "lines 2 read 2 solved 1 unique tasks 1 rows 1 from rl_v1 1 stop reason agent_completed 1"
    assert report in " ".join(done.stdout.split())
    assert "n_tokens is null" in done.stdout
    assert "line 4: half-written" in done.stderr


def test_only_clean_solves_are_kept(harvest):
    image = [{"type": "image_url", "image_url": {"url": "data:"}}]
    rows, funnel = harvest(
        trace("plain"),
        trace("own stop", stop_condition="puzzle_done"),
        trace("retried", errors=[{"type": "Flake"}], calls=[{"finish_reason": "length", "error": {"a": 1}}]),
        trace(ok=False),
        trace(ok=None, errors=[{"type": "Crash"}]),
        episode(trace(), ok=False),
        trace(stop_condition="max_turns"),
        trace(calls=[{"finish_reason": "length"}]),
        trace(is_completed=False),
        trace(run={"type": "eval"}),
        trace(messages=chat(answer="")),
        trace(messages=chat(question=image)),
        trace(nodes=nodes(chat(), [None, 7])),
        trace(nodes=nodes([*chat(), *chat()], [1, 0, 1, 2])),
    )
    assert tasks(rows) == ["own stop", "plain", "retried"]
    expected = {"FAILED": 3, "CUT_SHORT": 3, "EVAL": 1, "NO_REPLY": 1, "MEDIA": 1, "MALFORMED": 2}
    assert {drop.name: count for drop, count in (+funnel.dropped).items()} == expected


def test_branches_are_never_spliced(harvest):
    messages = [*chat("q", "a"), chat("", "retry")[1], *chat("other", "b"), *chat("compact", "summary")]
    forest = nodes(messages, [None, 0, 0, None, 3, 1, 5])
    forest[6]["semantic_parents"] = [{"node": 1, "type": "compaction_attempt"}]
    forest += [{"parent": 1, "message": chat("thanks")[0], "sampled": False}]
    rows, _ = harvest(trace(nodes=forest), per_task=9)
    assert texts(rows) == [["other", "b"], ["q", "a", "thanks"], ["q", "retry"]]


def test_nodes_without_links_are_one_conversation(harvest):
    rows, _ = harvest(trace(nodes=[{"message": message} for message in chat() + chat("more?", "6")]))
    assert texts(rows) == [["2+3?", "5", "more?", "6"]]


def test_a_side_call_does_not_crowd_out_the_work(harvest):
    forest = nodes(chat("title?", "Sums") + chat("the task", "the long work"), [None, 0, None, 2])
    assert texts(harvest(trace(nodes=forest), per_task=1)[0]) == [["the task", "the long work"]]


def test_the_shortest_distinct_solves_are_kept_across_runs(tmp_path, harvest):
    write_lines(tmp_path / "runs/v1/traces.jsonl", *(trace(messages=chat("q", "x" * n)) for n in (9, 1, 5)))
    write_lines(tmp_path / "runs/v2/traces.jsonl", *(trace(messages=chat("q", "x" * n)) for n in (1, 3)))
    rows, funnel = harvest(*(trace("u", tool_chat(call_id=call_id)) for call_id in "ab"))
    assert [text[-1] for text in texts(rows)] == ["5", "x", "xxx"]
    assert (funnel.dropped[Drop.DUPLICATE], funnel.dropped[Drop.OVER_QUOTA]) == (2, 2)
    assert funnel.rows_by_source == {"a": 1, "v1": 1, "v2": 1}


def of_task(answer, kind="Fix", **data):
    return trace(messages=chat("q", answer)) | {"task": {"type": kind, "key": answer, "data": data}}


def test_a_task_is_its_type_and_name_whatever_its_place_in_the_dataset(harvest):
    rows, _ = harvest(
        *(of_task(f"a{idx}", name="git", instance_id=idx, idx=idx) for idx in range(5)),
        *(of_task(f"b{idx}", instance_id="django-7", idx=idx) for idx in range(5)),
        of_task("c", "Review", name="git"),
        of_task("d", idx=0),
    )
    assert tasks(rows) == ["Fix/d", *["Fix/django-7"] * 2, *["Fix/git"] * 2, "Review/git"]


def test_the_task_option_overrules_where_it_gives_a_value(harvest):
    records = [of_task(answer, name=answer, repo="numpy") for answer in ("a", "bb", "ccc")]
    rows, funnel = harvest(*records, of_task("d", name="loose"), task="task_data ->> 'repo'")
    assert (tasks(rows), funnel.tasks) == (["Fix/loose", "numpy", "numpy"], 2)


def test_the_filter_sees_why_a_rollout_stopped_and_how_long_it_is(harvest):
    closed = trace("closed", tool_chat("x"), stop_condition="user_closed")
    _, funnel = harvest(closed, trace("short"), trace("long", tool_chat()))
    assert funnel.rows_by_stop_reason == {"agent_completed": 2, "user_closed": 1}
    assert tasks(harvest(where="stop_reason <> 'user_closed' and n_messages = 5")[0]) == ["long"]


def test_reasoning_and_columns_can_be_left_out(harvest):
    question, answer = chat()
    thoughts = [{"reasoning_content": "hm"}, {"content": "<think>so</think>\n5"}, {"content": "so</think>5"}]
    records = (trace(messages=[question, answer | thought]) for thought in thoughts)
    (row,), _ = harvest(*records, drop_reasoning=True, columns=("stop_reason", "messages"))
    assert (list(row), without_nulls(row["messages"])) == (["stop_reason", "messages"], chat())
    assert "reasoning_content" not in row["messages"][1]


@pytest.mark.parametrize(("columns", "message"), [("messages, tool", "no column `tool`"), ("tools", "lacks")])
def test_columns_are_checked(tmp_path, columns, message):
    assert (
        message
        in runstitch("harvest", ".", "--dataset", "x", "--columns", columns, cwd=tmp_path, status=2).stderr
    )


def test_the_order_depends_on_the_seed_alone(harvest):
    records = [trace(f"t{number}") for number in range(20)]
    first, reseeded = harvest(*records)[0], harvest(seed=1)[0]
    assert first == harvest(*reversed(records))[0] != reseeded
    assert tasks(first) == tasks(reseeded)


def test_no_rollout_is_read_twice(tmp_path, harvest):
    step, stream = tmp_path / "runs/a/rollouts/step_1/train", tmp_path / "runs/b/traces/stream"
    write_lines(step / "all/traces.jsonl", trace("a"), trace("b"))
    write_lines(step / "effective/traces.jsonl", trace("a"))
    live = write_lines(stream / "00000.jsonl", trace("c"))
    for name in ("00000.jsonl.zst", "00001.jsonl.zst.tmp"):
        (stream / name).write_bytes(zstandard.compress(live.read_bytes()))
    (tmp_path / "runs/latest").symlink_to(tmp_path / "runs")
    assert harvest(paths=["runs", "runs/a", "runs/*/traces/stream/*"])[1].read == 3
    assert harvest(paths=[step / "effective"])[1].read == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["chat", "tools"]),
        ({"include_eval": True}, ["chat", "eval", "tools"]),
        ({"threshold": 0.5}, ["chat", "half", "tools"]),
        ({"reward": "style"}, ["half"]),
        ({"min_messages": 3}, ["tools"]),
        ({"max_messages": 2}, ["chat"]),
        ({"require_system": True}, ["tools"]),
        ({"require_tool_call": True}, ["tools"]),
        ({"where": "messages[1].role = 'user' and source = 'a' -- why"}, ["chat"]),
    ],
)
def test_options_choose_the_rows(harvest, options, expected):
    half = trace("half", rewards={"solved": 0.5, "style": 1})
    rows, _ = harvest(trace("chat"), trace("tools", tool_chat()), trace("eval", kind="eval"), half, **options)
    assert tasks(rows) == expected


def test_a_tools_file_serves_only_traces_that_carry_none(tmp_path, harvest):
    tools = write_lines(tmp_path / "tools.json", [{"type": "function", "function": {"name": "given"}}])
    rows, _ = harvest(trace("bare"), trace("own", tools=[ADD]), tools=str(tools))
    names = {row["task"]: json.loads(row["tools"])[0]["function"]["name"] for row in rows}
    assert names == {"bare": "given", "own": "add"}


def test_legacy_calls_are_unpacked_and_paired_with_their_replies(harvest):
    call = {"id": "c9", "type": "function", "function": {"name": "add", "arguments": "{}"}}
    completion = [
        {"role": "assistant", "tool_calls": [json.dumps(call)]},
        {"role": "tool", "content": "\ud83d"},
    ]
    tool = {"function": {"name": "add", "parameters": {"properties": {"a": {}, "stray": None}}}}
    row = {"prompt": chat()[:1], "completion": completion, "reward": 1.4, "info": {"oai_tools": [tool]}}
    (kept,), _ = harvest(row, row | {"is_truncated": True}, row | {"prompt": chat(), "completion": []})
    assert kept["messages"][1]["tool_calls"] == [call]
    assert without_nulls(kept["messages"])[2] == {"role": "tool", "content": "\ufffd", "tool_call_id": "c9"}
    assert "stray" not in kept["tools"]


def test_harbor_trajectories_become_conversations(tmp_path, harvest):
    task = {"source": "user", "message": "fix it"}
    work = {
        "source": "agent",
        "message": "looking",
        "tool_calls": [{"tool_call_id": "c", "function_name": "sh", "arguments": {"run": "ls"}}],
        "observation": {"results": [{"content": "a.py"}]},
    }
    job = tmp_path / "runs/job"
    write_trial(job / "git__1", task, work, continued_trajectory_ref="trajectory.cont-1.json")
    steps = [
        {"source": "user", "message": "summary", "is_copied_context": True},
        {"source": "agent", "message": "ok"},
    ]
    write_lines(job / "git__1/agent/trajectory.cont-1.json", {"steps": steps})
    write_trial(job / "late__1", task, work, exception="AgentTimeoutError")

    rows, funnel = harvest()
    assert texts(rows) == [["fix it", "looking", "a.py"], ["summary", "ok"]]
    _, call, reply = max((row["messages"] for row in rows), key=len)
    assert call["tool_calls"][0]["function"] == {"name": "sh", "arguments": '{"run": "ls"}'}
    assert (reply["role"], reply["tool_call_id"], funnel.rows_by_source) == ("tool", "c", {"job": 2})
    assert harvest(paths=["runs/job/*/agent/trajectory.json"])[0] == rows


@pytest.mark.parametrize("store", [list, json.dumps, lambda messages: list(map(json.dumps, messages))])
def test_trl_is_harvested_where_it_kept_its_messages(tmp_path, harvest, store):
    row = {
        "step": 1,
        "prompt": store(chat()[:1]),
        "completion": store(chat()[1:]),
        "r": 1.0,
        "advantage": 0.0,
    }
    write_parquet(tmp_path / "runs/a/completions/completions_00001.parquet", row)
    assert texts(harvest()[0]) == [["2+3?", "5"]]


@pytest.mark.parametrize(
    ("record", "explanation"),
    [
        ({"input": "user q", "output": "a", "score": 1}, "verl rollouts .* lost its roles"),
        ({"input_prompt": "q", "output_response": "a", "score": 1}, "SkyRL rollouts .* lost its roles"),
        ({"content": [["q", "a"]], "rewards": [0]}, "NeMo-RL rollouts .* lost its roles"),
        (trace(rewards={"judge": 0.5}), r"lower --threshold .*\(seen: judge\)"),
        (trace(kind="eval"), "--include-eval"),
        ({"loss": 1}, "no rollout in a known format"),
    ],
)
def test_an_empty_result_explains_itself_and_replaces_nothing(tmp_path, harvest, record, explanation):
    rows, _ = harvest(trace())
    with pytest.raises(EmptyHarvestError, match=explanation) as caught:
        harvest(record)
    assert [read_parquet(path) for path in (tmp_path / "out").iterdir()] == [rows]
    assert pickle.loads(pickle.dumps(caught.value)).funnel == caught.value.funnel


def test_lost_roles_are_not_blamed_when_nothing_else_is_solved(harvest):
    with pytest.raises(EmptyHarvestError, match="none of the 2 rollouts is solved"):
        harvest(trace(reward=0.0), {"input": "q", "output": "a", "score": 0})


def test_nemo_rows_get_chat_roles_and_the_name_of_their_experiment(tmp_path, harvest):
    turns = [{"role": role, "content": role} for role in ("user", "assistant", "environment", "assistant")]
    write_lines(
        tmp_path / "runs/math/logs/exp_001/val_data_step5.jsonl", {"content": [turns], "rewards": [1]}
    )

    [row], _ = harvest(include_eval=True)

    assert [message["role"] for message in row["messages"]] == ["user", "assistant"] * 2
    assert row["source"] == "math"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "steps > 1"}, "--where filter failed"),
        ({"where": "task::int > 1"}, "--where filter failed"),
        ({"task": "name"}, "--task expression failed"),
        ({"tools": "missing.json"}, "Cannot read tools"),
        ({"paths": ["nowhere/*"]}, "Nothing matches"),
        ({"tokenizer": "./nowhere"}, "no folder"),
    ],
)
def test_mistakes_are_named(harvest, options, message):
    with pytest.raises(UserError, match=message):
        harvest(trace(), **options)


def test_folder_names_are_not_taken_for_globs_or_sql(tmp_path):
    folder = tmp_path / "it's lr[0.1] task=x"
    write_lines(folder / "step_1/traces.jsonl", trace())
    funnel = run_harvest(HarvestSettings((f"{folder}/step_*/traces.jsonl",), str(folder)))
    assert funnel.rows_by_source == {folder.name: 1}
    assert (folder / "train.parquet").is_file()


def test_configured_paths_are_relative_to_the_file(tmp_path):
    entry = '[[harvests]]\npaths = ["runs/*"]\ndataset = "rft"\ntools = "t.json"\ntokenizer = "{}"\n'
    (tmp_path / "runstitch.toml").write_text(entry.format("owner/name") + entry.format("local"))
    (tmp_path / "local").mkdir()
    on_hub, local = load_config(tmp_path / "runstitch.toml").harvests
    assert on_hub.tokenizer == "owner/name"
    resolved = [Path(path) for path in (*local.paths, local.dataset, local.tools, local.tokenizer)]
    assert resolved == [tmp_path / name for name in ("runs/*", "rft", "t.json", "local")]
