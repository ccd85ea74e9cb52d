import json

import pytest

from runstitch.export.single_page import export_single_page
from support.browser import card, drawn, marks, visit
from support.rollout_files import chat, tool_chat, trace, write_lines
from support.sites import Dashboard

HOSTILE = (
    '</script><img src=x onerror="window.hit=1"><script>window.hit=1</script>{{7*7}} `${hit=1}` \u2028[a](b)'
)
SECRET = "hf_" + "aB3x" * 9
SOLVED_AT = {"easy": {1, 2, 3}, "learns": {3}, "forgets": {1}, "__proto__": set()}


def hostile():
    messages = tool_chat(HOSTILE, arguments=json.dumps({HOSTILE: SECRET}))
    messages[2]["tool_calls"][0]["name"] = "<i>tool</i>"
    messages[4] |= {"content": f"{HOSTILE} {SECRET}", "reasoning_content": "<b>hmm</b>"}
    rewards = {"<u>part</u>": {"score": -4.0, "weight": 0.5}}
    return trace("<s>task</s>", messages, rewards=rewards, stop_condition="<em>cut</em>")


def write_step(dashboard, run, step, *more):
    records = [
        trace(task, chat(f"{task}?", f"{task} at {step}, try {attempt}"), reward=float(step in steps))
        for task, steps in SOLVED_AT.items()
        for attempt in (1, 2)
    ]
    write_lines(dashboard.logs / f"{run}/rollouts/step_{step}/train/all/traces.jsonl", *records, *more)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    dashboard = Dashboard(tmp_path_factory.mktemp("rollouts"), site={"transcripts": 5})
    dashboard.log("arm", [1, 2, 3], reward=float)
    for step in (1, 2, 3):
        write_step(dashboard, "arm", step, *([hostile()] if step == 2 else []))
        write_step(dashboard, "elsewhere/unlogged", step)
    return dashboard.publish()


def read(page, words):
    """The reading pane's text, once it has these words."""
    return page.locator("#rollout-reading", has_text=words).text_content()


def test_a_point_on_the_curve_leads_to_a_conversation_whose_hostile_text_is_only_text(browser, site):
    with visit(browser, site.url("runs/arm.html")) as page:
        card(page, "top:reward").query_selector(".cursor").click()
        page.click("text=Read the rollouts of this step")
        page.wait_for_selector("#rollout-summary:has-text('Step 2 · 2 of 9 rollouts solved')")
        page.select_option("#rollout-stop", "<em>cut</em>")
        text = read(page, "<b>hmm</b>")

        assert text.count(HOSTILE) == 3
        assert all(one in text for one in ("<s>task</s>", "<i>tool</i>", "<u>part</u>\u22124 \u00d7 0.5"))
        assert page.locator("#conversations :is(img, script, u, s, em, .words *)").count() == 0
        assert page.evaluate("window.hit") is None
        assert page.locator("#moment").is_hidden()
    assert not [file for file in site.folder.rglob("*.*") if SECRET.encode() in file.read_bytes()]


def test_filters_groups_and_a_task_early_and_late(browser, site):
    with visit(browser, site.url("runs/arm.html#at=3&read=1")) as page:
        page.select_option("#rollout-solved", "0")
        page.fill("#rollout-task", "proto")
        assert "try 2" not in read(page, "__proto__ at 3, try 1")
        page.click("text=Its group")
        assert read(page, "__proto__ at 3, try 2").count("__proto__?") == 1
        page.fill("#rollout-task", "easy")
        page.click("text=Clear the filters")
        page.select_option("#rollout-outcome", "learned")
        page.click("text=Early and late")
        assert "learns at 3" in read(page, "learns at 1")
        address = page.url
    with visit(browser, f"{address}&read=1") as page:
        assert "learns at 3" in read(page, "learns at 1")


def test_rollouts_with_no_log_have_charts_that_lead_to_them(browser, site):
    with visit(browser, site.url("runs/unlogged.html")) as page:
        assert drawn(page, "top:Mean reward")[0]["y"] == 0.5
        rates = {}
        for cell in marks(page, "top:tasks", "rect"):
            rates.setdefault(cell["outcome"], []).append(cell["rate"])
        assert rates == {
            "always solved": [1, 1, 1],
            "learned": [0, 0, 1],
            "forgotten": [1, 0, 0],
            "never solved": [0, 0, 0],
        }
        page.locator("[data-key='top:tasks'] .mark-rect path").nth(7).click()
        assert "forgotten: 2 of 6 solved" in read(page, "forgets at 2")
        card(page, "top:Solve rate").query_selector(".cursor").click(position={"x": 8, "y": 50})
        assert "Step 1" in page.locator("#moment", has_text="Read the rollouts").inner_text()


def test_the_overview_leads_to_a_runs_rollouts_too(browser, site):
    with visit(browser, site.url("index.html#step=1&of=arm")) as page:
        page.click("text=Read the rollouts of this step")
        page.wait_for_selector("#rollout-summary:has-text('Step 1')")
        assert "arm/rollouts/step_1" in read(page, "at 1")


def test_a_new_step_arrives_without_turning_the_page(browser, tmp_path):
    dashboard = Dashboard(tmp_path, site={"transcripts": 5})
    write_step(dashboard, "arm", 1)
    with visit(browser, dashboard.publish().url("runs/arm.html#task=easy&read=1")) as page:
        read(page, "easy at 1")
        write_step(dashboard, "arm", 2)
        dashboard.publish()
        page.wait_for_selector("#rollout-step[max='1']")
        assert "Step 1" in page.inner_text("#rollout-summary")
        page.click("#rollout-later")
        assert "easy at 2" in read(page, "at 2")


def test_a_page_to_mail_has_no_conversations(site, tmp_path):
    [file] = export_single_page(site.connection, site.config, tmp_path / "site.html", site=site.folder)
    assert "forgotten" in file.read_text()
    assert "easy at" not in file.read_text()
