"""Runs the daemon in this process, from taking the lock to giving it up."""

import contextlib
import logging
import os
import queue
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path

from runstitch import __version__, heap
from runstitch.config.schema import Config
from runstitch.daemon import summary
from runstitch.daemon.following.polling import Intervals
from runstitch.daemon.own_log import own_log
from runstitch.daemon.start_listener import Console, StartListener
from runstitch.daemon.watcher import Watcher
from runstitch.pipeline.config_source import ConfigSource
from runstitch.pipeline.locking.scratch import remove_scratch
from runstitch.pipeline.pipeline import open_pipeline
from runstitch.store import condition

log = logging.getLogger(__name__)

NICENESS = 10


def watch(
    out: Path,
    paths: Sequence[str],
    config: Config,
    notices: Sequence[str] = (),
    *,
    source: ConfigSource | None = None,
    poll_seconds: float | None = None,
    use_events: bool = True,
    listener: StartListener | None = None,
) -> None:
    """Keep `out` up to date until a signal or `runstitch stop`. Call it on the main thread.

    `notices` are shown on the site. With a `source`, the configuration is loaded again when it changes.
    """
    listener = listener or Console()
    # On Linux niceness is a thread's own, and passes only to the threads that it starts afterwards.
    os.nice(max(NICENESS - os.nice(0), 0))
    heap.share_between_threads()
    with (
        _stop_requests() as requests,
        open_pipeline(out, paths, config, is_live=True) as pipeline,
        own_log(pipeline.lock),
    ):

        def announce() -> None:
            log.info("Up to date: %s.", summary.describe_store(pipeline))
            dangers = condition.warnings(pipeline.store.connection, out)
            for danger in dangers:
                log.info("%s", danger)
            listener.ready(
                summary.where_to_look(pipeline), dangers + summary.warnings(pipeline, pipeline.paths)
            )

        pipeline.lock.on_end = lambda: requests.put("a request to stop")
        log.info("runstitch %s is watching %s.", __version__, ", ".join(paths))
        watcher = Watcher(pipeline, source, Intervals.capped_at(poll_seconds), use_events, notices)
        listener.started()
        watcher.start(announce)
        cause = None
        while cause is None:
            watcher.mind_clock()
            with contextlib.suppress(queue.Empty):
                cause = requests.get(timeout=1)
        has_ended = watcher.stop()
        log.info("Stopped on %s.", cause)
        if not has_ended:
            # The worker is stuck, as on a dead mount, and Python would wait for it. It can commit no more.
            pipeline.lock.release()
            remove_scratch(of_this_process=True)
            os._exit(0)
        with contextlib.suppress(OSError):
            pipeline.lock.check()


@contextlib.contextmanager
def _stop_requests() -> Iterator["queue.SimpleQueue[str]"]:
    """A queue, since that is safe to use from a signal handler."""
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    numbers = [signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {n: signal.signal(n, lambda n, _: requests.put(signal.Signals(n).name)) for n in numbers}
    try:
        yield requests
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
