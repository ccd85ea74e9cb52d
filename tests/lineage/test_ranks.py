from support.logs import FRESH, steps


def test_a_rank_that_missed_some_launches_goes_with_those_that_trained_at_its_times(workspace):
    first, second, third = (FRESH + steps(1, 10 + day, tag=day, minute=1440 * day) for day in range(3))
    workspace.write("swin/log_rank0.txt", first + second + third)
    workspace.write("swin/log_rank1.txt", first + third)
    workspace.scan()

    assert workspace.column("select len(files) from jobs order by position") == [2, 1, 2]
    assert workspace.column("select distinct day(time) from curves") == [3]
