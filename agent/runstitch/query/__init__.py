"""Typed reads of a store, on a reader's snapshot or on the writer's own connection."""

from runstitch.query.reader import Reader
from runstitch.query.records import Alert, Job, Run

__all__ = ["Alert", "Job", "Reader", "Run"]
