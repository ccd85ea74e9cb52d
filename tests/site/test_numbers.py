"""What the pages draw equals what SQL says."""

import math
import random

import pytest

from support.browser import card, drawn, marks, visit
from support.sites import Dashboard

SPIKES = range(250, 10_000, 500)


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    noise = random.Random(2)
    dashboard = Dashboard(tmp_path_factory.mktemp("numbers"))

    def awkward(step):
        return {3: math.nan, 30: 1e20, 31: -math.inf, 401: math.inf}.get(step, noise.gauss(0, 1))

    # Jumps of exactly five intervals, which is no gap, of more, and of a longer interval.
    steps = [*range(1, 200), *range(204, 300), *range(305, 700), 800, 820, 840, 900]
    dashboard.log("awkward", steps, reward=awkward, constant=lambda step: 0.1)
    dashboard.log(
        "long",
        range(1, 10_001),
        2,
        loss=lambda step: noise.random() + (step in SPIKES) * (-1) ** (step // 500) * 9,
    )
    for seed, length in enumerate((40, 40, 25)):
        dashboard.log(f"arm-seed{seed}", range(1, length + 1), 3 + seed, entropy=lambda step: noise.random())
    return dashboard.publish()


@pytest.mark.parametrize(
    ("setting", "query"),
    [
        ("strength=0.6", "select step, coalesce(ema, 'nan') from ema(0.6)"),
        ("strength=0.99", "select step, coalesce(ema, 'nan') from ema(0.99)"),
        ("smooth=mean&strength=7", "select step, coalesce(mean, 'nan') from rolling(7)"),
    ],
)
def test_smoothing_equals_sql_across_gaps_and_non_finite_values(browser, dashboard, setting, query):
    expected = dict(dashboard.sql(f"{query} where run = 'awkward' and metric = 'reward' order by step"))
    with visit(browser, dashboard.url(f"index.html#show=awkward&{setting}")) as page:
        every = card(page, "top:reward").evaluate("({card}) => [...card.plot.curves[0].smooth]")
        assert every == pytest.approx(list(expected.values()), rel=1e-9, nan_ok=True)
        rows = drawn(page, "top:reward")
        assert [row["y"] for row in rows] == pytest.approx([expected[row["x"]] for row in rows], rel=1e-9)
        assert len({row["piece"] for row in rows}) == 4


def test_non_finite_values_are_marked_and_a_constant_stays_flat(browser, dashboard):
    with visit(browser, dashboard.url("index.html#show=awkward&strength=0.9")) as page:
        shapes = {one["x"]: one["shape"] for one in marks(page, "top:reward", "symbol") if "y" not in one}
        assert shapes == {3: "diamond", 31: "triangle-down", 401: "triangle-up"}
        heights = card(page, "constant").eval_on_selector_all(
            ".mark-line path", "all => all.map(one => one.getBBox().height)"
        )
        assert set(heights) == {0}


def test_thinning_keeps_every_spike_and_both_ends_and_zooming_shows_every_point(browser, dashboard):
    with visit(browser, dashboard.url("index.html#show=long")) as page:
        steps = {row["x"] for row in drawn(page, "top:loss", "raw")}
        assert len(SPIKES) == 20
        assert {1, *SPIKES, 10_000} <= steps
        assert len(steps) < 2_000
    with visit(browser, dashboard.url("index.html#show=long&zoom=5000,5200")) as page:
        assert set(range(4999, 5202)) <= {row["x"] for row in drawn(page, "top:loss", "raw")}


def test_seeds_are_a_mean_with_a_band_that_says_where_one_ends(browser, dashboard):
    expected = dashboard.sql("select mean, mean + std from seed_groups order by step")
    with visit(browser, dashboard.url("index.html#strength=0")) as page:
        for kind, values in zip(("line", "area"), zip(*expected, strict=True), strict=True):
            assert [one["y"] for one in marks(page, "top:entropy", kind)] == pytest.approx(values)
        assert [(one["x"], one["label"]) for one in marks(page, "top:entropy", "text")] == [(26, "n=2")]
        page.uncheck("#seeds")
        assert len({row["series"] for row in drawn(page, "top:entropy")}) == 3


@pytest.mark.parametrize("step", [None, 45])
def test_the_matched_table_equals_the_sql_macro(browser, arms, step):
    query = """select label, step, mean, std, difference
        from compare_at('reward', at_step := ?, width := 4, baseline := 'beta') join runs using (run)"""
    with visit(browser, arms.url()) as page:
        page.select_option("#baseline", "beta")
        page.fill("#width", "4")
        page.fill("#at", str(step or ""))
        for label, at, *numbers in arms.sql(query, step):
            assert f"4 points up to step {at}" in page.inner_text("#matched-caption")
            cells = page.locator("#matched tbody tr", has_text=label).locator("td").all_inner_texts()[:3]
            texts = [cell.replace("\N{MINUS SIGN}", "-").replace("baseline", "0") for cell in cells]
            assert [None if text == "\N{EN DASH}" else float(text) for text in texts] == pytest.approx(
                numbers, abs=1e-3
            )
