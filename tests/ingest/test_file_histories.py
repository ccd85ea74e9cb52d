"""Plays random histories of one log against a model: what was ever on disk at a read is stored once."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule

from support.workspace import Workspace

LOG = "a/logs/a_7.out"


class FileHistory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.workspace = Workspace(self.folder)
        self.attempt, self.step = 0, 0
        self.written, self.buffered = "", ""
        self.stored, self.stored_now = set(), set()
        self.rewrite(0)

    @rule(count=st.integers(1, 20))
    def log(self, count):
        for self.step in range(self.step + 1, self.step + 1 + count):  # noqa: B020
            self.buffered += f"step:{self.step} - reward:{self.attempt}.125\n"
        self.flush(len(self.buffered) - 4)

    @precondition(lambda self: self.buffered)
    @rule(size=st.integers(1, 40))
    def flush(self, size):
        self.written += self.buffered[:size]
        self.workspace.append(LOG, self.buffered[:size])
        self.buffered = self.buffered[size:]

    @rule(back=st.integers(0, 5))
    def rewrite(self, back):
        self.attempt, self.step = self.attempt + 1, max(self.step - back, 0)
        self.written, self.buffered = f"{self.attempt}: a new process starts on this node\n", ""
        self.workspace.write(LOG, self.written)

    @rule()
    def replace_with_copy(self):
        self.workspace.write(".copy", self.written).replace(self.workspace.logs / LOG)

    @rule(share=st.floats(0, 1))
    def look_shorter(self, share):
        self.read()
        self.workspace.write(LOG, self.written[: int(share * len(self.written))])
        self.workspace.read(is_live=True)
        self.workspace.write(LOG, self.written)

    @rule()
    def read(self):
        self.workspace.read(is_live=True)
        whole_lines = self.written.split("\n")[1:-1]
        self.stored_now |= {(int(line.split()[0][5:]), self.attempt + 0.125) for line in whole_lines}

    @precondition(lambda self: self.workspace.store)
    @rule(commits=st.booleans())
    def restart(self, commits):
        if commits:
            self.workspace.ledger.flush()
            self.workspace.store.commit()
            self.stored = set(self.stored_now)
        self.stored_now = set(self.stored)
        self.workspace.restart()

    def teardown(self):
        self.read()
        found = self.workspace.scan(is_live=True).rows("select step, value from points")
        self.workspace.restart().guard.close()
        shutil.rmtree(self.folder)
        assert sorted(found) == sorted(self.stored_now)


TestFileHistory = FileHistory.TestCase
TestFileHistory.settings = settings(max_examples=15, stateful_step_count=25)
