import json
import math
from pathlib import Path

import pytest

MANIFEST = Path(__file__).resolve().parents[3] / "shared/logs/manifest.json"
ENTRIES = json.loads(MANIFEST.read_text()) if MANIFEST.exists() else []


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_each_file_alone_gives_the_manifests_points(workspace, shared, entry):
    workspace.scan(shared / "logs" / entry["file"])

    for key in {metric["key"] for metric in entry["metrics"]}:
        expected = [metric for metric in entry["metrics"] if metric["key"] == key]
        found = workspace.rows("select step, value from points where metric = ?", key)
        assert len(found) == sum(metric["records"] for metric in expected)
        for check in (check for metric in expected for check in metric["spot_checks"]):
            wanted = pytest.approx(float(check["value"]), rel=1e-12, nan_ok=True)
            assert any(value == wanted for step, value in found if step == check["step"]), check


def test_the_whole_folder_gives_a_run_for_each_training(workspace, shared):
    workspace.scan(shared / "logs")

    assert workspace.rows("select count(*), count(distinct run), count(*) filter (retired) from jobs") == [
        (13, 13, 0)  # The event file and progress.csv are of one training.
    ]
    placeholder = "select value from curves where run = 'grpo_progress' and metric = 'reward' and step = 80"
    assert math.isclose(*workspace.column(placeholder), -10.2415372133255)
