import time
from datetime import datetime, timedelta

import msgspec
import pytest

from runstitch.config.schema import Config
from runstitch.daemon.chores.digests import Digests
from support.commands import wait_until
from support.logs import steps
from support.studies import write_job


def with_digest(schedule, **notify):
    return msgspec.convert({"notify": {"command": ["cat"], "digest": schedule} | notify}, Config)


def test_a_digest_goes_out_once_a_turn_and_a_missed_one_after_a_restart(workspace):
    today = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    monday = today - timedelta(days=today.weekday() + 7)
    workspace.write("a/logs/a_1.out", steps(1, 5))
    now = monday

    def start():
        digests = Digests(workspace.restart().scan().pipeline, lambda: None, lambda: now.timestamp())
        digests.configure(with_digest("mon,thu 09:00"))
        return digests

    def sent_by(digests, **later):
        nonlocal now
        now = monday + timedelta(**later)
        digests.tend(0)
        workspace.store.commit()
        return [message.text[:26] for message in workspace.pipeline.outbox.due]

    digests = start()
    first = f"Since Thu {monday - timedelta(days=4):%Y-%m-%d} 09:00"
    assert sent_by(digests, hours=8.9) == []
    assert sent_by(digests, hours=9) == [first]
    assert sent_by(digests, days=1, hours=10) == [first]
    assert sent_by(start(), days=2) == [first]
    now = monday + timedelta(days=5)
    assert sent_by(start(), days=5) == [first, f"Since Mon {monday:%Y-%m-%d} 09:00"]


@pytest.mark.parametrize(
    ("schedule", "notify"),
    [("9am", {}), ("25:00", {}), ("fri-mon 09:00", {}), ("", {}), ("09:00", {"command": []})],
)
def test_a_schedule_that_cannot_work_is_refused(schedule, notify):
    with pytest.raises(msgspec.ValidationError, match="`digest`"):
        with_digest(schedule, **notify)


def test_the_daemon_sends_it_through_notify(project, workspace):
    write_job(workspace, "live", 1, range(1, 31), lambda step: step / 100, hours_ago=0)
    workspace.out = workspace.out.rename(project.out)
    workspace.scan().pipeline.outbox.post("digest at first", "The one before.", time.time() - 2 * 86_400)
    workspace.store.commit()
    workspace.restart()
    project.configure('[notify]\ncommand = ["sh", "-c", "cat >> sent"]\ndigest = "09:00"\n')
    project.watch(workspace.logs)
    sent = project.folder / "sent"

    wait_until(lambda: sent.exists() and "+30 steps" in sent.read_text())
    assert "- live: running at step 30" in sent.read_text()
