"""Levels of detail, with the sizes at which they begin made small."""

import math
import random

import numpy as np
import pytest

from runstitch.render import layout, outline, series, summaries
from runstitch.render.payloads import read_script
from runstitch.render.records import Head
from runstitch.render.site import Site
from support.browser import card, drawn, visit
from support.logs import resumed
from support.sites import Dashboard

SPIKES = {777: 9.0, 4321: -9.0}


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    for module in (layout, series, summaries):
        monkeypatch.setattr(module, "PIECE_POINTS", 2000)
    monkeypatch.setattr(layout, "TAIL_POINTS", 200)
    monkeypatch.setattr(outline, "LONG_POINTS", 1000)
    monkeypatch.setattr(outline, "_MOST_BUCKETS", 200)


def noisy(step):
    return SPIKES.get(step, math.nan if step == 3000 else random.Random(step).random())


def published(dashboard):
    """The run's head, and each metric's steps and values as its files hold them."""
    head = read_script(dashboard.folder / "data/arm.js", Head)
    laid, points = head.layouts["curves"], {}
    for place, one in enumerate(laid.series):
        names = filter(None, (each.points[one.pack] for each in (*laid.ranges, *laid.unsettled)))
        blocks = [*(read_script(dashboard.folder / name, layout.Block) for name in names), laid.tail]
        for block in (block for block in blocks if place in block.parts):
            steps, _, values = (np.frombuffer(block.arrays[index]).tolist() for index in block.parts[place])
            points.setdefault(one.metric, []).extend(zip(steps, values, strict=True))
    return head, points


def test_a_chart_loads_an_outline_with_every_spike_and_zooming_fetches_the_points(browser, tmp_path):
    dashboard = Dashboard(tmp_path).log("arm", range(1, 6001), reward=noisy, other=noisy).publish()
    laid = published(dashboard)[0].layouts["curves"]
    with visit(browser, dashboard.url("runs/arm.html")) as page:

        def loaded():
            names = page.evaluate("[...Library.runs.get('arm').blocks.keys()]")
            return [index for index, one in enumerate(laid.ranges) if set(one.points) & set(names)]

        raw = {row["x"]: row["y"] for row in drawn(page, "top:reward", "raw")}
        assert SPIKES.items() <= raw.items()
        assert [min(raw), max(raw), drawn(page, "top:reward", "NaN")[0]["x"]] == [1, 6000, 3000]
        assert "mean of 32 · zoom in for every point" in card(page, "top:reward").inner_text()
        assert len(laid.ranges) > 4
        assert loaded() == []
        for view, query in {
            "": "mean from rolling(32)",
            "zoom=4300,4350": "mean from rolling(32)",
            "zoom=4300,4350&strength=0.9": "ema from ema(0.9)",
        }.items():
            page.evaluate(
                "view => new Promise(done => { onhashchange = done; location.hash = view })", f"a&{view}"
            )
            expected = dict(dashboard.sql(f"select step, {query} where metric = 'reward'"))
            rows = drawn(page, "top:reward")
            assert len(rows) > 50
            assert [row["y"] for row in rows] == pytest.approx([expected[row["x"]] for row in rows], rel=1e-9)
        assert set(range(4300, 4351)) <= {row["x"] for row in drawn(page, "top:reward", "raw")}
        assert 1 <= len(loaded()) <= 2


def test_the_files_equal_the_store_through_growth_late_points_and_a_rollback(tmp_path):
    dashboard, metrics = Dashboard(tmp_path), {"reward": math.sin, "other": math.cos}
    ends = [0, 50, 51, 400, 401, 990, 1100, 1101, 1400, 1700, 3900, 3901]
    changes = [(range(ends[at - 1] + 1, ends[at] + 1), 1, "", metrics) for at in range(1, len(ends))]
    changes += [([3890], 1, "", {"late": float}), ([20], 1, "", {"later": float})]
    changes += [(range(701, 4000), 2, resumed(700), {"reward": math.tan}), ([4000], 2, "", metrics)]
    for steps, job, opening, logged in changes:
        head, points = published(dashboard.log("arm", steps, job, opening, **logged).publish())
        stored = dashboard.sql("select metric, list((step, value) order by step) from curves group by 1")
        assert points == dict(stored)
        for metric, pairs in stored:
            tally = head.curves[metric].tally
            assert (tally.points, tally.last, tally.high) == (
                len(pairs),
                pairs[-1][1],
                max(y for _, y in pairs),
            )
        assert {f"data/{file.name}" for file in (dashboard.folder / "data").glob("arm~*")} == set(head.files)


def test_one_more_step_reads_and_writes_only_the_tail(tmp_path, monkeypatch):
    dashboard = Dashboard(tmp_path).log("arm", range(1, 6001), reward=noisy).publish()
    before, _ = published(dashboard.log("arm", [6001], reward=noisy).publish())
    starts, fetch = [], series.Points._fetch
    monkeypatch.setattr(
        series.Points, "_fetch", lambda *given, **named: starts.append(given[2]) or fetch(*given, **named)
    )
    dashboard.site = Site(dashboard.folder, dashboard.config)
    after, points = published(dashboard.log("arm", [6002], reward=noisy).publish())
    assert min(starts) > 5500
    assert (after.files, after.summary) == (before.files, before.summary)
    assert points["reward"][-1] == (6002, noisy(6002))
    grown, _ = published(dashboard.log("arm", range(6003, 6100), reward=noisy).publish())
    assert grown.summary.histogram[0]["points"] == 6098
