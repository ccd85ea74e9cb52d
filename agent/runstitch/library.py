"""What `runstitch.open` returns."""

import os
import shutil
import tempfile
import weakref
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Self

from runstitch.config.schema import Config
from runstitch.query import Reader, changes, comparing, reports
from runstitch.query.finding import out_to_read
from runstitch.query.reader import Names, as_list
from runstitch.query.standing import config_mistakes
from runstitch.store import condition, head
from runstitch.store.engine import connect
from runstitch.store.snapshot import use_snapshot

if TYPE_CHECKING:
    import altair


class Store(Reader):
    """An output folder as of its last commit. It writes nothing there, and holds no daemon up."""

    def __init__(self, out: str | os.PathLike[str] | None = None, config: Config | None = None) -> None:
        self.out = out_to_read(out)
        self._commit = self._newest_commit()
        scratch = tempfile.mkdtemp(prefix="runstitch-")
        super().__init__(connect(scratch), config)
        # Tied to the connection, which a relation keeps alive after its Store is gone.
        self._remove_scratch = weakref.finalize(self.connection, shutil.rmtree, scratch, ignore_errors=True)
        try:
            use_snapshot(self.connection, self.out)
        except BaseException:
            self.close()
            raise

    def chart(
        self,
        metric: str,
        runs: Names = None,
        *,
        smooth: str | None = None,
        size: tuple[int, int] | None = None,
    ) -> "altair.LayerChart":
        """The site's chart of a metric or role. `smooth` is like `"ema:0.9"`, `"mean:5"` or `"none"`."""
        from runstitch.export.figures import altair_chart

        return altair_chart(self, metric, as_list(runs), smooth, size, self.out / "site")

    def compare(
        self,
        metric: str,
        runs: Names = None,
        *,
        at: float | None = None,
        axis: comparing.Axis = "step",
        width: int = 10,
        baseline: str | None = None,
    ) -> comparing.Comparison:
        """Runs at the same steps, or at the same cost, and seed groups with an interval."""
        return comparing.compare(self, metric, runs, at=at, axis=axis, width=width, baseline=baseline)

    def since(self, moment: str | datetime, runs: Names = None) -> changes.Changes:
        """What has happened since a time, or since `"3d"`, `"friday"` or `"2026-03-06"`."""
        now = datetime.now(UTC)
        if isinstance(moment, str):
            moment = changes.parse_moment(moment, now)
        return changes.changes_since(self, moment.astimezone(UTC), now, runs)

    def report(self, run: str) -> reports.RunReport:
        """A run's jobs, hours, checkpoints, changed settings and alerts."""
        return reports.run_report(self, run)

    def step_report(self, run: str, step: int) -> reports.StepReport:
        """What moved at a step, and what the log said there."""
        return reports.step_report(self, run, step)

    def warnings(self) -> list[str]:
        """What is wrong with the store or its configuration."""
        return [*condition.warnings(self.connection, self.out), *config_mistakes(self)]

    def is_behind(self) -> bool:
        """Whether there is a newer commit to `refresh` to."""
        return self._newest_commit() not in (self._commit, None)

    def refresh(self) -> Self:
        """Move on to the newest commit. Relations made before this can no longer be read."""
        newest = Store(self.out, self._given_config)
        self.close()
        self.__dict__ = newest.__dict__
        return self

    def close(self) -> None:
        self.connection.close()
        self._remove_scratch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"runstitch.open({str(self.out)!r})"

    def _newest_commit(self) -> tuple[int, int] | None:
        try:
            found = (self.out / head.FILE_NAME).stat()
        except OSError:
            return None
        return found.st_ino, found.st_mtime_ns
