"""The chores that follow a one-off scan."""

import contextlib
import time
from pathlib import Path

from runstitch.daemon.chores.after_publish import AfterPublish
from runstitch.daemon.chores.alert_sender import AlertSender
from runstitch.daemon.chores.children import Children
from runstitch.pipeline.pipeline import Pipeline


def follow_up(pipeline: Pipeline, folder: Path) -> list[str]:
    """Send the due alerts and run the command that follows a publish, in `folder`. Return what failed."""
    with contextlib.closing(Children(folder, pipeline.lock)) as children:
        sender = AlertSender(pipeline.outbox, children, lambda: None)
        sender.configure(pipeline.config)
        sender.send_all(time.monotonic())
        pipeline.commit()
        after_publish = AfterPublish(pipeline.store.out / "site", children, lambda: None)
        after_publish.configure(pipeline.config)
        after_publish.finish()
    return sender.notices + after_publish.notices
