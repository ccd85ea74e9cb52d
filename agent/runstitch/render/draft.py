"""A run's head while it is being made: what is known so far, and what can be kept from the one before."""

from functools import cached_property

from msgspec.structs import replace

from runstitch.config.schema import Config
from runstitch.render.headline import headline_metrics
from runstitch.render.layout import Layout, Placed
from runstitch.render.payloads import fingerprint
from runstitch.render.records import Head, Summary, Tables
from runstitch.render.report import RunReport
from runstitch.render.series import BEFORE_ALL


class Draft:
    def __init__(self, report: RunReport, earlier: Head | None, config: Config) -> None:
        self.report, self.run, self._config = report, report.run, config
        history, settled = report.facts["history"], report.facts["settled_before"]
        self.earlier = earlier if earlier and history and earlier.history == history else None
        """Only if the run's settled past is as it was."""
        self.settled_before = BEFORE_ALL if settled is None else int(settled)
        # A resume keeps the run's history, but sets steps aside, with their saves and warnings.
        self._layout = report.facts["layout"]
        self.digests = {topic: fingerprint(self._layout, digest) for topic, digest in report.digests.items()}
        """For each topic that has any rows, a token that changes when they do."""
        current = [job for job in report.jobs if not job["retired"]]
        if older := [(job["job"], job["last_step"]) for job in report.jobs if job not in current[-1:]]:
            self.digests["aside"] = fingerprint(self._layout, older)
        self.summary = self.earlier.summary if self.earlier else Summary()
        self.tables = replace(self.earlier.tables) if self.earlier else Tables()
        self.layouts: dict[str, Layout] = {}
        if self.earlier and self._is_unchanged("aside"):
            self.layouts["aside"] = self.earlier.layouts["aside"]
        if not self.must_read("rollouts"):
            self.layouts["rollouts"] = self.earlier.layouts["rollouts"] if self.earlier else Layout()

    def must_read(self, topic: str) -> bool:
        if topic == "checkpoints" and topic in self.digests:
            # They are ranked by their evaluation scores.
            scores = self.curves.get(self.roles.get("eval_score", ""))
            self.digests[topic] = fingerprint(
                self._layout, self.report.digests[topic], scores and scores.tally
            )
        return not self._is_unchanged(topic) if self.earlier else topic in self.digests

    def _is_unchanged(self, topic: str) -> bool:
        return bool(self.earlier and self.earlier.digests.get(topic) == self.digests.get(topic))

    @cached_property
    def curves(self) -> dict[str, Placed]:
        return {one.metric: one for one in self.layouts["curves"].series if one.tally.points}

    @cached_property
    def roles(self) -> dict[str, str]:
        return {role: metric for role, metric in self.report.roles.items() if metric in self.curves}

    @cached_property
    def lead(self) -> Placed | None:
        """The series that stands for the run in the table."""
        headline = headline_metrics(self._config, self.roles, self.curves).values()
        losses = [metric for metric in self.curves if "loss" in metric.lower()]
        return next((self.curves[metric] for metric in headline or losses or self.curves), None)

    @property
    def deviation(self) -> str | None:
        reward, logged = (self.curves.get(self.roles.get(role, "")) for role in ("reward", "reward_std"))
        is_usable = reward and logged and logged.counter == reward.counter and logged.tally.last is not None
        return self.roles["reward_std"] if is_usable else None
