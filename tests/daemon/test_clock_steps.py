"""The daemon's clock is set while it runs. The logs keep the true time, as on a file server."""

from pathlib import Path

import pytest

from runstitch.pipeline.clock import Clock
from runstitch.store.engine import connect
from support.commands import wait_until
from support.daemons import stamped, steps

LIBRARY = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


@pytest.mark.skipif(not LIBRARY, reason="libfaketime is not installed")
def test_a_step_back_stops_no_polling_and_a_step_forward_sends_no_stall(project):
    offset, sent = project.folder / "offset", project.folder / "sent"
    offset.write_text("+0")
    project.configure("[notify]\ncommand = ['sh', '-c', 'cat >> sent']")
    project.log("timed", stamped(steps(1, 9)))
    project.env |= {
        "LD_PRELOAD": str(LIBRARY),
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "0",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        "NO_FAKE_STAT": "1",
    }
    project.watch("--no-events", project.logs)

    for step, shift in enumerate(["+3h", "+3h", "-3h", "-3h"], start=6):
        offset.with_name("next").write_text(shift)
        offset.with_name("next").replace(offset)
        project.log("alpha", steps(step, step))
        project.await_step(step)
        assert "stalled" not in project.page()
    project.log("alpha", steps(10, 10, loss="nan"))

    assert "stalled" not in wait_until(lambda: sent.exists() and sent.read_text())


def test_the_clock_catches_up_once_that_stalls_no_run(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000.0)
    connection = connect()
    connection.execute(
        "create table deadlines as select 1600 as stalls_at;"
        "create view run_states as"
        " select 'a' as run, stalls_at < 9000 - getvariable('clock_lag') as state from deadlines"
    )
    clock = Clock(connection)
    monkeypatch.setattr("time.time", lambda: 9000.0)

    clock.try_to_catch_up()
    assert clock.now() == pytest.approx(1000, abs=2)
    connection.execute("update deadlines set stalls_at = 9600")
    clock.try_to_catch_up()
    assert clock.now() == 9000
