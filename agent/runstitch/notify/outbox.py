"""The store's record of alerts to send and alerts sent. It is committed with the rows that raised them."""

import fnmatch
import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runstitch.store.engine import Connection
from runstitch.store.scripts import scripts
from runstitch.store.tables import as_text, insert

_LATE_SECONDS = 900
"""How long after it was written a log may come to light: walks are rare, caches stale and clocks apart."""
_ALL_STEPS = 2**62


@dataclass
class DueAlert:
    key: str
    text: str
    sent_to: list[str]


class Outbox:
    def __init__(self, connection: Connection) -> None:
        self.has_changes = False
        """Whether there is anything that must be committed."""
        self.due: list[DueAlert] = []
        self._connection = connection
        self._revisions = dict(connection.execute("select run, revision from alert_horizons").fetchall())
        self._read_paths: dict[str, float] = dict(connection.execute("from read_paths").fetchall())
        self._paths: list[str] = []
        self._has_new_path = False
        self._destinations: Sequence[str] = ()
        self._rules = self._current_rules()
        self._steps_read: dict[str, int] = {}
        """How far each log had been read when this process started, or took up its configuration."""
        self._has_noted = True
        self._load_due()

    def configure(self, paths: Sequence[str], patterns: Sequence[str], destinations: Sequence[str]) -> None:
        """A folder that comes to match one of the `patterns` is a new experiment, not a first reading."""
        self._paths = [as_text(path) for path in (*paths, *filter(glob.has_magic, patterns))]
        self._has_new_path = not all(self._was_read(as_text(path)) for path in paths)
        self._destinations = destinations
        query = "select file, max(last_step) from stitched_jobs where last_step is not null group by file"
        if self._has_noted:
            self._steps_read, self._has_noted = dict(self._connection.execute(query).fetchall()), False

    def note(self, revisions: Mapping[str, str], now: float) -> None:
        """Look for new alerts in the runs that have changed, and tell news from history."""
        changed = {run: token for run, token in revisions.items() if self._revisions.get(run) != token}
        if changed or self._has_new_path:
            self._note_alerts(changed, now)
            self._revisions |= changed
            self._read_paths = dict.fromkeys(self._paths, now)
            self._connection.execute("delete from read_paths")
            insert(self._connection, "read_paths", [{"path": p, "looked_at": now} for p in self._paths])
            self.has_changes |= self._has_new_path
            self._has_new_path = False
        self._has_noted = True

    def post(self, key: str, text: str, now: float) -> None:
        """Have a message sent that is no alert."""
        row = {"key": key, "text": text, "noted_at": now, "is_due": True, "sent_to": []}
        insert(self._connection, "sent_alerts", [row])
        self.has_changes = True
        self._load_due()

    def unsent(self, destination: str) -> list[DueAlert]:
        return [alert for alert in self.due if destination not in alert.sent_to]

    def mark_sent(self, alert: DueAlert, destination: str) -> None:
        self._connection.execute(
            "update sent_alerts set sent_to = list_append(sent_to, ?) where key = ?", [destination, alert.key]
        )
        self._connection.execute(
            "update sent_alerts set is_due = false, text = null"
            " where is_due and list_has_all(sent_to, ?::varchar[])",
            [list(self._destinations)],
        )
        self.has_changes = True
        self._load_due()

    def _note_alerts(self, changed: Mapping[str, str], now: float) -> None:
        runs, steps = list(changed), scripts("notify")
        last_look = now if self._has_new_path else max(self._read_paths.values(), default=now)
        earlier_rules, self._rules = self._rules, self._current_rules()
        has_new_rules = earlier_rules != self._rules
        read_before = self._steps_read if has_new_rules else {}
        noted_at = max(self._read_paths.values(), default=now)
        reread = self._connection.execute(steps["reread_files.sql"], [noted_at]).fetchall()
        # What new readers find in old lines is history. Only what a log has added since may be news.
        read_before = read_before | {
            path: self._steps_read.get(path, _ALL_STEPS) if has_grown else _ALL_STEPS
            for path, has_grown in reread
        }
        horizons = {"runs": runs, "revisions": list(changed.values()), "since": last_look - _LATE_SECONDS}
        horizons["has_new_rules"] = has_new_rules or bool(reread)
        just_found = [run for run in runs if self._has_new_path and run not in self._revisions]
        alerts = {"runs": runs, "just_found": just_found, "can_send": bool(self._destinations), "now": now}
        alerts |= {
            "has_new_path": self._has_new_path,
            "files": [*read_before],
            "steps": [*read_before.values()],
        }
        self._connection.execute(steps["note_runs.sql"], horizons)
        # The last part of a token stands for the run's alerts, and most steps leave it as it was.
        are_alerts_same = all(
            self._revisions.get(run, "").endswith(token[token.rfind("-") :]) for run, token in changed.items()
        )
        if are_alerts_same and not has_new_rules:
            return
        [(noted,)] = self._connection.execute(steps["note_alerts.sql"], alerts).fetchall()
        if noted:
            self.has_changes = True
            self._load_due()

    def _current_rules(self) -> list[tuple[str]]:
        """Stands for the release and the configuration, which decide what is an alert."""
        return self._connection.execute("select value from meta where key = 'derived_from'").fetchall()

    def _was_read(self, path: str) -> bool:
        return any(
            f"{path}/".startswith(f"{earlier}/") or fnmatch.fnmatchcase(path, earlier)
            for earlier in self._read_paths
        )

    def _load_due(self) -> None:
        query = "select key, text, sent_to from sent_alerts where is_due order by noted_at, key"
        self.due = [DueAlert(*row) for row in self._connection.execute(query).fetchall()]
