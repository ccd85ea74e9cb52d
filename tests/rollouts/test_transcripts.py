import json

import pytest

from runstitch.query import Reader
from runstitch.query.rollouts import rollouts_at
from runstitch.rollouts.reading import read_rollouts
from runstitch.rollouts.transcripts import Score, transcript_of
from support.rollout_files import ADD, chat, episode, nodes, tool_chat, trace, write_lines

SECRET = "hf_" + "aB3" * 12


@pytest.fixture
def transcript(tmp_path):
    def read(record, limit=10_000):
        return transcript_of(next(read_rollouts(write_lines(tmp_path / "traces.jsonl", record))), limit)

    return read


def shown(transcript):
    return [(block.kind, block.role, block.label, block.text) for block in transcript.blocks]


def test_a_transcript_has_calls_reasoning_and_reward_components(transcript):
    messages = tool_chat(arguments=json.dumps({"code": "a = 2\nprint(a)", "fast": True}))
    messages[2]["reasoning_content"] = "Use add."
    messages[3].pop("name")
    messages[4]["content"] = "<think>Done.</think>\n5"
    rewards = {"solved": {"score": 1, "weight": 0.5}, "style": None}
    task = {"data": {"answer": 5}}
    found = transcript(trace(messages=messages, tools=[ADD], rewards=rewards) | {"task": task})

    assert shown(found)[2:] == [
        ("reasoning", "assistant", "", "Use add."),
        ("call", "assistant", "add", "code:\na = 2\nprint(a)\nfast: true"),
        ("text", "tool", "add", "5"),
        ("reasoning", "assistant", "", "Done."),
        ("text", "assistant", "", "5"),
    ]
    assert found.scores == [Score("solved", 1, 0.5), Score("style", None, None)]
    assert (found.question, found.tools, found.answer) == ("Add: 2+3?", ["add"], "5")


def test_other_branches_follow_from_where_they_part(transcript):
    messages = [*chat("q", "a"), *chat("more", "b"), chat("", "retry")[1]]
    found = transcript(trace(nodes=nodes(messages, [None, 0, 1, 2, 0])))
    texts = ["q", "a", "more", "b", "Branch 2 of 2 goes on from message 1", "retry"]
    assert [block.text for block in found.blocks] == texts


def test_an_episode_that_never_began_says_why(transcript):
    found = transcript(episode(ok=False, errors=[{"type": "SandboxError", "message": "no room"}]))
    assert (found.blocks, found.error) == ([], "SandboxError: no room")


def test_the_longest_texts_are_cut_first_and_the_cut_is_told(transcript):
    found = transcript(trace(messages=[*chat("q" * 50, "x" * 10**6), *chat() * 500]), limit=2000)
    first, long, *_ = texts = [block.text for block in found.blocks]
    assert (first, texts[-1], len(texts)) == ("q" * 50, "5", 121)
    assert "882 messages and calls are left out" in texts
    assert f"{10**6 - long.count('x'):,} characters left out" in long
    assert 1900 < sum(map(len, texts)) < 2100


@pytest.mark.parametrize("padding", [0, 470, 480, 490, 20_000])
def test_no_part_of_a_secret_is_shown(transcript, padding):
    text = f"{'. ' * (padding // 2)}{SECRET} {'y ' * 9000}{SECRET}{' .' * (padding // 2)}"
    arguments = json.dumps({"run": f"login\n{SECRET}", "password": "two words"})
    record = trace(messages=tool_chat(text, arguments=arguments), ok=False, errors=[{"message": SECRET}])
    found = repr(transcript(record | {"task": {"data": {"answer": SECRET}}, "rewards": {SECRET: 1}}, 1070))
    assert "aB3" not in found
    assert "words" not in found


def test_the_query_gives_the_best_and_the_worst_of_the_nearest_step(workspace):
    for step in (10, 20):
        records = (trace(f"t{n}", chat("q", f"{step}: {n}"), reward=n / 4) for n in range(5))
        file = write_lines(workspace.logs / f"arm/rollouts/step_{step}/traces.jsonl", *records)
    workspace.scan().store.define_views()
    reader = Reader(workspace.store.connection)

    found = rollouts_at(reader, "arm", 12, count=3)
    assert (found.step, found.total, found.solved) == (10, 5, 1)
    assert [rollout.transcript.blocks[1].text for rollout in found.rollouts] == ["10: 4", "10: 0", "10: 3"]
    assert rollouts_at(reader, "other", 12, count=3) is None

    write_lines(file, *(trace("another task") for _ in range(5)))
    last = rollouts_at(reader, "arm", None, count=2)
    assert (last.step, [rollout.transcript for rollout in last.rollouts]) == (20, [None, None])
