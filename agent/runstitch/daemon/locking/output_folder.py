"""Moved to `runstitch.pipeline`."""

from runstitch.pipeline.locking.output_folder import locked

__all__ = ["locked"]
