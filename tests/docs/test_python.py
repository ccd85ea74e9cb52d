"""Runs the examples of docs/python.md in order, as a reader would."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.studies import write_study

PAGE = Path(__file__).parents[2] / "docs/python.md"
if not PAGE.exists():
    pytest.skip("the docs are not in the source distribution", allow_module_level=True)


def test_the_examples_print_what_their_comments_say(workspace, tmp_path):
    write_study(workspace).logs.rename(tmp_path / "experiments")
    program = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL))

    printed = subprocess.check_output(
        [sys.executable, "-W", "error::ResourceWarning", "-c", program], cwd=tmp_path, text=True
    )

    assert printed.splitlines() == re.findall(r"(?m)^print\(.*\)  # (.*)", program)
    assert "Wider is better" in (tmp_path / "reward.svg").read_text()
