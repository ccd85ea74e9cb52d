"""The run page says what happened at a step, where the hours went, and which checkpoint is best."""

import random

import pytest

from support.browser import card, drawn, marks, visit
from support.commands import runstitch
from support.logs import DONE, FRESH, resumed, saved, stamp, step_line
from support.sites import Dashboard

DIP = range(120, 132)
ECC = (
    "[rank3]: RuntimeError: CUDA error: uncorrectable ECC error encountered\n"
    "srun: error: node17: task 3: Exited with exit code 1\n"
)


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    story, noise = Dashboard(tmp_path_factory.mktemp("story")), random.Random(5)
    saves = story.logs / "grpo" / "checkpoints"

    def step_text(step, minute):
        text = "WARNING Sandbox 503\n" * 5 * (step in DIP)
        text += "WARNING Retrying the judge\n" * (9 if 160 <= step < 165 else step % 25 == 0)
        reward = 0.5 * (0.7 if step in DIP else 1) + noise.gauss(0, 0.01)
        text += step_line(
            step, minute, reward=reward, reward_time=28 if step in DIP else 4, entropy=noise.random()
        )
        if step % 20 == 0:
            text += step_line(step, minute, "eval", **{"eval/accuracy": 0.6 - abs(step - 140) / 500}) + saved(
                step, saves
            )
        return text

    for job, steps, opening, ending in (
        (1, range(1, 71), FRESH, ECC),
        (2, range(61, 201), resumed(60, saves), DONE),
    ):
        settings = f"{stamp(100 * job - 10 + steps[0])}\nNamespace(lr={job / 10}, beta=1, eps=2)\n"
        lines = "".join(step_text(step, 100 * job + step) for step in steps)
        story.write(f"grpo/logs/grpo_{job}.out", settings + opening + lines + ending)
    for step in (160, 200):
        (saves / f"global_step_{step}").mkdir(parents=True)
    runstitch("scan", story.logs, "--out", story.out)
    return story.publish()


@pytest.fixture(scope="module")
def page(browser, story):
    with visit(browser, story.url("runs/grpo.html")) as page:
        card(page, "top:reward")
        yield page


def test_a_click_on_a_chart_says_what_happened_at_that_step(browser, story):
    with visit(browser, story.url()) as page:
        cursor = card(page, "top:reward").query_selector(".cursor")
        left = card(page, "top:reward").evaluate("({card}) => card.chart.embedded.view.scale('x')(120)")
        cursor.click(position={"x": left, "y": 50})
        page.click("#moment h2 a")
        page.wait_for_url("**/runs/grpo.html#step=120")
        page.wait_for_selector("#moment table")
        assert page.locator("#moment th").all_inner_texts() == ["reward_time", "reward"]
        assert "60 lines in steps 120 to 131, of a new kind\nWARNING Sandbox 503" in page.inner_text(
            "#moment"
        )
        assert [row["x"] for row in drawn(page, "top:reward", "picked")] == [120]
        page.keyboard.press("Escape")
        assert page.is_hidden("#moment")


@pytest.mark.parametrize("step", [2, 58, 66, 100, 117, 120, 131, 132, 160, 199])
def test_the_page_finds_what_sql_finds(page, story, step):
    found = page.evaluate("step => Moment.find(Library.runs.get('grpo'), step)", step)
    scores = dict(story.sql(f"select metric, score from moved_at('grpo', {step})"))
    assert {move["metric"]: move["score"] for move in found["moves"]} == pytest.approx(scores)
    around = story.sql(f"select topic, subject, score, text from around_step('grpo', {step})")
    lines = {subject: count for topic, subject, count, _ in around if topic == "log"}
    assert {burst["example"]: burst["count"] for burst in found["bursts"]} == lines
    about_jobs = {text for topic, *_, text in around if topic not in ("log", "metric")}
    assert {one["text"] for one in found["nearby"]} == about_jobs


def test_the_timeline_lays_each_jobs_hours_end_to_end(page, story):
    expected = story.sql("select phase, hours from time_spent where hours > 0 order by began_at")
    bars = marks(page, "top:hours", "rect")
    assert [bar["phase"] for bar in bars] == [phase for phase, _ in expected]
    assert [bar["x2"] - bar["x"] for bar in bars] == pytest.approx([hours for _, hours in expected])
    assert [bar["name"] for bar in bars if bar["phase"] == "redone"] == ["job 1"]


def test_a_death_has_its_cause_and_node_and_its_resolved_alert_is_folded(page):
    assert "GPU fault on node17" in page.inner_text("#jobs")
    assert "job failed" in page.inner_text(".past summary")
    assert page.locator(".past li", has_text="job failed").locator("text=resolved").count() == 1
    assert page.locator("#facts li:visible").count() == 0


def test_the_best_checkpoint_says_whether_it_is_on_disk(page):
    assert [" ".join(row.split()[:-1]) for row in page.locator("#checkpoints tr").all_inner_texts()] == [
        "Best step 140 0.6 eval/accuracy no longer on disk",
        "Best on disk step 160 0.56 eval/accuracy on disk",
        "Last step 200 0.48 eval/accuracy on disk",
    ]


def test_new_warnings_and_saves_reach_a_run_that_has_only_grown(tmp_path):
    dashboard = Dashboard(tmp_path).log("arm", range(1, 50), reward=float).publish()
    for step in (50, 51):
        dashboard.log("arm", [step], ending="WARNING Disk is slow\n" + saved(step, "/gone"), reward=float)
        dashboard.publish()
        assert f"/gone/global_step_{step}" in (dashboard.folder / "runs/arm.html").read_text()
        [events] = (dashboard.folder / "data").glob("arm~*")
        [(count,)] = dashboard.sql("select list([step, last_step, count] order by step) from log_events")
        assert str(count).replace(" ", "") in events.read_text()


def test_what_could_not_be_read_is_listed_on_the_runs_own_page(tmp_path):
    dashboard = Dashboard(tmp_path).log("clean", [1], reward=float)
    dashboard.write("torn/metrics.jsonl", '{"step": 1, "loss": 2}\n{"step": 2, "lo\n{"step": 3, "loss": 1}\n')
    [(message,)] = dashboard.publish().sql("select message from problems")
    pages = {name: (dashboard.folder / f"runs/{name}.html").read_text() for name in ("torn", "clean")}
    assert "metrics.jsonl:2" in pages["torn"]
    assert message[:12] in pages["torn"]
    assert "reading problem" not in pages["clean"]


def test_estimated_times_are_marked(browser, tmp_path):
    dashboard = Dashboard(tmp_path).log("logged", range(1, 9), 1, is_timed=True, loss=float)
    lines = (f"{stamp(step)}Generated a batch\n{step_line(step, loss=step)}" for step in range(1, 9))
    dashboard.write("guessed/train.log", "".join(lines))
    with visit(browser, dashboard.publish().url("index.html#x=hours")) as page:
        assert {row["series"] for row in drawn(page, "top:loss")} == {"logged", "guessed"}
        assert (
            card(page, "top:loss").query_selector(".remarks").inner_text()
            == "≈ times are estimated for guessed"
        )
