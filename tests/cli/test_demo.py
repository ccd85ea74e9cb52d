import subprocess

from support.commands import COMMAND, query, runstitch, wait_until
from support.logs import steps


def test_the_demo_lives_says_what_to_open_and_is_marked_as_simulated(tmp_path):
    out, newest = tmp_path / "runstitch-demo", "select sum(last_step) as steps from runs"
    with subprocess.Popen([*COMMAND, "demo"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert str(out / "site/index.html") in demo.stdout.readline()
            before = query(out, newest)
            wait_until(lambda: query(out, newest) != before)
        finally:
            demo.terminate()

    assert demo.returncode == 0
    assert "Simulated" in (out / "site/index.html").read_text()
    [story] = query(
        out,
        "select count(distinct run) as runs, count(*) filter (retired) as retired,"
        " count(parent) > 4 as resumes, bool_or(ending = 'oom') as crashes from jobs",
    )
    assert story == {"runs": 4, "retired": 1, "resumes": True, "crashes": True}
    dips = query(out, "select step, message, is_folded from alerts where kind = 'reward_dip' order by step")
    assert [(dip["step"], dip["is_folded"]) for dip in dips] == [(100, True), (158, False)]
    assert all("timing/compute_reward" in dip["message"] and "Sandbox 503" in dip["message"] for dip in dips)


def test_the_demo_leaves_a_real_store_alone(workspace):
    workspace.write("a.log", steps(1, 3))
    workspace.scan()

    assert "real runs" in runstitch("demo", "--out", workspace.out, status=2).stderr
    assert list(workspace.curves()) == ["a"]
