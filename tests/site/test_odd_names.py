"""Text from logs and settings stays text."""

import xml.etree.ElementTree as ElementTree

import pytest

from runstitch.export.figures import export_figures
from runstitch.export.single_page import export_single_page
from support.browser import drawn, listed, visit
from support.sites import Dashboard

MARKUP = "</script><!--<img src=x onerror=window.ran=1>"
METRICS = [MARKUP, "a.b[0]", "'+datum.x+'", "if", "{{ 7*7 }} {run}", "__proto__", "constructor", "../../up"]
RUNS = [
    "<img src=x onerror=window.ran=1>",
    'it\'s "50%" #1?',
    "\N{SNOWMAN} back\\slash",
    "constructor",
    "index",
]


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    dashboard = Dashboard(
        tmp_path_factory.mktemp("names"),
        runs={"index": {"label": MARKUP, "color": 'red" onload="window.ran=1'}},
        metrics={"constructor": {"note": MARKUP}},
        site={"title": MARKUP},
    )
    ending = f"torch.OutOfMemoryError: CUDA out of memory. {MARKUP}\n"
    for job, run in enumerate(RUNS, 1):
        dashboard.log(run, [1, 2], job, ending=ending, **dict.fromkeys(METRICS, float))
    return dashboard.publish([MARKUP])


@pytest.mark.parametrize("is_single_file", [False, True])
def test_odd_names_are_shown_as_they_are(browser, dashboard, tmp_path, is_single_file):
    url = dashboard.url()
    if is_single_file:
        url = export_single_page(dashboard.connection, dashboard.config, tmp_path / "all.html")[0].as_uri()
    labels = dashboard.column("select label from runs")
    with visit(browser, url) as page:
        assert sorted(listed(page)) == sorted(labels)
        for metric in METRICS:
            assert len(drawn(page, metric)) == 2 * len(RUNS)
        assert sorted(page.locator("#gallery .card h3").all_text_contents()) == sorted(METRICS)
        for label in (RUNS[1], MARKUP):
            assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
            page.locator("#runs").get_by_text(label, exact=True).click()
            page.wait_for_selector("#jobs pre")
            assert page.text_content("h1") == label
            assert MARKUP in page.text_content("#jobs")
            assert len(drawn(page, MARKUP)) == 2
            assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
            page.click(".brand")


def test_figures_keep_odd_names_as_text_and_stay_in_their_folder(dashboard, tmp_path):
    written = export_figures(dashboard.connection, dashboard.config, tmp_path / "figures", RUNS[:1], "svg")
    assert {file for file in tmp_path.rglob("*") if file.is_file()} == set(written)
    assert all(tmp_path / "figures" in file.resolve().parents for file in written)
    texts = {text for file in written for text in ElementTree.parse(file).getroot().itertext()}
    assert {*METRICS, RUNS[0]} <= texts
