"""Moved to `runstitch.pipeline`."""

from runstitch.pipeline.config_source import ConfigSource

__all__ = ["ConfigSource"]
