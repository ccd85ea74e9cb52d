import os

import pytest

from support.logs import FRESH, resumed, step_line, steps


def test_resume_hides_every_metric_of_the_replaced_steps(workspace):
    workspace.write("a/logs/a_1.out", steps(1, 9, 1) + step_line(9, only_parent=1))
    workspace.write("a/logs/a_2.out", resumed(6) + steps(7, 8, 2))
    workspace.scan()

    assert workspace.curves() == {"a": [(1, 1, 6), (2, 7, 8)]}
    assert workspace.column("select distinct metric from curves") == ["reward"]
    assert workspace.column("select count(*) from points") == [12]
    assert workspace.rows("select min(step), max(step), min(reason) from set_aside") == [(7, 9, "abandoned")]


@pytest.mark.parametrize("says", ["", resumed(6)])
def test_validation_at_the_resume_step_and_a_stray_step_zero_cut_nothing(workspace, says):
    validation = step_line(6, kind="eval", reward=9, **{"eval/score": 0.5})
    workspace.write("a/logs/a_1.out", steps(1, 9, 1) + validation)
    workspace.write("a/logs/a_2.out", says + validation + steps(0, 0, 7) + steps(7, 10, 2))
    workspace.write("a/logs/a_3.out", resumed(10) + steps(11, 12, 3) + steps(0, 0, 7) + steps(13, 14, 3))
    workspace.write("a/logs/a_4.out", resumed(3) + step_line(3, kind="eval", reward=9))
    workspace.scan()

    assert workspace.curves() == {"a": [(1, 1, 6), (2, 7, 10), (3, 11, 14)]}
    assert workspace.rows("select metric, step from curves where metric <> 'reward' order by 1") == [
        ("eval/score", 6),
        ("val/reward", 6),
    ]
    assert workspace.rows("select count(*), count(*) filter (retired) from jobs") == [(4, 0)]


def test_lost_logs_leave_a_gap_and_a_doubt(workspace):
    workspace.write("a/logs/a_1.out", steps(1, 9, 1))
    workspace.write("a/logs/a_3.out", resumed(30) + steps(31, 33, 3))
    workspace.write("b/logs/b_4.out", resumed(30) + steps(31, 33, 4))
    workspace.scan()

    assert workspace.curves() == {"a": [(1, 1, 9), (3, 31, 33)], "b": [(4, 31, 33)]}
    doubts = dict(workspace.rows("select run, doubt from runs"))
    assert "steps 10 to 30" in doubts["a"]
    assert "starts at step 31" in doubts["b"]


def test_order_is_by_time_then_by_id_as_a_number_then_by_launch_number(workspace):
    workspace.write("timed/logs/timed_900.out", steps(1, 3, 1, minute=0))
    workspace.write("timed/logs/timed_100.out", steps(1, 3, 2, minute=60))
    workspace.write("ids/logs/ids_1000.out", steps(1, 3, 2))
    workspace.write("ids/logs/ids_999.out", steps(1, 3, 1))
    os.utime(workspace.write("bare_2/bare.log", steps(1, 3, 2)), (0, 1e9))
    workspace.write("bare/bare.log", steps(1, 3, 1))

    assert workspace.scan().curves() == {run: [(2, 1, 3)] for run in ("timed", "ids", "bare")}


def test_latest_wins_keeps_a_parents_steps_until_they_are_redone(workspace):
    workspace.write("a/logs/a_1.out", steps(1, 12, 1))
    workspace.write("a/logs/a_2.out", resumed(6) + steps(7, 8, 2))

    assert workspace.scan(overlap="latest-wins").curves() == {"a": [(1, 1, 6), (2, 7, 8), (1, 9, 12)]}
    assert workspace.column("select step from set_aside order by 1") == [7, 8]


@pytest.fixture
def purged(workspace):
    """Three roots that are in the store alone, so that no change of mind can read a log again."""
    logs = [
        workspace.write("arm-x/logs/arm-x_1.out", steps(1, 9, 1)),
        workspace.write("arm-x_2/logs/arm-x_2.out", resumed(8) + steps(9, 12, 2)),
        workspace.write("arm-x_3/logs/arm-x_3.out", FRESH + steps(1, 2, 3)),
        workspace.write("rescue/logs/rescue_4.out", resumed(11) + steps(12, 15, 4)),
    ]
    assert workspace.scan().curves() == {"arm-x": [(3, 1, 2)], "rescue": [(4, 12, 15)]}
    for log in logs:
        log.unlink()
    return workspace.restart()


def test_pinned_roots_are_the_current_series(purged):
    purged.scan(runs={"arm-x": {"roots": ["arm-x", "arm-x_2"], "label": "Control"}})

    assert purged.curves()["arm-x"] == [(1, 1, 8), (2, 9, 12)]
    assert purged.retired() == ["3"]
    assert purged.column("select label from runs order by run") == ["Control", "rescue"]
    assert purged.scan().curves()["arm-x"] == [(3, 1, 2)]


def test_roots_merge_runs_and_jobs_split_them(purged):
    purged.scan(runs={"arm-x": {"roots": ["arm-x*", "rescue"]}, "probe": {"jobs": [3]}})

    assert purged.curves() == {"arm-x": [(1, 1, 8), (2, 9, 11), (4, 12, 15)], "probe": [(3, 1, 2)]}


def test_a_pin_that_matches_nothing_is_a_problem(purged):
    purged.scan(runs={"arm-x": {"roots": ["arm-x", "arm-x_22"]}})

    assert [message for message in purged.column("select message from problems") if "arm-x_22" in message]


def test_run_pattern_names_runs_from_roots(purged):
    assert set(purged.scan(run_pattern=r"^arm-(\w)").curves()) == {"x", "rescue"}
