import gc
import tempfile

import pytest

import runstitch
from runstitch.errors import UserError
from support import daemons
from support.commands import runstitch as command
from support.commands import wait_until
from support.logs import steps
from support.rollout_files import episode, trace, write_lines


def test_a_relation_outlives_its_store_and_nothing_is_left_behind(workspace, tmp_path, monkeypatch):
    workspace.write("a/logs/a_1.out", steps(1, 5))
    workspace.scan()
    (scratch := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    with pytest.raises(UserError):
        runstitch.open(tmp_path / "nowhere")

    relation = runstitch.open(workspace.out).curves("reward")
    gc.collect()

    assert len(relation.fetchall()) == 5
    del relation
    gc.collect()
    assert list(scratch.iterdir()) == []


def test_a_store_keeps_its_commit_beside_a_daemon_until_it_is_refreshed(tmp_path):
    project = daemons.Project(tmp_path)
    try:
        project.watch()
        with runstitch.open(project.out) as store:
            project.log("alpha", daemons.steps(6, 9))
            project.await_step(9)

            assert (store.run("alpha").last_step, store.is_behind()) == (5, True)
            wait_until(lambda: store.refresh().run("alpha").last_step == 9)
        with pytest.raises(UserError, match="watch"):
            runstitch.scan(project.logs, project.out)
    finally:
        project.close()


def test_a_derived_metric_is_known_by_name_only_to_the_runs_that_have_its_inputs(workspace):
    workspace.write("a/logs/a_1.out", steps(1, 5))
    workspace.write("b/logs/b_2.out", daemons.steps(1, 5))
    workspace.scan(derived={"double": '2 * "reward"'})

    with runstitch.open(workspace.out) as store:
        assert store.metrics_by_run() == {"a": ["reward", "double"], "b": ["loss"]}
        assert store.compare("double").arms[0].mean == pytest.approx(0.006)


def test_an_export_from_a_subfolder_keeps_the_titles_and_runs_no_command(workspace, tmp_path):
    workspace.write("a/logs/a_1.out", steps(1, 5))
    workspace.scan(site={"title": "My study"}, after_publish={"command": ["touch", str(tmp_path / "ran")]})
    (tmp_path / "runstitch-out").symlink_to(workspace.out)

    command("export", "report.html", "--run", "a*", cwd=workspace.logs)

    assert "My study" in (workspace.logs / "report.html").read_text()
    assert not (tmp_path / "ran").exists()


def test_a_scan_says_what_rollouts_it_read_and_which_headline_matches_nothing(workspace, tmp_path):
    write_lines(
        workspace.logs / "a/rollouts/step_5/train/traces.jsonl", episode(trace()), episode(trace("u"))
    )
    assert (
        "2 rollouts from 1 file in 1 run, and no training log" in command("scan", "exp", cwd=tmp_path).stdout
    )

    workspace.write("a/logs/a_1.out", steps(1, 5))
    (tmp_path / "runstitch.toml").write_text('[site]\nheadline = ["nope"]\n')
    assert "no metric or role called 'nope'" in command("scan", "exp", cwd=tmp_path).stderr
