"""Many runs: projects, columns, filters, the sweep and the comparison."""

import random

import pytest

from support.browser import card, drawn, listed, marks, visit
from support.logs import DONE, FRESH
from support.sites import Dashboard

RATES = {"slow": 1e-6, "middling": 1e-5, "fast": 1e-4, "wild": 1e-3}
CRASH = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    noise = random.Random(3)
    settings = {
        "*fast": {"tags": ["kept"], "notes": {"5": "New data"}},
        "stale": {"hidden": True, "note": "Before the fix."},
    }
    year = Dashboard(tmp_path_factory.mktemp("year"), runs=settings)
    for job, (name, rate) in enumerate(RATES.items(), 100):
        year.log(
            f"sweep/{name}",
            range(1, 21),
            job,
            f"Namespace(lr={rate}, beta=1, batch_size=8)\n{FRESH}",
            DONE,
            reward=lambda step, job=job: job % 100 - abs(step - 10) / 10,
            loss=lambda step: 1 + abs(step - 15),
            tokens=lambda step, job=job: step * job,
        )
    year.log("sweep/stale", [1, 2], 110, ending=DONE, reward=float)
    year.log("sweep/eval", [1], 111, ending=DONE, accuracy=float)
    for job in range(6):
        name = f"ablation/{'ab'[job // 3]}-seed{job % 3}"
        year.log(
            name, range(1, 31), 200 + job, FRESH, DONE, reward=lambda _, job=job: job // 3 + noise.random()
        )
    year.log("ablation/early", [1], 210, FRESH, CRASH, reward=float)
    year.log("ablation/sft", range(1, 31), 211, FRESH, loss=float)
    return year.publish()


@pytest.fixture
def sweep(browser, year):
    with visit(browser, year.url("index.html#project=sweep")) as page:
        card(page, "top:reward")
        yield page


def test_the_front_page_lists_projects_and_each_has_an_overview(browser, year):
    with visit(browser, year.url()) as page:
        text = " ".join(page.locator(".project", has_text="ablation").inner_text().split())
        assert "Needs a hand early job failed Running sft step 30 Changed lately" in text
        assert page.inner_text("h1") == "2 projects"
        page.click(".project h2 >> text=sweep")
        assert listed(page) == sorted(RATES)
        assert {row["series"] for row in drawn(page, "top:reward")} == set(RATES)
        assert page.locator("#unlisted summary").all_inner_texts() == [
            "1 hidden run",
            "1 job that is no training",
        ]
        page.click("text=1 hidden run")
        page.click("#unlisted >> text=stale")
        assert page.inner_text(".about") == "Before the fix."
        page.click("#crumb >> text=sweep")
        assert listed(page) == sorted(RATES)
        page.click("text=Projects")
        page.click("text=All 12 runs")
        assert len(listed(page)) == 12


def test_a_link_that_names_runs_opens_their_charts_whatever_their_projects(browser, year):
    with visit(browser, year.url("index.html#show=fast,early,stale")) as page:
        assert {row["series"] for row in drawn(page, "top:reward")} == {"fast", "early", "stale"}


def test_chosen_columns_are_sorted_and_kept_in_the_url(browser, sweep):
    for column in ("setting:lr", "best:reward", "last:reward", "best:loss"):
        sweep.select_option("#add-column", column)
    sweep.click("[data-sort='setting:lr']")
    sweep.click("[data-sort='setting:lr']")
    with visit(browser, sweep.url) as page:
        page.wait_for_selector("tbody tr:first-child[data-slug=wild] >> text=0.001")
        assert listed(page) == list(RATES)[::-1]
        assert page.locator("thead .own [data-sort]").all_inner_texts() == [
            "lr",
            "Highest reward",
            "Last reward",
            "Lowest loss",
        ]
        assert page.locator("[data-slug=wild] .own").all_inner_texts() == ["0.001", "3", "2", "1"]
        page.get_by_label("Remove the column lr").click()
        assert "columns=best%3Areward," in page.url


def test_runs_are_filtered_by_tag_state_setting_and_folder(browser, year):
    with visit(browser, year.url("index.html#all=1")) as page:
        page.wait_for_function("Library.loaded.settings")
        for words, expected in {
            "tag:kept": ["fast"],
            "state:failed": ["early"],
            "lr=0.00001": ["middling"],
            "lr>=1e-4 state:completed": ["fast", "wild"],
            "folder:sweep": sorted(RATES),
            "ablation seed2": ["a-seed2", "b-seed2"],
        }.items():
            page.fill("#filter", words)
            assert page.locator("#runs tbody a").all_inner_texts() == expected, words


