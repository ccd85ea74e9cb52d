import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from runstitch.config.alerting import AlertingSettings
from runstitch.config.operations import NotifySettings
from runstitch.config.schema import Config
from runstitch.daemon.follow_up import follow_up
from runstitch.pipeline.pipeline import open_pipeline
from runstitch.pipeline.scanning import scan_once
from support.commands import wait_until
from support.daemons import stamped, steps
from support.logs import TIME_LIMIT

SECRET = "s3cr3tpath"
APPEND = ("sh", "-c", "cat >> sent")
OOM = "torch.OutOfMemoryError: CUDA out of memory. $(touch pwned) `touch pwned`\n"


def nan(step):
    return steps(step, step, loss="nan")


def age(file, hours):
    os.utime(file, (time.time() - hours * 3600,) * 2)


@pytest.fixture
def scan(project, monkeypatch):
    """Scans in this process, and returns the alerts that the command got as a result."""
    monkeypatch.setenv("PATH", project.env["PATH"])

    def scan(*paths, command=APPEND, **alerting):
        notify = NotifySettings(command=command, timeout_seconds=2)
        config = Config(notify=notify, alerting=AlertingSettings(**alerting))
        with open_pipeline(project.out, list(map(str, paths or [project.logs])), config, False) as pipeline:
            scan_once(pipeline)
            scan.failures = follow_up(pipeline, project.folder)
        sent = project.folder / "sent"
        lines = sent.read_text().splitlines() if sent.exists() else []
        sent.unlink(missing_ok=True)
        return lines

    return scan


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            (server.accepted if server.is_up else server.refused).append(body["message"])
            self.send_response(200 if server.is_up else 503)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.is_up, server.accepted, server.refused = True, [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_news_is_sent_once_and_history_never(project, scan):
    project.log("beta", steps(1, 3) + nan(4))
    assert scan() == []
    assert project.rows("select run, kind from alerts") == [("beta", "non_finite")]
    project.log("alpha", nan(6))
    [alert] = scan()
    assert alert.startswith("alpha: non_finite at step 6. ")
    project.log("alpha", nan(7))
    project.log("beta", nan(5))
    assert scan() == []


def test_a_new_job_that_crashes_is_news_but_old_logs_that_turn_up_are_not(project, scan):
    scan()
    project.log(
        "crashed",
        steps(1, 2) + OOM + "slurmstepd: error: *** JOB 1 ON n CANCELLED AT 2026-01-01T00:00:00 ***\n",
    )
    age(project.log("moved", steps(1, 3) + nan(4) + OOM), hours=5)
    [alert] = scan()
    assert alert.startswith("crashed: job_failed")
    assert "$(touch pwned)" in alert
    assert not (project.folder / "pwned").exists()

    project.log("added", steps(1, 3) + nan(4), under=project.folder / "more")
    project.log("alpha", nan(6))
    [alert] = scan(project.logs, project.folder / "more")
    assert alert.startswith("alpha: non_finite")
    assert {run for (run,) in project.rows("select run from alerts")} == {
        "alpha",
        "crashed",
        "moved",
        "added",
    }


def test_a_run_left_unfinished_is_sent_but_what_new_rules_find_in_old_steps_is_not(project, scan):
    project.log("beta", steps(1, 3) + nan(4))
    assert scan(mute=("non_finite",)) == []
    project.log("beta", nan(5))
    project.log("cut", "Total training steps: 90\n" + steps(1, 3) + TIME_LIMIT)
    [alert] = scan(grace_minutes=0)
    assert alert.startswith("cut: unfinished at step 3. ")
    assert project.rows("select kind from alerts where run = 'beta'") == [("non_finite",)]


def test_a_log_in_another_time_zone_is_still_news(project, scan):
    project.log("west", stamped(steps(1, 3), ago=8 * 3600 + 1))
    scan()
    project.log("west", stamped(nan(4), ago=8 * 3600))
    [alert] = scan()
    assert alert.startswith("west: non_finite")


def test_an_alert_waits_for_a_destination_that_works_but_not_for_one_to_be_set(project, scan):
    scan(command=())
    project.log("alpha", nan(6))
    scan(command=())
    project.log("beta", steps(1, 3) + nan(4))
    assert scan(command=("sleep", "600")) == []
    assert "did not end within 2 s" in scan.failures[0]
    [alert] = scan()
    assert alert.startswith("beta: non_finite")
    assert scan.failures == []


def test_each_destination_gets_it_once_across_failures_and_restarts(project, server):
    pytest.importorskip("apprise")
    url = f"json://me:{SECRET}@127.0.0.1:{server.server_port}/{SECRET}"
    project.configure(f"[notify]\nurls = ['{url}']\ncommand = {json.dumps(APPEND)}")
    server.is_up = False
    daemon = project.watch()
    project.log("alpha", nan(6))
    wait_until(lambda: "was not sent to notify.urls[1] (json)" in project.page())
    wait_until(lambda: len(server.refused) >= 2 and (project.folder / "sent").exists())
    daemon.kill()
    said = "".join(daemon.communicate())

    server.is_up = True
    project.watch()
    wait_until(lambda: project.rows("select len(sent_to), is_due from sent_alerts") == [(2, False)])
    assert server.accepted == (project.folder / "sent").read_text().splitlines()
    assert len(server.accepted) == 1
    assert SECRET not in said + str(project.rows("from sent_alerts"))
    assert not [
        file for file in project.out.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()
    ]
