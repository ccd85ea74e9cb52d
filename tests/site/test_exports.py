import resource
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from PIL import Image

from runstitch.errors import UserError
from runstitch.export.converter import convert
from runstitch.export.figures import export_figures
from runstitch.export.single_page import export_single_page
from runstitch.render.colors import PALETTE
from support.browser import drawn, visit
from support.sites import Dashboard


def text_of(file):
    return " ".join(ElementTree.parse(file).getroot().itertext())


def test_every_comparison_and_every_runs_figures_are_written(tmp_path):
    parts = {"rewards/format/mean": lambda step: step % 3, "rewards/idle/mean": lambda step: 0}
    dashboard = Dashboard(tmp_path).log(
        "grpo", range(1, 21), reward=float, reward_std=float, loss=float, **parts
    )
    dashboard.log("sft-seed1", [1, 2, 3], 2, loss=float).log("sft-seed2", [1, 2], 3, loss=float).publish()
    folder = tmp_path / "figures"
    export_figures(dashboard.connection, dashboard.config, folder, None, "svg")
    names = {"reward", "loss", "reward_std", "rewards-format-mean", "rewards-idle-mean"}
    assert {file.stem for file in (folder / "compare").iterdir()} == names
    assert {file.stem for file in (folder / "runs/grpo").iterdir()} == {
        "grid",
        "reward",
        "components",
        "loss",
        "histogram",
        "reward-histogram",
        "summary",
    }
    for name, expected in {
        "compare/loss": ["grpo (20)", "sft (3, n=2)", "n=1"],
        "runs/grpo/summary": [
            "Reward (trend +18)",
            "logged reward_std",
            "Reward deviation",
            "Reward components",
            "Loss",
        ],
        "runs/grpo/components": ["idle (no signal)"],
        "runs/grpo/histogram": ["count 20", "mean 10.5"],
    }.items():
        assert [text for text in expected if text not in text_of(folder / f"{name}.svg")] == []


def test_png_and_pdf_figures_are_real_images(tmp_path):
    dashboard = (
        Dashboard(tmp_path, runs={"arm": {"color": "#ff0000"}}).log("arm", [1, 2], speed=float).publish()
    )
    png, pdf = (
        export_figures(dashboard.connection, dashboard.config, tmp_path, None, one)[0]
        for one in ("png", "pdf")
    )
    assert pdf.read_bytes().startswith(b"%PDF")
    assert (np.asarray(Image.open(png).convert("RGB")) == (255, 0, 0)).all(axis=2).sum() > 1000


def test_a_comparison_with_more_curves_than_colours_has_no_legend(tmp_path):
    dashboard = Dashboard(tmp_path)
    for number in range(len(PALETTE) + 1):
        dashboard.log(f"arm{number}x", [1, 2], 100 + number, speed=float)
    dashboard.publish()
    comparison, *_ = export_figures(dashboard.connection, dashboard.config, tmp_path, None, "svg")
    assert "17 curves, too many to name" in text_of(comparison)
    assert "arm" not in text_of(comparison)


def test_a_memory_limit_that_kills_the_converter_is_named():
    code = "from runstitch.export.converter import convert; list(convert([('a', {'mark': 'point'})], 'svg'))"
    done = subprocess.run(
        [sys.executable, "-c", code],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
        capture_output=True,
        text=True,
    )
    assert "UserError: The figure converter cannot run under `ulimit -v` (2,097,152 KiB here)" in done.stderr


def test_any_other_death_of_the_converter_names_the_figure():
    with pytest.raises(UserError, match="died on broken"):
        list(convert([("broken", {"mark": 5})], "svg"))


def test_mistakes_get_one_sentence(arms, tmp_path):
    with pytest.raises(UserError, match="no run called 'alhpa'; did you mean 'alpha'"):
        export_figures(arms.connection, arms.config, tmp_path, ["alhpa"], "svg")
    with pytest.raises(UserError, match="Cannot write"):
        export_single_page(arms.connection, arms.config, tmp_path)


def test_the_single_page_needs_no_other_file_and_holds_only_the_chosen_runs(browser, arms, tmp_path):
    (file,) = export_single_page(arms.connection, arms.config, tmp_path / "mail.html", ["alpha", "beta"])
    assert "gamma" not in file.read_text().split("<script>")[0]
    with visit(browser, file.as_uri()) as page:
        assert {row["series"] for row in drawn(page, "top:reward")} == {"alpha", "beta"}
        page.click("#runs >> text=Alpha control")
        page.wait_for_selector("#jobs table")
        assert sum(row["y"] for row in drawn(page, "top:histogram", None)) == 60
