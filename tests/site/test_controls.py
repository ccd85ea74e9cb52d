import pytest

from support.browser import card, domain, drawn, listed, visit


def runs_drawn(page, key="top:reward"):
    return {row["series"] for row in drawn(page, key)}


@pytest.fixture
def page(browser, arms):
    with visit(browser, arms.url()) as page:
        card(page, "top:reward")
        yield page


def test_the_overview_draws_raw_under_smoothed_with_labels_counts_and_notes(page):
    assert (
        runs_drawn(page)
        == {row["series"] for row in drawn(page, "top:reward", "raw")}
        == {"alpha", "beta", "gamma"}
    )
    assert {row["color"] for row in drawn(page, "top:reward") if row["series"] == "alpha"} == {"black"}
    assert len({row["piece"] for row in drawn(page, "top:reward") if row["series"] == "beta"}) == 2
    text = " ".join(card(page, "policy/clip").inner_text().split())
    for expected in ("Clipped share", "Alpha control (60)", "beta (35)", "Measured after the filter."):
        assert expected in text


def test_runs_are_sorted_filtered_and_toggled(page):
    page.click("[data-sort=step]")
    assert listed(page) == ["gamma", "beta", "Alpha control"]
    page.click("[data-sort=step]")
    page.fill("#filter", "completed")
    assert listed(page) == ["Alpha control", "gamma"]
    page.get_by_label("Chart gamma").uncheck()
    assert runs_drawn(page) == {"alpha", "beta"}
    page.click("#picker summary")
    page.locator("#picker").get_by_label("Alpha control").uncheck()
    assert runs_drawn(page) == {"beta"}


def test_retired_jobs_are_left_out_until_asked_for(page):
    assert drawn(page, "top:reward", "retired") == []
    page.check("#retired")
    for line, steps in {"retired": range(1, 9), "abandoned": range(31, 36)}.items():
        assert [row["x"] for row in drawn(page, "top:reward", line)] == list(steps)


def test_the_y_axis_can_be_logarithmic_or_ignore_outliers(page):
    assert domain(page, "top:loss", "y")[1] > 500
    page.check("#trim")
    assert domain(page, "top:loss", "y")[1] < 3
    assert "outliers lie off the chart" in card(page, "top:loss").inner_text()
    page.check("#log")
    assert card(page, "top:loss").evaluate("({card}) => card.chart.embedded.view.scale('y').type") == "log"


def test_the_x_axis_can_be_time_and_says_which_runs_have_none(page):
    page.select_option("#x", "hours")
    assert max(row["x"] for row in drawn(page, "top:reward") if row["series"] == "beta") == pytest.approx(
        49 / 60
    )
    page.select_option("#x", "clock")
    assert runs_drawn(page) == {"alpha", "beta"}
    assert "no times for gamma" in card(page, "top:reward").inner_text()


def test_dragging_zooms_every_chart_and_a_link_restores_the_whole_view(browser, page):
    page.select_option("#smooth", "mean")
    page.fill("#strength", "7")
    page.get_by_label("Chart beta").uncheck()
    page.click("#theme")
    box = card(page, "top:reward").query_selector(".cursor").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 50)
    page.mouse.up()
    zoom = domain(page, "top:reward", "x")
    assert zoom == pytest.approx([15.3, 30.5], abs=0.6) == domain(page, "policy/lr", "x")
    with visit(browser, page.url) as other:
        assert domain(other, "top:reward", "x") == zoom
        assert [row["y"] for row in drawn(other, "top:reward")] == [
            row["y"] for row in drawn(page, "top:reward")
        ]
        assert "mean of 7" in card(other, "top:reward").inner_text()
        assert other.get_attribute("html", "data-theme") == "dark"
        assert "black" not in {row["color"] for row in drawn(other, "top:reward")}
    page.click("#unzoom")
    assert domain(page, "top:reward", "x")[1] > 60


def test_the_keyboard_reads_values_zooms_and_searches(page, arms):
    card(page, "top:reward").query_selector(".cursor").focus()
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    tooltip = page.inner_text("#tooltip")
    assert "step 3" in tooltip
    for (value,) in arms.sql("select value from curves where metric = 'reward' and step = 3"):
        assert f"{abs(value):.6g}" in tooltip
    page.keyboard.press("+")
    assert domain(page, "top:reward", "x")[1] < 35
    page.keyboard.press("/")
    page.keyboard.type("clipped (")
    assert page.locator("#gallery .card").count() == 0
    page.keyboard.press("Backspace")
    assert page.locator("#gallery .card h3").all_inner_texts() == ["Clipped share"]


def test_nonsense_in_the_url_is_ignored(browser, arms):
    nonsense = "zoom=9,x&strength=-5&smooth=x&x=y&sort=z&at=q&width=0&compare=constructor&baseline=?&hide=zz"
    with visit(browser, arms.url(f"index.html#{nonsense}")) as page:
        assert runs_drawn(page) == {"alpha", "beta", "gamma"}


@pytest.mark.parametrize("name", ["index.html", "runs/alpha.html"])
def test_pages_fit_a_phone(browser, arms, name):
    with visit(browser, arms.url(name), width=360, height=700, has_touch=True) as page:
        card(page, "top:reward").query_selector(".cursor").tap()
        assert "Alpha control" in page.inner_text("#tooltip")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("#runs .value small:visible").count() == (3 if name == "index.html" else 0)
