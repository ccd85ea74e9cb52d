import contextlib
import functools
import http.server
import shutil
import subprocess
import threading
import time

from runstitch.render.site import Pulse
from support.browser import card, drawn, visit
from support.commands import COMMAND, wait_until
from support.logs import resumed
from support.sites import Dashboard


@contextlib.contextmanager
def serving(handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def curve(page, key="top:reward"):
    return card(page, key).evaluate("({card}) => card.plot.curves.flatMap(curve => [...curve.raw])")


def test_an_appended_line_reaches_the_open_page_and_the_view_stays(browser, tmp_path):
    dashboard = Dashboard(tmp_path).log("arm", range(1, 11), reward=float).log("other", [1], 2, reward=float)
    command = [*COMMAND, "watch", dashboard.logs, "--out", dashboard.out, "--no-events", "--poll", "0.2"]
    with subprocess.Popen(command, cwd=tmp_path) as daemon:
        try:
            wait_until((dashboard.folder / "changes.js").exists)
            with visit(browser, dashboard.url("index.html#zoom=5,15&hide=other"), height=500) as page:
                assert max(row["x"] for row in drawn(page, "top:reward")) == 10
                page.wait_for_selector("#freshness:has-text('Live ·')")
                scrolled = page.evaluate("window.wasNotReloaded = true, scrollY")
                dashboard.log("arm", [11], reward=float)
                wait_until(lambda: max(row["x"] for row in drawn(page, "top:reward")) == 11)
                assert page.inner_text("[data-slug=arm] .step").strip() == "11"
                assert page.evaluate("[wasNotReloaded, scrollY]") == [True, scrolled]
                assert card(page, "top:reward").evaluate(
                    "({card}) => [card.plot.xDomain, card.plot.curves.length]"
                ) == [[5, 15], 1]
                daemon.terminate()
                page.wait_for_selector("#outage:has-text('was stopped')")
        finally:
            daemon.terminate()


def test_an_open_page_follows_tails_new_packs_rollbacks_and_new_runs(browser, tmp_path):
    dashboard = Dashboard(tmp_path).log("arm", range(1, 5001), reward=float).publish()
    with visit(browser, dashboard.url()) as page:
        for change in (
            lambda: dashboard.log("arm", range(5001, 5004), reward=float),
            lambda: dashboard.log("arm", range(5004, 9500), reward=float),
            lambda: dashboard.log("arm", range(101, 9600), 2, resumed(100), reward=lambda step: -step),
            lambda: dashboard.log("new", [1], 3, reward=float),
        ):
            curve(page)
            change().publish()
            expected = dashboard.column("select value from curves order by run, step")
            wait_until(lambda expected=expected: curve(page) == expected)


def test_an_empty_site_fills_when_the_first_run_arrives(browser, tmp_path):
    dashboard = Dashboard(tmp_path).publish()
    with visit(browser, dashboard.url()) as page:
        page.wait_for_selector("text=No metrics have been found yet")
        dashboard.log("arm", [1, 2], reward=float).publish(["The config has an error"])
        assert curve(page) == [1, 2]
        assert page.inner_text("#notices") == "The config has an error"


def test_a_silent_daemon_is_called_dead_until_it_beats_again_even_with_a_wrong_clock(browser, tmp_path):
    dashboard = Dashboard(tmp_path).log("arm", [1], reward=float).publish()
    dashboard.site.beat(Pulse("watching", time.time() - 3600, 30, "login2"))
    with visit(browser, dashboard.url("runs/arm.html")) as page:
        page.wait_for_selector("#outage:has-text('login2 last gave a sign of life 60 min ago')")
        dashboard.site.beat(Pulse("watching", time.time() - 3570, 30, "login2"))
        page.wait_for_selector("#outage", state="hidden")


def test_a_moved_site_works_under_a_sub_path_of_a_web_server(browser, arms, tmp_path):
    shutil.copytree(arms.folder, tmp_path / "some one" / "site")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with serving(handler) as address, visit(browser, f"{address}some%20one/site/") as page:
        assert len(curve(page)) == 60 + 35 + 32
        page.click("#runs a:text-is('gamma')")
        assert len(curve(page)) == 32


def test_trouble_and_new_alerts_show_in_the_sticky_bar_and_the_title(browser, tmp_path):
    dashboard = Dashboard(tmp_path).log("arm", range(1, 9), reward=float, loss=float, kl=float).publish()
    dashboard.site.beat(Pulse("watching", time.time(), 30, "login2"))
    with visit(browser, dashboard.url(), height=400) as page:
        page.focus("[data-slug=arm] a")
        card(page, "reward")
        crash = (
            "torch.OutOfMemoryError: CUDA out of memory.\nsrun: error: n1: task 0: Exited with exit code 1\n"
        )
        dashboard.log("arm", [9], ending=crash, reward=float).publish()
        dashboard.site.beat(Pulse("stopped", time.time(), 0, "login2"))
        page.wait_for_function("document.title === 'Daemon stopped · 1 new alert · runstitch'")
        assert page.evaluate("scrollY") > 400
        for name, text in {"#freshness": "Daemon stopped", "#news": "job failed in arm"}.items():
            assert text in page.inner_text(name)
            assert 0 < page.locator(name).bounding_box()["y"] < 40
        assert page.inner_text("[data-slug=arm] .step") == "9"
        assert page.evaluate("document.activeElement.matches('[data-slug=arm] a')")
        page.get_by_label("Dismiss").click()
        assert page.title() == "Daemon stopped · runstitch"


def test_a_refused_request_is_told_at_once_and_tried_again(browser, arms):
    refused = ["/data/beta.js"]

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403) if self.path.startswith(tuple(refused)) else super().do_GET()

    with (
        serving(functools.partial(Handler, directory=arms.folder)) as address,
        visit(browser, address, expected="status of 403") as page,
    ):
        page.wait_for_selector("#missing:has-text('The data of beta could not be loaded')")
        assert {row["series"] for row in drawn(page, "top:reward")} == {"alpha", "gamma"}
        refused[:] = ["/changes.js", "/pulse.js"]
        page.wait_for_selector("#matched th:has-text('beta')")
        assert len({row["series"] for row in drawn(page, "top:reward")}) == 3
        assert page.is_hidden("#missing")
        page.wait_for_selector("#outage:has-text('The server refuses')")
        assert page.title().startswith("Disconnected")
        refused.clear()
        page.wait_for_selector("#outage", state="hidden")
