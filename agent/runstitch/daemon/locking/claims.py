"""Moved to `runstitch.pipeline`."""

from runstitch.pipeline.locking.claims import Claim, read_claims

__all__ = ["Claim", "read_claims"]
