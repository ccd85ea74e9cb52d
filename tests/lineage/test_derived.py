import pytest

from runstitch.errors import UserError
from runstitch.store.snapshot import open_snapshot
from support.logs import resumed, step_line

DERIVED = {
    "reward per 1k tokens": '1000 * "score/mean" / "length/mean"',
    "tokens so far": 'running_sum("length/mean" * 2)',
    "log score": 'ln("score/mean" - 1) -- none at step 1',
    "it's late": 'case when step > 2 then "score/mean" end',
    "typo": '"scor/mean"',
}


def log(steps, length):
    return "".join(step_line(step, **{"score/mean": step, "length/mean": length}) for step in steps)


def test_derived_metrics_are_rows_of_curves_over_the_current_series(workspace, tmp_path):
    workspace.write("a/logs/a_1.out", log([1, 2, 3], 500))
    workspace.write("a/logs/a_2.out", resumed(2) + log([3, 4], 250))
    workspace.write("b/logs/b_3.out", log([1, 2], 10))
    workspace.scan(derived=DERIVED)
    query = "select metric, list(round(value, 2) order by step) from curves where run = 'a' group by metric"

    found = dict(workspace.rows(query))
    assert found["reward per 1k tokens"] == [2, 4, 12, 16]
    assert found["tokens so far"] == [1000, 2000, 2500, 3000]
    assert found["log score"] == [0, 0.69, 1.1]
    assert found["it's late"] == [3, 4]
    assert workspace.column("select value from curves where metric = 'tokens so far' and step = 4") == [3000]
    [problem] = workspace.column("select message from problems")
    assert "`typo` under [derived] uses `scor/mean`" in problem

    moved = workspace.restart().out.rename(tmp_path / "moved")
    with open_snapshot(moved) as connection:
        assert dict(connection.execute(query).fetchall()) == found
    moved.rename(workspace.out)
    assert dict(workspace.scan().rows(query)).keys() == {"score/mean", "length/mean"}


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ('"a" +', "is not SQL"),
        ('"a"); select (1', "more than one expression"),
        ("(select 1) + a", "has a query"),
        ("sum(a) over (order by step)", "running_sum"),
        ("sum(a)", "not a number for each step"),
        ("nope(a)", "nope"),
        ("1 + 1", "uses no metric"),
        ("x + 1", "is derived too"),
    ],
)
def test_an_expression_that_cannot_work_is_refused_when_it_loads(workspace, expression, cause):
    with pytest.raises(UserError, match=rf"`x` under \[derived\].*{cause}"):
        workspace.read(derived={"x": expression})
