import math
import random
import resource
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from PIL import Image

from runstitch.errors import UserError
from runstitch.export.converter import convert
from runstitch.export.dispatch import Request, export_to
from runstitch.export.figures import altair_chart, export_figures
from runstitch.export.look import Look
from runstitch.export.panels import Panels
from runstitch.export.single_page import export_single_page
from runstitch.query import Reader
from runstitch.render.colors import PALETTE
from support.browser import card, drawn, visit
from support.commands import runstitch
from support.logs import FRESH, TIME_LIMIT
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


def test_runs_that_share_a_colour_are_told_apart_unless_there_are_too_many(browser, tmp_path):
    dashboard = Dashboard(tmp_path)
    for number in range(len(PALETTE) + 1):
        dashboard.log(f"arm{number}x", [1, 2], 100 + number, speed=float)
    dashboard.publish()
    [comparison] = export_figures(dashboard.connection, dashboard.config, tmp_path / "speed.svg", None, "svg")
    assert "17 curves, too many to name" in text_of(comparison)
    assert "arm" not in text_of(comparison)
    twins = [run for run, color in dashboard.site.colors.items() if color == PALETTE[0]]
    panels = Panels(dashboard.connection, dashboard.config, twins, Look(), dashboard.folder)
    in_figure = list(panels.comparison("speed", panels.metrics_for("speed")).legend.values())
    with visit(browser, dashboard.url(f"index.html#show={','.join(twins)}")) as page:
        assert [row["color"] for row in drawn(page, "speed")[::2]] == in_figure == list(PALETTE[:2])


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


def test_a_middle_click_on_a_run_of_the_single_page_opens_it(browser, arms, tmp_path):
    (file,) = export_single_page(arms.connection, arms.config, tmp_path / "mail.html")
    with visit(browser, file.as_uri()) as page:
        with page.context.expect_page() as opened:
            page.click("#runs >> text=gamma", button="middle")
        assert len(drawn(opened.value, "top:reward")) == 32


@pytest.mark.parametrize("smoothing", [{}, {"window": 5}])
def test_a_figure_has_the_rows_and_colours_of_the_page_whatever_else_is_exported(
    browser, tmp_path, smoothing
):
    noise, dashboard = random.Random(6), Dashboard(tmp_path, smoothing=smoothing)
    metrics = {"reward": lambda step: math.nan if 10 < step < 20 else noise.random()}
    # The later name comes first, and so takes the first colour.
    dashboard.log("zeta", [*range(1, 31), *range(60, 70)], 1, **metrics).publish()
    dashboard.log("alpha", range(1, 9), 2, **metrics)
    dashboard.log("s-seed1", range(1, 9), 3, **metrics).log("s-seed2", range(1, 6), 4, **metrics).publish()

    def comparable(rows):
        kept = [row for row in rows if row["line"] in ("raw", "smooth", "band")]
        return {
            (row["color"], row["line"], row["x"], row["piece"]): row["y"] + row.get("spread", 0)
            for row in kept
        }

    with visit(browser, dashboard.url()) as page:
        on_page = comparable(card(page, "top:reward").evaluate("({card}) => card.plot.rows"))
    reader = Reader(dashboard.connection, dashboard.config)
    charts = [
        altair_chart(reader, "reward", runs, site=dashboard.folder) for runs in (["zeta"], ["alpha", "s"])
    ]
    rows = [row for chart in charts for values in chart.to_dict()["datasets"].values() for row in values]
    assert comparable(rows) == pytest.approx(on_page)
    assert ("mean of 5" in charts[0].to_json()) == bool(smoothing)


def test_one_file_is_written_with_the_chosen_metric_smoothing_and_size(arms, tmp_path):
    def export(name, *flags):
        runstitch("export", tmp_path / name, "--out", arms.out, *flags)
        return tmp_path / name

    named = export("reward.svg")
    chosen = export("b.svg", "--metric", "policy/clip", "--smooth", "mean:5", "--size", "900x100")
    assert set(tmp_path.iterdir()) == {named, chosen}
    assert "Reward" in text_of(named)
    assert "mean of 5" in text_of(chosen)
    assert 900 < int(ElementTree.parse(chosen).getroot().get("width")) < 1000


@pytest.mark.parametrize(
    ("name", "choice", "cause"),
    [
        ("a.png", {"metrics": ["rewrd"]}, "did you mean 'reward'"),
        ("a.csv", {"metrics": ["reward"]}, "are for figures"),
        ("a.png", {"look": ("ema:1", None)}, "is no smoothing"),
        ("a.png", {"look": ("mean:0", None)}, "is no smoothing"),
        ("a.png", {"look": (None, "10x99999")}, "is no size"),
    ],
)
def test_a_wrong_choice_for_a_figure_is_named(arms, tmp_path, name, choice, cause):
    with pytest.raises(UserError, match=cause):
        look = Look.parse(*choice.get("look", (None, None)))
        request = Request(tmp_path / name, name[-3:], (), False, (), choice.get("metrics", ()), look)
        export_to(arms.out, arms.config, request)
    assert not list(tmp_path.iterdir())


def test_a_grid_follows_the_headline_names_retired_jobs_and_cuts_no_title(tmp_path):
    long = "actor/reward_shaping/overlong_penalty/mean_of_the_whole_batch_before_the_filter"
    metrics = dict.fromkeys((long, "entropy", "speed", "reward"), float)
    dashboard = Dashboard(tmp_path, site={"headline": ["speed", "entropy"]})
    dashboard.log("arm", [1, 2], 5014, FRESH, TIME_LIMIT, **metrics).log(
        "arm", range(1, 9), 5015, FRESH, **metrics
    )
    [file] = export_figures(
        dashboard.publish().connection, dashboard.config, tmp_path / "grid.svg", ["arm"], "svg"
    )
    groups = ElementTree.parse(file).iterfind(".//*[@class='mark-text role-title-text']")
    titles = ["".join(map(str.strip, group.itertext())) for group in groups]
    assert titles == ["reward (trend +7)", "speed", "entropy", long, "arm"]
    assert text_of(file).count("5014") == 4


def test_parts_of_the_reward_that_share_a_name_are_all_stacked(tmp_path):
    parts = {"rewards/length/mean": lambda _: 2, "reward_components/length": lambda _: -1}
    dashboard = Dashboard(tmp_path).log("arm", range(1, 6), reward=float, **parts).publish()
    panels = Panels(dashboard.connection, dashboard.config, ["arm"], Look(), None)
    [stack] = panels.components(panels.heads[0], "stack")
    assert list(stack.legend) == ["reward_components/length", "rewards/length"]
    assert {row["y"] for row in stack.rows if "y" in row} == {2, -1}
