"""Publishes a workspace's logs as a site."""

import msgspec

from runstitch.config.schema import Config
from runstitch.render.site import Site
from support.logs import step_line
from support.workspace import Workspace


class Dashboard(Workspace):
    def __init__(self, folder, **settings):
        super().__init__(folder)
        self.folder, self.settings = self.out / "site", settings
        self.config = msgspec.convert(settings, Config)
        self.site = Site(self.folder, self.config)

    def log(self, run, steps, job=1, opening="", ending="", is_timed=False, **metrics):
        """Append to a job's log. Each metric is a function of the step."""
        lines = (
            step_line(
                step, job * 100 + step if is_timed else None, **{key: at(step) for key, at in metrics.items()}
            )
            for step in steps
        )
        self.append(f"{run}/logs/{run.rpartition('/')[2]}_{job}.out", opening + "".join(lines) + ending)
        return self

    @property
    def connection(self):
        return self.store.connection

    def publish(self, notices=()):
        self.scan(**self.settings)
        self.store.define_views()
        self.site.publish(self.connection, self.store.revisions(), notices)
        return self

    def sql(self, query, *parameters):
        return self.connection.execute(query, parameters).fetchall()

    def url(self, page="index.html"):
        name, _, fragment = page.partition("#")
        return f"{(self.folder / name).as_uri()}#{fragment}"
