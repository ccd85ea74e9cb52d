import errno
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest

from runstitch.config.display import SiteSettings
from runstitch.config.schema import Config
from runstitch.render import bundle, series, summaries
from runstitch.render.colors import PALETTE, assign_colors
from runstitch.render.heads import read_heads
from runstitch.render.names import short_labels, short_slugs, slug
from runstitch.render.site import Pulse, Site
from support.sites import Dashboard

WIDE = {f"metric{index}": lambda step, index=index: index + step / 7 for index in range(50)}


def stamps(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): (file.stat().st_ino, file.stat().st_mtime_ns) for file in files}


def rewritten_by(dashboard, action):
    before = stamps(dashboard.folder)
    action()
    return {name for name, stamp in stamps(dashboard.folder).items() if before.get(name) != stamp}


@pytest.fixture
def dashboard(tmp_path):
    return (
        Dashboard(tmp_path)
        .log("one", range(1, 201), **WIDE)
        .log("two", range(1, 4), 2, reward=float)
        .publish()
    )


def test_the_html_itself_lists_and_links_the_runs(arms):
    html = (arms.folder / "index.html").read_text()
    for text in ("Alpha control", 'href="runs/beta.html"', "1 retired job", "Simulated data"):
        assert text in html
    assert "DUE TO TIME LIMIT" in (arms.folder / "runs/alpha.html").read_text()


def test_a_new_step_rewrites_only_its_runs_head_and_page(dashboard):
    dashboard.log("one", [201], **WIDE)
    assert rewritten_by(dashboard, dashboard.publish) == {"data/one.js", "runs/one.html", "changes.js"}
    sizes = {file.name: file.stat().st_size for file in (dashboard.folder / "data").glob("one*")}
    assert sizes["one.js"] < sum(sizes.values()) / 2


def test_a_new_process_with_nothing_new_writes_nothing(dashboard):
    dashboard.site = Site(dashboard.folder, dashboard.config)
    assert rewritten_by(dashboard, dashboard.publish) == set()


def test_a_new_process_updates_the_overview_and_only_the_changed_run(dashboard):
    dashboard.site = Site(dashboard.folder, dashboard.config)
    changed = rewritten_by(dashboard, dashboard.log("two", [4], 2, reward=float).publish)
    assert changed == {
        "data/two.js",
        "runs/two.html",
        "index.html",
        "catalog.js",
        "changes.js",
        "values.js",
        "settings.js",
    }


def test_a_changed_configuration_rewrites_every_page(dashboard):
    dashboard.site = Site(dashboard.folder, Config(site=SiteSettings(title="Ablation")))
    dashboard.publish()
    assert all("Ablation" in page.read_text() for page in dashboard.folder.rglob("*.html"))


def test_missing_files_are_written_again(dashboard):
    for name in stamps(dashboard.folder):
        (dashboard.folder / name).unlink()
        dashboard.site.publish(dashboard.connection, dashboard.store.revisions())
        assert (dashboard.folder / name).exists()


@pytest.mark.parametrize(
    "damage", [b"", b"\xff" * 99, b"Files.receive([1]);\n", b'Files.receive({"entry":{"ru']
)
def test_a_new_process_replaces_damaged_data_files(dashboard, damage):
    names = ["data/one.js", "catalog.js", "changes.js"]
    good = [(dashboard.folder / name).read_bytes() for name in names]
    for name in names:
        (dashboard.folder / name).write_bytes(damage)
    dashboard.site = Site(dashboard.folder, dashboard.config)
    dashboard.publish()
    assert [(dashboard.folder / name).read_bytes() for name in names] == good


def test_a_run_that_is_gone_leaves_no_file_or_link(dashboard):
    (dashboard.folder / "notes.txt").write_text("the user's own")
    dashboard.site.publish(dashboard.connection, {"two": dashboard.store.revisions()["two"]})
    assert not [name for name in stamps(dashboard.folder) if "/one" in name]
    assert "one.html" not in (dashboard.folder / "index.html").read_text()
    assert (dashboard.folder / "notes.txt").exists()


