"""The real command, on a pseudo-terminal."""

import contextlib
import os
import pty
import re
import signal
import subprocess
import termios

import pytest

from support.commands import COMMAND, runstitch, wait_until
from support.logs import steps

STYLE = re.compile(r"\x1b\[[\d;]*m")


@contextlib.contextmanager
def on_a_terminal(out, *arguments, **variables):
    """The process, and a function that gives all that it has printed so far."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 70))
    os.set_blocking(ours, False)
    inherited = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "NO_COLOR")}
    environment = inherited | {"RUNSTITCH_OUT": str(out), "TERM": "xterm-256color"} | variables
    # A shell starts a background job with Ctrl-C ignored, and children inherit that.
    command = ["env", "--default-signal=INT", *COMMAND, *arguments]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, env=environment)
    received = bytearray()

    def printed():
        with contextlib.suppress(BlockingIOError):
            while True:
                received.extend(os.read(ours, 1 << 16))
        return received.decode(errors="replace")

    try:
        yield process, printed
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def screen(out, *arguments, **variables):
    with on_a_terminal(out, *arguments, **variables) as (process, printed):
        wait_until(lambda: printed() and process.poll() is not None)
        return printed()


def test_a_terminal_gets_colour_labels_and_its_own_width_unless_no_color_is_set(study):
    colored, plain = screen(study, "status"), screen(study, "status", NO_COLOR="1")

    assert "\x1b[31mfailed" in colored
    assert "Long run" in colored
    assert max(map(len, STYLE.sub("", colored).splitlines())) <= 70
    assert "\x1b" not in plain


def test_a_terminal_gets_a_bounded_table_and_a_pipe_every_row(study, ask):
    lines = screen(study, "sql", "from curves", NO_COLOR="1").splitlines()

    assert len(lines) < 45
    assert max(map(len, lines)) <= 70
    assert "the rows after the first 40" in " ".join(lines)
    assert len(ask("sql", "from range(12000)").splitlines()) == 12_002


def test_follow_draws_new_steps_until_ctrl_c(workspace):
    workspace.write("a/logs/a_1.out", steps(1, 5))
    with on_a_terminal(workspace.scan().out, "plot", "reward", "--follow") as (process, printed):
        wait_until(lambda: "at step 5" in printed())
        workspace.append("a/logs/a_1.out", steps(6, 9))
        workspace.scan()
        wait_until(lambda: "at step 9" in printed())
        process.send_signal(signal.SIGINT)

        assert process.wait(30) == 130
        assert "\x1b[?25h" in printed(), "the cursor is shown again"


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("show cr", ["crashy"]),
        ("plot re", ["reward"]),
        ("compare loss wide-seed1 b", ["base", *(f"base-seed{n}" for n in range(3))]),
    ],
)
def test_the_shell_completes_runs_and_metrics(study, words, offered):
    asking = {"_RUNSTITCH_COMPLETE": "bash_complete", "RUNSTITCH_OUT": str(study)}
    asking |= {"COMP_WORDS": f"runstitch {words}", "COMP_CWORD": str(len(words.split()))}

    assert runstitch(env=os.environ | asking).stdout.split() == [f"plain,{name}" for name in offered]
