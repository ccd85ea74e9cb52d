import runstitch
from support.logs import step_line, steps


def test_scan_writes_a_store_and_a_site_and_runs_no_command(workspace, tmp_path):
    workspace.write("a/logs/a_1.out", steps(1, 3))
    config = tmp_path / "settings.toml"
    config.write_text("[notify]\ncommand = ['touch', 'ran']\n[after_publish]\ncommand = ['touch', 'ran']")
    runstitch.scan([workspace.logs], out=workspace.out, config=config)
    workspace.append("a/logs/a_1.out", step_line(4, reward=float("nan")))

    with runstitch.open(runstitch.scan(str(workspace.logs), workspace.out, config=config)) as store:
        assert [(run.run, run.last_step) for run in store.runs()] == [("a", 4)]
    assert (workspace.out / "site/index.html").exists()
    assert not (tmp_path / "ran").exists()
