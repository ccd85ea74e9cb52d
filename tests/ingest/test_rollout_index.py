import json

import zstandard

from support.logs import steps


def rollout(task, reward):
    messages = {
        "prompt": [{"role": "user", "content": f"task {task}"}],
        "completion": [{"role": "assistant", "content": f"worth {reward}"}],
    }
    return json.dumps({"example_id": task, "reward": reward, **messages}) + "\n"


def test_the_samples_counts_match_their_manifest(workspace, shared):
    entries = json.loads((shared / "rollouts/manifest.json").read_text())
    workspace.scan(shared / "rollouts")

    assert set(
        workspace.rows("select file, count(*), count(*) filter (solved) from rollouts group by 1")
    ) == {
        (str(shared / "rollouts" / entry["file"]), entry["records"], entry["solved"])
        for entry in entries
        if "records" in entry
    }
    assert workspace.rows("from points") == []


def test_rollouts_join_their_run_and_effective_doubles_nothing(workspace):
    workspace.write("arm/logs/arm_1.out", steps(1, 3))
    workspace.write("other/logs/other_2.out", steps(1, 3))
    step = "arm/run_default/rollouts/step_2/train"
    rewards = {0: (1, 1), 1: (0, 0), 2: (0, 1), 3: (0, 0)}
    workspace.write(f"{step}/all/traces.jsonl", "".join(rollout(t, r) for t in rewards for r in rewards[t]))
    workspace.write(f"{step}/effective/traces.jsonl", rollout(2, 0) + rollout(2, 1))
    workspace.scan()

    assert workspace.rows("from rollout_steps") == [("arm", 2, False, 8, 3 / 8, 1 / 4, 2 / 4)]


def test_effective_is_read_until_there_is_an_all(workspace):
    step = "arm/rollouts/step_2/train"
    counts = "select step, count(*) from rollouts group by 1"
    workspace.write(f"{step}/effective/traces.jsonl", rollout(2, 0) + rollout(2, 1))
    assert workspace.scan().rows(counts) == [(2, 2)]

    whole = workspace.write(f"{step}/all/traces.jsonl", rollout(1, 0) + rollout(2, 0) + rollout(2, 1))
    assert workspace.restart().scan().rows(counts) == [(2, 3)]
    whole.unlink()
    assert workspace.scan(refresh=True).rows(counts) == [(2, 3)]


def test_a_stream_is_indexed_once_as_it_grows_and_is_compressed(workspace):
    chunk, text = "arm/monitors/file/traces/stream/00000.jsonl", "".join(rollout(n, 1) for n in range(6))
    tasks = "select count(*), count(distinct task) from rollouts"
    plain = workspace.write(chunk, text[:400])
    workspace.scan()
    workspace.append(chunk, text[400:])
    assert workspace.restart().scan().rows(tasks) == [(6, 6)]

    workspace.write(f"{chunk}.zst", zstandard.compress((text + rollout(6, 1)).encode()))
    assert workspace.scan().rows(tasks) == [(7, 7)]
    assert workspace.scan(refresh=True).rows(tasks) == [(7, 7)]
    plain.unlink()
    assert workspace.scan().rows("from problems") == []


def test_a_step_that_is_redone_replaces_its_rollouts(workspace):
    file = "arm/rollouts/step_2/train_rollouts.jsonl"
    workspace.write(file, rollout(0, 0) + rollout(1, 0))
    workspace.scan()
    workspace.write(file, rollout(5, 1) + rollout(6, 1) + rollout(7, 1))

    assert workspace.scan().rows("select run, count(*), bool_and(solved) from rollouts group by 1") == [
        ("arm", 3, True)
    ]
