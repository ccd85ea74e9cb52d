import statistics

import pytest

from support.browser import card, drawn, marks, visit
from support.commands import runstitch
from support.rollout_files import trace, write_lines
from support.sites import Dashboard


def test_a_run_shows_its_seams_and_what_was_set_aside(browser, arms):
    with visit(browser, arms.url()) as page:
        page.click("#runs >> text=Alpha control")
        assert [row["x"] for row in drawn(page, "top:reward", "seam")] == [30]
        assert [
            {row["job"] for row in drawn(page, "top:reward", line)} for line in ("retired", "abandoned")
        ] == [{"1"}, {"2"}]
        jobs = page.inner_text("#jobs")
        for expected in ("retired", "kept to 30", "2 after step 30", "time limit", "completed"):
            assert expected in jobs
        card(page, "top:reward").query_selector(".cursor").hover()
        assert "Job 3 takes over from 2 (time limit)" in page.inner_text("#tooltip")


def test_the_reward_has_points_a_rolling_band_a_trend_and_a_histogram(browser, arms):
    values = [
        value
        for (value,) in arms.sql(
            "select value from curves where run = 'alpha' and metric = 'reward' order by step"
        )
    ]
    with visit(browser, arms.url("runs/alpha.html")) as page:
        assert [row["y"] for row in drawn(page, "top:reward", "raw")] == values
        last = marks(page, "top:reward", "area")[-1]
        assert last["y"] - last["y2"] == pytest.approx(2 * statistics.stdev(values[-10:]))
        text = card(page, "top:reward").inner_text()
        assert "rolling over 10 points" in text
        assert f"trend +{statistics.mean(values[-6:]) - statistics.mean(values[:6]):.3g}" in text
        assert sum(bar["y"] for bar in marks(page, "top:histogram", "rect")) == 60
        assert marks(page, "top:histogram", "rule")[0]["x"] == pytest.approx(statistics.mean(values))
        assert f"{statistics.stdev(values):.4g}" in card(page, "top:histogram").inner_text()


def test_components_are_named_and_stacked_and_the_logged_deviation_is_the_band(browser, tmp_path):
    constants = {
        "reward_std": 0.25,
        "rewards/format_reward/mean": 2,
        "rewards/length/mean": -1,
        "rewards/idle/mean": 0,
    }
    metrics = {key: lambda step, value=value: value for key, value in constants.items()}
    dashboard = Dashboard(tmp_path).log("grpo", range(1, 6), reward=float, **metrics).publish()
    with visit(browser, dashboard.url("runs/grpo.html")) as page:
        assert {row["y"] - row["y2"] for row in marks(page, "top:reward", "area")} == {0.5}
        assert "logged reward_std" in card(page, "top:reward").inner_text()
        assert page.locator("#components h3").all_inner_texts() == ["Stacked", "format", "idle", "length"]
        assert "no signal" in card(page, "top:rewards/idle/mean").inner_text()
        assert {row["y"] for row in marks(page, "top:stack", "area")} == {-1, 0, 2}


def test_the_x_axis_names_a_counter_that_is_not_the_step(browser, tmp_path):
    dashboard = Dashboard(tmp_path)
    dashboard.write(
        "calls/train.log", "".join(f"[step {n}] r0=0.{n} | r_lt=0.1 | replan=0.5\n" for n in range(1, 9))
    )
    dashboard.write("barless/train.log", "{'loss': 0.5, 'learning_rate': 1e-05, 'epoch': 0.1}\n" * 3)
    with visit(browser, dashboard.publish().url()) as page:
        for key, title in (("top:reward", "reward call"), ("top:loss", "record number")):
            assert card(page, key).query_selector(".role-axis-title").text_content() == title
        for (doubt,) in dashboard.sql("select doubt from jobs where doubt is not null"):
            assert doubt.replace("`", "") in page.text_content("#summary")
        page.click("#runs a:text-is('calls')")
        assert card(page, "top:replan").query_selector("h3").inner_text() == "replan"


def test_a_single_point_is_a_dot(browser, tmp_path):
    dashboard = Dashboard(tmp_path).log("lone", [1], reward=lambda step: 0.5).publish()
    with visit(browser, dashboard.url("runs/lone.html")) as page:
        assert [(row["x"], row["y"]) for row in marks(page, "top:reward", "symbol")] == [(1, 0.5)]
        assert len(marks(page, "top:histogram", "rect")) == 1


def test_rollouts_give_a_solve_rate_and_stop_reasons(browser, tmp_path):
    dashboard = Dashboard(tmp_path).log("arm", [1, 2], reward=float)
    for step, rewards in ((1, [0, 0]), (2, [0, 1])):
        file = dashboard.logs / f"arm/rollouts/step_{step}/train/all/traces.jsonl"
        write_lines(file, *(trace(reward=reward, stop_condition="max_turns") for reward in rewards))
    runstitch("scan", dashboard.logs, "--out", dashboard.out)
    with visit(browser, dashboard.url("runs/arm.html")) as page:
        assert [(row["x"], row["y"]) for row in drawn(page, "top:Solve rate")] == [(1, 0), (2, 0.5)]
        assert "max_turns" in page.inner_text("#rollouts")
