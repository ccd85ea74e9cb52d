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
