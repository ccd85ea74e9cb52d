"""Asks the writer of an output folder to end, from any node, and waits until it has."""

import contextlib
import os
import signal
import time
from pathlib import Path

from runstitch.errors import UserError
from runstitch.pipeline.locking.claims import DEAD_AFTER_SECONDS, STOP_FILE, Claim, read_claims

_WAIT_SECONDS = DEAD_AFTER_SECONDS + 10
_EXIT_SECONDS = 2


def stop_writer(out: Path) -> Claim | None:
    """Return the claim of the writer that ended, if there was one."""
    try:
        claim = _live_claim(out)
        if claim:
            _ask(claim)
    except OSError as error:
        raise UserError(
            f"Cannot reach the writer of {out} ({error.strerror}); stop it as the user who started it."
        ) from error
    if claim:
        _await_end(out, claim)
    return claim


def _live_claim(out: Path) -> Claim | None:
    return next((claim for claim in read_claims(out) if claim.is_alive(time.time())), None)


def _ask(claim: Claim) -> None:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        if claim.holder and claim.holder.process.is_alive():
            os.kill(claim.holder.process.pid, signal.SIGTERM)
            # One that was suspended would never see the signal.
            os.kill(claim.holder.process.pid, signal.SIGCONT)
        else:
            (claim.folder / STOP_FILE).touch()


def _await_end(out: Path, claim: Claim) -> None:
    deadline = time.monotonic() + _WAIT_SECONDS
    while (current := _live_claim(out)) and current.folder == claim.folder:
        if time.monotonic() > deadline:
            raise UserError(
                f"{claim} has not ended after {_WAIT_SECONDS} s; use `kill -9` there, which is safe."
            )
        time.sleep(0.2)
    deadline = time.monotonic() + _EXIT_SECONDS
    while claim.holder and claim.holder.process.is_alive() and time.monotonic() < deadline:
        time.sleep(0.02)
