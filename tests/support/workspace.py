"""A folder of logs and its store, scanned in this process and without the site."""

import contextlib
import itertools

import duckdb
import msgspec

from runstitch.config.schema import Config
from runstitch.pipeline.locking.output_folder import locked
from runstitch.pipeline.pipeline import HaltingGuard, Pipeline
from runstitch.store.store import Store


class Workspace:
    def __init__(self, folder):
        self.logs, self.out, self._scratch = folder / "exp", folder / "out", folder / "scratch"
        for path in (self.logs, self.out):
            path.mkdir(parents=True)
        self.guard = HaltingGuard()
        self.store = None

    def write(self, name, content, mode="w"):
        path = self.logs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode + "b") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        return path

    def append(self, name, content):
        return self.write(name, content, "a")

    @property
    def ledger(self):
        return self.pipeline.ledger

    def read(self, *paths, **options):
        """Read what is new, and go no further."""
        with self._reading(*paths, **options):
            pass

    def scan(self, *paths, **options):
        with self._reading(*paths, **options):
            self.ledger.has_changes = True  # a test may have written to the tables itself
            self.pipeline.resolve()
            self.store.commit()
        return self

    @contextlib.contextmanager
    def _reading(self, *paths, refresh=False, is_live=False, **config):
        """The store stays open between scans, as in a daemon, but the lock is left free for commands."""
        with locked(self.out, "scan") as lock:
            if self.store is None:
                self.store = Store(self.out, self._scratch)
                self.pipeline = Pipeline(self.store, lock, self.guard, is_live)
            self.pipeline.lock, self.pipeline.guard, self.pipeline.is_live = lock, self.guard, is_live
            self.pipeline.configure([*map(str, paths or [self.logs])], msgspec.convert(config, Config))
            self.pipeline.read_all(refresh)
            yield

    def restart(self):
        """Forget all that is not committed."""
        if self.store:
            self.store.close()
        self.store = None
        return self

    def rows(self, query, *parameters):
        """Ask the committed store, as any DuckDB client would."""
        with contextlib.closing(duckdb.connect(config={"threads": 1})) as client:
            path = str(self.out / "runstitch.duckdb").replace("'", "''")
            client.execute(f"attach '{path}' as store (read_only); use store")
            return client.execute(query, parameters).fetchall()

    def column(self, query, *parameters):
        return [row[0] for row in self.rows(query, *parameters)]

    def curves(self):
        """For logs from `support.logs.steps`: each run's curve as (tag, first step, last step) stretches."""
        rows = self.rows(
            "select run, floor(value)::int, step from curves where metric = 'reward' order by 1, 3"
        )
        found = {}
        for (run, tag), stretch in itertools.groupby(rows, lambda row: row[:2]):
            logged = [step for *_, step in stretch]
            found.setdefault(run, []).append((tag, logged[0], logged[-1]))
        return found

    def retired(self):
        return self.column("select slurm_id from jobs where retired order by 1")
