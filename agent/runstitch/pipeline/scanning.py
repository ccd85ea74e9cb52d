"""One pass from logs to site."""

import contextlib
import os
import signal
from collections.abc import Iterable, Iterator
from pathlib import Path

from runstitch.ingest.checkpoint_search import CheckpointSearch
from runstitch.pipeline.config_source import ConfigSource
from runstitch.pipeline.pipeline import Halted, Pipeline, open_pipeline
from runstitch.slurm.polling import SlurmPoller

StrPath = str | os.PathLike[str]


def scan(
    paths: StrPath | Iterable[StrPath] = (),
    out: StrPath = "runstitch-out",
    *,
    config: StrPath | None = None,
    refresh: bool = False,
) -> Path:
    """Read what is new under `paths`, bring the store and the site in `out` up to date, and return `out`.

    It does what `runstitch scan` does, except that it sends no alert and runs no `after_publish` command.
    `config` is a TOML file; by default `runstitch.toml`, if there is one. Without `paths`, its own are read.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    source = ConfigSource(None if config is None else Path(config), [os.fspath(path) for path in given])
    folder = Path(os.path.realpath(os.path.expanduser(out)))
    with open_pipeline(folder, *source.load(), is_live=False) as pipeline:
        scan_once(pipeline, refresh)
    return folder


def scan_once(pipeline: Pipeline, refresh: bool = False) -> None:
    pipeline.read_all(refresh)
    pipeline.check_custom_alerts()
    if pipeline.config.slurm.enabled:
        pipeline.resolve()
        if (ids := pipeline.slurm_ids()) is not None:
            pipeline.take_slurm_report(SlurmPoller(pipeline.config.slurm).fetch(ids))
    pipeline.resolve()
    CheckpointSearch(pipeline.ledger).run()
    pipeline.publish()
    pipeline.beat("scan")


@contextlib.contextmanager
def halting_on_request(pipeline: Pipeline) -> Iterator[None]:
    """Make a signal or `runstitch stop` end the block with Halted, so that the lock is given up."""

    def halt(*_: object) -> None:
        pipeline.halt()
        raise Halted

    pipeline.lock.on_end = pipeline.halt
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    earlier = {n: signal.signal(n, halt) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}
    try:
        yield
    except Exception as error:
        # DuckDB turns whatever a signal handler raises during a query into an error of its own.
        if pipeline.guard.is_halted:
            raise Halted from error
        raise
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
