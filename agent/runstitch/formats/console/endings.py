"""Signs that a job ended: Slurm's banners, Python's tracebacks, and the signatures."""

import functools
import re
import tomllib
from importlib.resources import files
from typing import ClassVar

import msgspec

from runstitch.config.signatures import EndingKind, Signature
from runstitch.formats.console.line import Line
from runstitch.formats.console.listener import Listener, Sample
from runstitch.formats.console.log import Log
from runstitch.formats.console.messages import evidence
from runstitch.formats.console.times import find_time
from runstitch.formats.console.warnings import warned
from runstitch.formats.events import Clock, Ended
from runstitch.formats.masking import excerpt

SIGNATURES = msgspec.convert(
    tomllib.loads((files("runstitch.formats.console") / "signatures.toml").read_text("utf-8"))["signatures"],
    tuple[Signature, ...],
)

_BANNER = re.compile(
    r"\*\*\* (?P<scope>JOB|STEP) [\w.+]{1,40} (?:ON \S{1,100} )?CANCELLED AT (?P<time>\S{1,40})"
    r"(?P<cause>[^*]{0,100})(?:\*\*\*)?"
)
_BANNER_CAUSES: dict[str, EndingKind] = {
    "TIME LIMIT": "time_limit",
    "PREEMPTION": "preempted",
    "NODE FAILURE": "node_failure",
    "REQUEUE": "requeued",
    "TASK FAILURE": "traceback",
}
_SURVIVED = re.compile(
    r"\b(?:if you|in case|to avoid|to prevent|may (?:cause|lead|result)|might|retrying|skipping|skipped)\b",
    re.IGNORECASE,
)
_TRAINING_GOES_ON = re.compile(r"(?:step|iter|iteration)[ :=]+\d|'loss': ", re.IGNORECASE)
_TRACEBACK = "Traceback (most recent call last):"
_EXCEPTION = re.compile(
    r"(?:[A-Za-z_][\w<>]{0,60}\.){0,10}(?=[A-Z_])\w{0,80}"
    r"(?:Error|Exception|Interrupt|Exit|Timeout|Iteration|Failure|Found|Empty|Expired|Denied)"
    r"(?:\([\w.]{1,80}\))?(?::|\s*$)"
)
# After a signal, whoever sent it knows the cause.
_NO_CRASH = re.compile(r"SignalException: |^SystemExit(?:: 0)?$")
_IGNORED_EXCEPTION = ("Exception ignored", "--- Logging error ---")
_RELAYED = re.compile(r"RayTaskError\([\w.]+\): ")
_MAX_TRACEBACK_LINES = 400
_WARNING = re.compile(r"[WI]\d{4} |.{0,60}\bWARNING\b")
_STEMS = (
    *("Error:", "MemoryError", "CUDA error", "NCCL error", "[Errno ", "TERM_", "job killed", "this job is "),
    *("NaN", "of memory", "atchdog ", " heartbeat", "uncorrectable ", "an illegal "),
    *("PytorchStream", "(exitcode: "),
)
"""Each is searched for in place of all the signatures that contain it, since every marker slows reading."""
_LSF_OUTPUT_FOLLOWS = "The output (if any) follows:"


def _markers(signatures: tuple[Signature, ...]) -> tuple[str, ...]:
    literals = (literal for signature in signatures for literal in signature.literals)
    markers = {"CANCELLED AT", _TRACEBACK, *_IGNORED_EXCEPTION, _LSF_OUTPUT_FOLLOWS}
    return tuple(sorted(markers | {next((s for s in _STEMS if s in text), text) for text in literals}))


