"""Charts that could mislead, or be hard to read."""

import math
import random

import numpy as np
import pytest

from support.browser import card, domain, drawn, marks, visit
from support.sites import Dashboard

LONG_NAMES = [f"qwen2.5-7b-instruct-grpo-math-with-the-long-prompt-template-{end}" for end in ("kl", "nokl")]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    noise = random.Random(4)
    mixed = Dashboard(tmp_path_factory.mktemp("mixed"))
    twins = (0.0003, float(np.float32(0.0003)))
    mixed.log("brief", range(1, 9), 1, reward=lambda step: 80 / step**2 + step % 2 * 9, lr=lambda _: twins[0])
    mixed.log("epic", range(10, 51_201, 10), 2, reward=lambda _: noise.random(), lr=lambda _: twins[1])
    line = "step:{0} - actor/grad_norm:1500.6379 - actor/lr:0.000 - training/global_step:{0}\n"
    mixed.write("rounded/train.log", "".join(map(line.format, range(1, 6))))
    holed = {"loss": lambda step: math.nan if 10 < step < 20 else noise.random()}
    for job, name in enumerate(LONG_NAMES, 4):
        mixed.log(name, [*range(1, 31), *range(60, 70)], job, **holed)
    mixed.log("wide", [1, 2], 9, **{f"group{index % 2}/metric{index}": float for index in range(210)})
    return mixed.publish()


@pytest.fixture(scope="module")
def page(browser, mixed):
    with visit(browser, mixed.url("index.html#hide=wide")) as page:
        yield page


def read(page, key, *keys):
    card(page, key).query_selector(".cursor").focus()
    for name in keys:
        page.keyboard.press(name)
    return " ".join(page.inner_text("#tooltip").split())


def test_a_run_too_short_to_see_is_named_and_can_be_stretched(browser, mixed):
    with visit(browser, mixed.url("index.html#show=brief,epic")) as page:
        text = " ".join(card(page, "top:reward").inner_text().split())
        assert "1 run is too short for this axis" in text
        assert "brief (8) too short epic (5,120) Stretch" in text
        page.locator("text=Stretch each run").first.click()
        assert max(row["x"] for row in drawn(page, "top:reward") if row["series"] == "brief") == 100


def test_a_constant_and_its_float32_twin_are_one_flat_line(page):
    tops = [point["top"] for point in marks(page, "lr", "line")]
    assert max(tops) - min(tops) < 0.01


def test_auto_smoothing_is_fitted_to_each_series(page, mixed):
    assert "EMA 0.33 to 0.96" in card(page, "top:reward").inner_text()
    expected = mixed.sql("select ema from ema(0.33) where run = 'brief' and metric = 'reward' order by step")
    assert [row["y"] for row in drawn(page, "top:reward") if row["series"] == "brief"] == pytest.approx(
        [expected[0][0], expected[-1][0]]
    )


def test_a_restart_of_the_smoothing_is_marked_and_a_hole_breaks_the_line(page):
    assert "smoothing restarts after a gap" in card(page, "top:loss").inner_text()
    assert [one["x"] for one in marks(page, "top:loss", "symbol") if "earlier" in one] == [60, 60]
    assert {row["piece"] for row in drawn(page, "top:loss")} == {0, 1, 2}


def test_a_metric_that_the_console_rounded_away_says_so_on_its_chart(page):
    assert "rounded: The console rounds this metric to 0" in card(page, "actor/lr").inner_text()


def test_long_names_keep_the_part_that_differs(page):
    for text in (
        card(page, "top:loss").query_selector(".legend").inner_text(),
        read(page, "top:loss", "End"),
    ):
        assert "-kl" in text
        assert "-nokl" in text
        assert LONG_NAMES[0] not in text


def test_a_tooltip_gives_the_digits_that_matter(page):
    assert "rounded 1,500.6379" in read(page, "top:grad_norm", "End")


def test_search_finds_a_roles_title_and_opens_a_closed_group(browser, mixed):
    with visit(browser, mixed.url("index.html#show=wide,rounded")) as page:
        page.wait_for_selector("#gallery details:not([open])")
        for words, title in {
            "Gradient norm": "actor/grad_norm",
            "metric207": "group1/metric207",
        }.items():
            page.fill("#search", words)
            assert page.locator("#gallery .card:visible h3").all_text_contents() == [title]


def test_a_tooltip_names_the_job_of_each_line_that_was_set_aside(browser, arms):
    with visit(browser, arms.url("runs/alpha.html")) as page:
        assert "Job 1, retired" in read(page, "top:reward", "Home")
        assert "Job 2, abandoned" in read(page, "top:reward", *["ArrowRight"] * 32)
        dashes = card(page, "top:reward").eval_on_selector_all(
            ".mark-line path[stroke-dasharray]", "all => all.map(one => one.getAttribute('stroke-dasharray'))"
        )
        assert len(set(dashes)) == 2


def test_zooming_out_stops_at_the_data_and_a_drag_leaves_no_crosshair(browser, arms):
    with visit(browser, arms.url("runs/gamma.html#zoom=20,30")) as page:
        read(page, "top:reward", "-")
        assert domain(page, "top:reward", "x") == [15, 32]
        box = card(page, "top:reward").query_selector(".cursor").bounding_box()
        page.mouse.move(box["x"] + 50, box["y"] + 50)
        page.mouse.down()
        page.mouse.move(box["x"] + 200, box["y"] + 50)
        page.mouse.up()
        assert domain(page, "top:reward", "x")[1] < 25
        assert page.locator(".crosshair:visible, #tooltip:visible, #moment:visible").count() == 0
