"""Moved to `runstitch.pipeline.locking`."""