def test_a_failed_write_leaves_the_last_good_site_and_the_next_publish_catches_up(dashboard):
    dashboard.log("a-small", [1], 3, reward=float).log("one", range(201, 900), **WIDE).scan()
    before, limits = stamps(dashboard.folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
            dashboard.site.publish(dashboard.connection, dashboard.store.revisions())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert stamps(dashboard.folder) == before
    assert {"data/one.js", "runs/a-small.html", "index.html"} <= rewritten_by(dashboard, dashboard.publish)


def test_files_respect_the_umask(dashboard):
    shutil.rmtree(dashboard.folder)
    earlier = os.umask(0o027)
    try:
        dashboard.publish().site.beat(Pulse("scan", 0, 0, "login1"))
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o777 for path in dashboard.folder.rglob("*")} == {0o640, 0o750}


def test_without_the_bundle_pages_name_the_cdn(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "BUNDLE", tmp_path / "absent.js")
    dashboard = Dashboard(tmp_path).log("one", [1], reward=float).publish()
    html = (dashboard.folder / "index.html").read_text()
    assert all(script in html for script in bundle.CDN_SCRIPTS)
    assert "assets/vega.js" not in html


def test_publishing_needs_neither_altair_nor_the_converter():
    code = "import sys, runstitch.render.site; print({'altair', 'vl_convert'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_names_that_differ_get_safe_file_names_that_differ():
    names = ["a/b", "a-b", "A-b", "a b", "../a-b", "", "\N{SNOWMAN}", "x" * 300, "x" * 301]
    for slugs in (list(map(slug, names)), short_slugs(names)):
        assert len({one.lower() for one in slugs}) == len(names)
        assert all(one[0].isalnum() and "/" not in one and len(one) < 64 for one in slugs)


def test_runs_keep_their_colours_and_the_most_recent_ones_differ():
    first = assign_colors({"b": ("", 1), "c": ("", 2)}, {})
    second = assign_colors({"a": ("", 3), "b": ("", 1), "c": ("", 2)}, first)
    assert first.items() < second.items()
    assert len(set(second.values())) == 3
    many = assign_colors({f"run{index}": ("", -index) for index in range(100)}, {})
    assert {many[f"run{index}"] for index in range(len(PALETTE))} == set(PALETTE)


def test_a_run_that_cannot_be_drawn_costs_no_other_its_page(dashboard, monkeypatch):
    def seams(report):
        if report.run == "one":
            raise MemoryError
        return []

    monkeypatch.setattr("runstitch.render.heads.seams", seams)
    dashboard.site = Site(dashboard.folder, Config(site=SiteSettings(transcripts=1)))
    changed = rewritten_by(dashboard, dashboard.log("three", [1], 3, reward=float).publish)
    assert {"runs/two.html", "runs/three.html"} <= changed
    assert "runs/one.html" in stamps(dashboard.folder).keys() - changed
    assert (
        "<code>one</code> could not be brought up to date: MemoryError"
        in (dashboard.folder / "index.html").read_text()
    )


def test_short_runs_share_their_queries_and_keep_their_own_series(tmp_path, monkeypatch):
    for module in (series, summaries):
        monkeypatch.setattr(module, "PIECE_POINTS", 20)
    dashboard, runs = Dashboard(tmp_path), {f"arm{n}": n for n in range(2, 12)}
    for run, n in runs.items():
        dashboard.log(run, range(1, n + 1), n, **{f"rewards/f{n % 2}/mean": lambda step, n=n: n * step})
    heads = read_heads(dashboard.publish().connection, dashboard.config, list(runs))
    for run, n in runs.items():
        metric = f"rewards/f{n % 2}/mean"
        assert heads[run].summary.components == {metric: f"f{n % 2}"}
        assert (heads[run].curves[metric].tally.last, heads[run].summary.trends[metric]) == (
            n * n,
            n * (n - 1),
        )


def test_short_labels_keep_what_tells_runs_apart():
    stem = "qwen2.5-7b-instruct-grpo-math-long-prompt"
    grid = [f"{stem}-{rate}-{stem}-{size}" for rate in ("lr1", "lr2") for size in ("b8", "b16")]
    trials = [f"train_{n}f3a_batch_size={n},epochs=50,learning_rate=0.00{n},decay=0.{n}" for n in range(3)]
    for names in (grid, trials, [stem], [stem, f"{stem}-v2", "tiny"]):
        short = {name: name for name in names} | short_labels({name: name for name in names})
        assert len(set(short.values())) == len(names)
        assert max(map(len, short.values())) <= 32
    assert all(word in short_labels({name: name for name in grid})[grid[0]] for word in ("lr1", "b8"))