class Endings(Listener):
    """Reports every sign. A traceback is reported at its last line, which names the exception."""

    name = "endings"
    signatures: ClassVar[tuple[Signature, ...]] = SIGNATURES
    markers = _markers(SIGNATURES)

    lines_left: int = 0
    speaker: str = ""
    harmless_until: int = 0
    """A traceback that starts by this line is one that Python ignored."""
    is_harmless: bool = False
    is_relayed: bool = False
    """The open traceback is a worker's, and the error that Ray wrapped it in has been reported."""
    first_sign: Ended | None = None
    is_reported_ahead: bool = False
    """LSF may put its report of the end before the job's output."""

    @property
    def is_open(self) -> bool:
        return self.lines_left > 0

    def read(self, line: Line, log: Log) -> bool:
        text = line.text
        if banner := _BANNER.search(text):
            self._give_up(log)
            _report_banner(banner, log)
            return True
        if text.startswith(_LSF_OUTPUT_FOLLOWS):
            self.is_reported_ahead = True
        elif any(words in text for words in _IGNORED_EXCEPTION):
            self.harmless_until = line.number + 2
        elif text.rstrip().endswith(_TRACEBACK):
            if not self.is_open:
                self.lines_left, self.speaker, self.is_relayed = _MAX_TRACEBACK_LINES, line.speaker, False
                # PyTorch logs the tracebacks of what it recovers from as warnings.
                self.is_harmless = _WARNING.match(text) is not None or line.number <= self.harmless_until
        elif not (self.is_harmless and line.number <= self.harmless_until):
            return self._read_signature(line, log)
        return False

    def _match(self, line: Line) -> tuple[Signature, int, str | None] | None:
        text = line.text
        for signature in self.signatures:
            if found := signature.search(text):
                start, node = found
                is_survived = _SURVIVED.search(text, max(start - 200, 0), start + 60) or (
                    signature.ending == "traceback" and signature in SIGNATURES and _WARNING.match(text)
                )
                return None if is_survived or line.is_code else (signature, start, node)
        return None

    def _read_signature(self, line: Line, log: Log) -> bool:
        if (match := self._match(line)) is None:
            return False
        signature, start, node = match
        # These count among the warnings whatever their level.
        if is_counted := signature.rank == "cause":
            log.emit(warned(line, start, log))
        if signature.ending != "none":
            # Slurm knows a node by its short name.
            node = node and excerpt(re.sub(r"\.[A-Za-z].*", "", node), 64)
            sign = Ended(signature.ending, evidence(line.text, start), signature.cause, node, signature.rank)
            self.first_sign = self.first_sign or (None if self.is_reported_ahead else sign)
            log.emit(sign)
        if _RELAYED.search(line.text):
            self.lines_left, self.speaker, self.is_relayed = _MAX_TRACEBACK_LINES, line.speaker, True
        return is_counted

    def follow(self, line: Line, log: Log) -> bool:
        if self.lines_left == _MAX_TRACEBACK_LINES and line.text.startswith("  File "):
            self.speaker = self.speaker or line.speaker  # It opened after a bar, and so with no label.
        text, is_own = line.body, line.speaker == self.speaker
        has_gone_on = not line.text.startswith("  ") and _TRAINING_GOES_ON.search(text, 0, 200)
        if is_own and _EXCEPTION.match(text) and not line.text.startswith("    "):
            self.lines_left, self.harmless_until = 0, line.number
            if self.is_harmless or self._match(line) or _NO_CRASH.search(text):
                return False
            is_crash, words = not text.startswith("KeyboardInterrupt"), excerpt(text)
            log.emit(Ended("traceback", words, "code") if is_crash else Ended("cancelled", words))
        elif is_own and re.match(r"\w+(\.\w+)+: ", line.text):
            self._give_up(log, excerpt(text))
        elif has_gone_on or self.lines_left == 1:
            self._give_up(log)
        else:
            self.lines_left -= 1
        return False

    def close(self, log: Log) -> None:
        self._give_up(log)
        if self.is_reported_ahead and self.first_sign:
            log.emit(self.first_sign)

    def _give_up(self, log: Log, words: str = _TRACEBACK) -> None:
        if self.is_open and not (self.is_harmless or self.is_relayed):
            log.emit(Ended("traceback", words, "code"))
        self.lines_left = 0

    samples = (
        Sample(
            "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-01T10:00:00 DUE TO TIME LIMIT ***\n"
            "[2026-03-01T10:00:00.120] error: *** JOB 8 CANCELLED AT 10:00 DUE to SIGNAL Terminated ***\n",
            [
                Ended("time_limit", "*** JOB 7 ON n1 CANCELLED AT 2026-03-01T10:00:00 DUE TO TIME LIMIT ***"),
                Ended("cancelled", "*** JOB 8 CANCELLED AT 10:00 DUE to SIGNAL Terminated ***"),
            ],
        ),
        Sample(
            "[rank1]: Traceback (most recent call last):\n"
            '[rank1]:   File "train.py", line 9, in <module>\n'
            '[rank1]:     raise RuntimeError("CUDA out of memory")\n'
            "[rank1]: ValueError: bad token=abc123\n",
            [Ended("traceback", "ValueError: bad token=***", "code")],
        ),
        Sample(
            "slurmstepd: error: couldn't chdir to `/gone': No such file or directory\n"
            "Exception ignored in: <function Pool.__del__ at 0x7f>\nTraceback (most recent call last):\n"
            '  File "pool.py", line 271, in __del__\nOSError: [Errno 9] Bad file descriptor\nDone.\n',
            [],
        ),
    )


@functools.cache
def endings_for(own: tuple[Signature, ...]) -> type[Listener]:
    """The listener that knows the configuration's signatures too, and tries them first."""

    class OwnEndings(Endings):
        signatures = (*own, *SIGNATURES)
        markers = _markers(signatures)

    return OwnEndings if own else Endings


def _report_banner(banner: re.Match[str], log: Log) -> None:
    kind = next((kind for words, kind in _BANNER_CAUSES.items() if words in banner["cause"]), None)
    # Scripts cancel their own helper steps, so one without a cause counts only if it breaks off training.
    if kind is None and banner["scope"] == "STEP" and not log.memory.is_training:
        return
    if (time := find_time(banner["time"])) is not None:
        log.emit(Clock(time))
    log.emit(Ended(kind or "cancelled", excerpt(banner[0])))
