"""Moved to `runstitch.pipeline`."""

from runstitch.pipeline.pipeline import Pipeline, open_pipeline

__all__ = ["Pipeline", "open_pipeline"]
