import time

from runstitch.config.schema import Config
from runstitch.pipeline.pipeline import open_pipeline
from runstitch.pipeline.scanning import scan_once
from support.commands import wait_until
from support.daemons import stamped, steps


def test_a_run_that_falls_silent_is_republished_and_reported_with_no_new_line(project, monkeypatch):
    monkeypatch.setenv("PATH", project.env["PATH"])
    project.log("timed", stamped(steps(1, 9)))
    with open_pipeline(project.out, [str(project.logs)], Config(), True) as pipeline:
        scan_once(pipeline)
        pipeline.check_clock()
        assert not pipeline.has_news
        assert "stalled" not in project.page()

        connection = pipeline.store.connection
        [(stalls_at,)] = connection.execute("select max(stalls_at) from job_outcomes").fetchall()
        connection.execute(f"create or replace macro epoch_now() as {stalls_at + 1}")
        pipeline.outbox.configure(pipeline.paths, (), ["a destination"])
        pipeline.check_clock()
        assert pipeline.has_news
        pipeline.publish()
        assert "stalled" in project.page()
        assert [alert.text.split()[1] for alert in pipeline.outbox.due] == ["stalled"]


def test_a_hung_controller_holds_up_neither_the_logs_nor_the_end(project):
    project.program(
        "squeue", f"touch {project.folder}/asked; while [ -e {project.folder}/asked ]; do sleep 0.2; done"
    )
    daemon = project.watch()
    wait_until((project.folder / "asked").exists)
    project.log("alpha", steps(6, 7))
    project.await_step(7)
    daemon.terminate()
    assert daemon.wait(60) == 0
    (project.folder / "asked").unlink()


def test_scan_and_watch_take_slurms_word(project):
    def answer(state):
        log, now = project.log("alpha", ""), int(time.time())
        job = log.stem.partition("_")[2]
        cells = (
            job,
            job,
            "$(id -un)",
            state,
            now - 90,
            now - 80,
            now,
            "cpu=1",
            "",
            project.logs,
            log,
            "alpha",
        )
        project.program("squeue", f'echo "{"|".join(map(str, cells))}"')

    answer("RUNNING")
    project.scan()
    assert project.rows("select state from slurm_jobs") == [("RUNNING",)]
    answer("TIMEOUT")
    project.watch()
    wait_until(lambda: project.rows("select ending from jobs") == [("time_limit",)])