def test_the_header_checkbox_acts_on_the_listed_runs_only(sweep):
    sweep.fill("#filter", "lr<1e-4")
    sweep.uncheck("#pick-all")
    assert {row["series"] for row in drawn(sweep, "top:reward")} == {"fast", "wild"}


def test_a_sweep_plots_a_setting_against_the_best_value(sweep):
    dots = marks(sweep, "top:sweep", "symbol")
    assert [(dot["x"], dot["y"]) for dot in dots] == list(zip(RATES.values(), range(4), strict=True))
    assert dots[1]["left"] - dots[0]["left"] == pytest.approx(dots[3]["left"] - dots[2]["left"])
    card(sweep, "top:sweep").query_selector_all(".mark-symbol path")[2].click()
    sweep.wait_for_url("**/runs/fast.html")


def test_a_rising_metric_or_the_percent_of_the_run_can_be_the_x_axis(sweep):
    assert sweep.locator("#x option").all_inner_texts()[4:] == ["tokens"]
    for axis, ends in {"metric:tokens": [102, 2040], "percent": [0, 100]}.items():
        sweep.select_option("#x", axis)
        xs = [row["x"] for row in drawn(sweep, "top:reward") if row["series"] == "fast"]
        assert [xs[0], xs[-1]] == ends
        assert [(note["x"], note["text"]) for note in drawn(sweep, "top:reward", "note")] == [
            (xs[4], "fast: New data")
        ]


def test_groups_get_the_interval_of_sql_and_runs_left_out_are_named(browser, year):
    [expected] = year.sql(
        "select mean, difference, difference_low, difference_high"
        " from compare_groups('reward') where seed_group = 'b'"
    )
    with visit(browser, year.url("index.html#project=ablation")) as page:
        page.wait_for_selector(".left-out")
        mean, _, difference, interval = (
            page.locator("#matched tr", has_text="b n=3").locator("td").all_inner_texts()[:4]
        )
        assert list(map(float, [mean, difference, *interval.split(" to ")])) == pytest.approx(
            expected, abs=1e-3
        )
        assert page.locator(".left-out").all_inner_texts() == [
            "Left out, less than half as long as most: early.",
            "Left out, without this metric: sft.",
        ]


@pytest.mark.parametrize("name", ["index.html", "index.html#project=sweep", "runs/fast.html#step=5"])
def test_tab_reaches_every_control_of_every_page(browser, year, name):
    controls = """[...document.querySelectorAll('a, button, input, select, summary, .cursor')]
        .filter(one => one.checkVisibility())"""
    with visit(browser, year.url(name), height=4000) as page:
        page.wait_for_selector("h1:visible")
        page.wait_for_function(
            "[...document.querySelectorAll('.card')].every(card => card.ariaBusy === 'false')"
        )
        page.evaluate(
            "window.reached = new Set(); addEventListener('focusin', event => reached.add(event.target))"
        )
        for _ in range(page.evaluate(f"{controls}.length") + 2):
            page.keyboard.press("Tab")
        assert page.evaluate(f"{controls}.filter(one => !reached.has(one)).map(one => one.outerHTML)") == []


def test_the_runs_button_opens_and_closes_by_keyboard(sweep):
    sweep.focus("#picker summary")
    sweep.keyboard.press("Enter")
    sweep.wait_for_selector("#picker label")
    for key in ("Tab", "Space", "Escape"):
        sweep.keyboard.press(key)
    assert sweep.inner_text("#picker") == "Runs 3/4"


def test_a_derived_running_sum_is_drawn_and_serves_as_the_x_axis_after_the_run_has_grown(browser, tmp_path):
    site = Dashboard(tmp_path, derived={"total": 'running_sum("batch")'})
    for steps in (range(1, 601), range(601, 611)):
        site.log("a", steps, reward=float, batch=lambda _: 8).publish()
    with visit(browser, site.url()) as page:
        page.select_option("#x", "metric:total")
        assert drawn(page, "top:reward")[-1]["x"] == 610 * 8
        page.select_option("#x", "step")
        page.fill("#search", "total")
        last = drawn(page, "total")[-1]
        assert (last["x"], last["y"]) == (610, 610 * 8)
