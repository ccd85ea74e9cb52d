import json


def rows(steps):
    return "".join(
        json.dumps({"step": step, "prompt": "6*7?", "completion": f"4{n}", "reward": n}) + "\n"
        for step in steps
        for n in range(3)
    )


def test_generations_are_a_curve_and_rollouts_as_they_grow_and_are_rewritten(workspace):
    def scanned(**options):
        workspace.restart().scan(**options)
        [counts] = workspace.rows("select (select count(*) from curves), (select count(*) from rollouts)")
        return counts

    workspace.write("a/generations.jsonl", rows([1, 2]))
    assert scanned() == (2, 6)
    workspace.append("a/generations.jsonl", rows(range(3, 21)))
    assert scanned() == (20, 60)
    workspace.append("a/generations.jsonl", rows([21]))
    assert scanned() == scanned(refresh=True) == (21, 63)
    assert workspace.column("select distinct run from rollouts") == workspace.column("select run from runs")
    workspace.write("a/generations.jsonl", rows(range(22, 52)))
    assert scanned() == (51, 90)


def test_quoted_steps_and_rewards_are_numbers_and_other_quoted_digits_are_text(workspace):
    row = {"prompt": "6*7?", "completion": "42", "truth": "42"}
    lines = (json.dumps({"step": str(n), "reward": f"0.{n}"} | row) + "\n" for n in (1, 2))
    workspace.write("a/generations.jsonl", "".join(lines))
    workspace.scan()
    found = workspace.rows("select metric, step, value from curves order by step")
    assert found == [("reward", 1, 0.1), ("reward", 2, 0.2)]


def test_the_first_sample_may_have_no_reward(workspace):
    workspace.write("a/generations.jsonl", rows([1, 2]).replace('"reward": 0', '"reward": null', 1))
    workspace.scan()
    assert workspace.column("select value from curves order by step") == [1.5, 1]
