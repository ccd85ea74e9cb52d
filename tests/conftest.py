import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.browser import chromium
from support.workspace import Workspace

# CI must give one verdict for one commit. Elsewhere each run tries new examples.
settings.register_profile(
    "project", derandomize="CI" in os.environ, deadline=None, database=None, print_blob=True
)
settings.load_profile("project")


@pytest.fixture(scope="session")
def shared():
    """Real logs that are kept beside the repository, not in it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference logs in ../shared are not here")
    return folder


@pytest.fixture(scope="session")
def browser():
    """One for all tests: Playwright cannot be started twice in a process."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def workspace(tmp_path):
    space = Workspace(tmp_path)
    yield space
    space.restart().guard.close()
