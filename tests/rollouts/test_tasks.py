from runstitch import charts
from runstitch.render.queries import rows
from support.rollout_files import trace, write_lines

# Solves of four, at steps 1, 2 and 3.
SOLVES = {
    "late": (0, 1, 1),
    "better": (1, 2, 4),
    "lost": (0, 4, 0),
    "worse": (4, 3, 1),
    "hard": (0, 0, 0),
    "easy": (4, 4, 4),
    "noisy": (2, 0, 1),
}


def test_each_task_has_its_record_and_its_outcome(workspace):
    for step in (1, 2, 3):
        records = (trace(task, reward=float(n < SOLVES[task][step - 1])) for task in SOLVES for n in range(4))
        write_lines(workspace.logs / f"arm/rollouts/step_{step}/traces.jsonl", *records)
    columns = "run, task, rollouts, solve_rate, first_solved_step, last_solved_step, outcome"
    assert workspace.scan().rows(f"select {columns} from tasks order by task") == [
        ("arm", "better", 12, 7 / 12, 1, 3, "learned"),
        ("arm", "easy", 12, 1, 1, 3, "always solved"),
        ("arm", "hard", 12, 0, None, None, "never solved"),
        ("arm", "late", 12, 2 / 12, 2, 3, "learned"),
        ("arm", "lost", 12, 4 / 12, 2, 2, "forgotten"),
        ("arm", "noisy", 12, 3 / 12, 1, 3, "sometimes solved"),
        ("arm", "worse", 12, 8 / 12, 1, 3, "forgotten"),
    ]


def test_the_chart_counts_every_rollout_in_few_cells_and_keeps_a_rare_outcome(workspace):
    for step in range(45):
        records = [trace(f"t{task}", reward=0.0) for task in range(step % 2, 100, 2)]
        records.append(trace("rare", reward=float(step > 20)))
        write_lines(workspace.logs / f"arm/rollouts/step_{step}/traces.jsonl", *records)
    workspace.scan().store.define_views()
    cells = rows(workspace.store.connection, charts.query("tasks"), runs=["arm"])

    assert [sum(cell[key] for cell in cells) for key in ("rollouts", "solved")] == [45 * 51, 24]
    assert {cell["band"] for cell in cells if cell["outcome"] == "learned"} == {1}
    assert {cell["band"] for cell in cells} == set(range(1, 32))
    assert {(cell["from_step"], cell["x2"]) for cell in cells} == {(n, n + 2) for n in range(0, 45, 2)}
