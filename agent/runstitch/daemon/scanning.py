"""Moved to `runstitch.pipeline`."""

from runstitch.daemon.follow_up import follow_up
from runstitch.pipeline.scanning import scan_once

__all__ = ["follow_up", "scan_once"]
