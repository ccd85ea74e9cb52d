"""Measures publishing the site and opening it, beside the same charts in plain Vega-Lite.

    python benchmarks/pages.py [--workloads arms long many]

Needs `chromium` on PATH. Browser times are wall time, the median of five loads; the others are CPU time.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import sync_playwright

from runstitch.config.schema import Config
from runstitch.render.bundle import BUNDLE
from runstitch.render.site import Pulse, Site
from runstitch.store.snapshot import open_snapshot

HEADLINE = [
    "reward/avg_raw_reward",
    "reward/avg_pass_at_8",
    "policy/final_loss",
    "policy/policy_entropy",
    "policy/policy_kl",
    "policy/raw_grad_norm",
]
WORKLOADS = {"arms": (6, 2000, 100), "long": (1, 1_000_000, 10), "many": (2000, 100, 10)}
"""Runs, steps and metrics."""
BEGAN = datetime.now().replace(microsecond=0) - timedelta(days=12)
TIME_THE_CHARTS = """window.drawnAt = [];
(function check() {
    const drawn = document.querySelectorAll('.vega-embed:has(.mark-line path)').length;
    while (drawnAt.length < drawn) drawnAt.push(performance.now() / 1000);
    requestAnimationFrame(check);
})()"""
WHEN_COUNTED = """entry => [...document.querySelectorAll('.legend')]
    .some(legend => legend.textContent.includes(entry)) && Date.now() / 1000"""


def write_log(logs: Path, run: int, steps: range, metrics: int) -> None:
    names = [*HEADLINE, *(f"group{index % 8}/metric_{index}" for index in range(metrics - len(HEADLINE)))]
    noise = np.random.default_rng([run, steps.start]).normal(0, 0.05, (len(steps), metrics))
    file = logs / f"arm{run}" / "logs" / f"arm{run}_{1000 + run}.out"
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as log:
        for step, row in zip(steps, noise, strict=True):
            values = dict(zip(names, (row + step / (step + 300 + 20 * run)).tolist(), strict=True))
            when = BEGAN + timedelta(seconds=step)
            log.write(
                f"{when}.000 | INFO | WANDB_MIRROR kind=train step={step} metrics={json.dumps(values)}\n"
            )


def publish(site: Site, folder: Path, tokens: dict[str, str]) -> tuple[float, int]:
    """Scans the logs, then returns the CPU seconds and bytes that `site` needs to catch up."""
    scan = [sys.executable, "-m", "runstitch", "scan", folder / "logs", "--out", folder / "out"]
    subprocess.run(scan, check=True, stdout=subprocess.DEVNULL)
    with open_snapshot(folder / "out") as connection:
        runs = [run for (run,) in connection.execute("select run from runs").fetchall()]
        began, cpu = time.time_ns(), time.process_time()
        site.publish(connection, dict.fromkeys(runs, "") | tokens)
        cpu = time.process_time() - cpu
    files = [file.stat() for file in (folder / "site").rglob("*") if file.is_file()]
    return cpu, sum(file.st_size for file in files if file.st_mtime_ns >= began)


def time_to_draw(browser, file: Path) -> str:
    loads = []
    for _ in range(5):
        page = browser.new_page(viewport={"width": 1440, "height": 1100})
        page.add_init_script(TIME_THE_CHARTS)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        requested = set()
        page.on("request", lambda request, urls=requested: urls.add(Path(urlsplit(request.url).path)))
        page.goto(file.as_uri())
        page.wait_for_function("drawnAt.length >= 6")
        metrics = {one["name"]: one["value"] for one in devtools.send("Performance.getMetrics")["metrics"]}
        loads.append([*page.evaluate("[drawnAt[0], drawnAt[5]]"), metrics["TaskDuration"]])
        data = sum(one.stat().st_size for one in requested if one.parent.name != "assets" and one != BUNDLE)
        page.close()
    first, sixth, cpu = map(statistics.median, zip(*loads, strict=True))
    return (
        f"first chart after {first:.2f} s, six after {sixth:.2f} s ({cpu:.2f} s CPU in the page's thread),"
        f" from {data / 1e6:.2f} MB of data"
    )


def write_plain_page(folder: Path) -> Path:
    """The headline charts with every point inline, raw under smoothed."""
    encoding = {"x": {"field": "step", "type": "quantitative"}, "color": {"field": "run"}}
    layers = [
        {
            "mark": {"type": "line", "opacity": opacity},
            "encoding": {"y": {"field": y, "type": "quantitative"}},
        }
        for y, opacity in (("value", 0.25), ("ema", 1))
    ]
    html = f'<meta charset="utf-8"><script src="{BUNDLE.as_uri()}"></script>'
    with open_snapshot(folder / "out") as connection:
        for index, metric in enumerate(HEADLINE):
            rows = connection.execute("select run, step, value, ema from smoothed where metric = ?", [metric])
            values = [dict(zip(("run", "step", "value", "ema"), row, strict=True)) for row in rows.fetchall()]
            spec = {
                "width": 380,
                "height": 200,
                "data": {"values": values},
                "encoding": encoding,
                "layer": layers,
            }
            embed = f"vegaEmbed('#c{index}', {json.dumps(spec)}, {{renderer: 'svg'}})"
            html += f'<div id="c{index}"></div><script>{embed}</script>'
    (folder / "plain.html").write_text(html)
    return folder / "plain.html"


def measure(browser, folder: Path, runs: int, steps: int, metrics: int, beside_plain: bool = False) -> None:
    for run in range(runs):
        write_log(folder / "logs", run, range(1, steps + 1), metrics)
    site = Site(folder / "site", Config())
    results = {"publish everything": publish(site, folder, {})}
    # The last run is among those that a crowded overview charts.
    live, updates, delays = f"arm{runs - 1}", [], []
    site.beat(Pulse("watching", time.time(), 3600, "benchmark"))
    page = browser.new_page(viewport={"width": 1440, "height": 1100})
    page.goto((folder / "site" / "index.html").as_uri())
    for step in range(steps + 1, steps + 6):
        write_log(folder / "logs", runs - 1, range(step, step + 1), metrics)
        updates.append(publish(site, folder, {live: str(step)}))
        seen_at = page.wait_for_function(WHEN_COUNTED, arg=f"{live}({step:,})").json_value()
        delays.append(seen_at - (folder / "site" / "changes.js").stat().st_mtime)
    page.close()
    results["publish one new step"] = tuple(map(statistics.median, zip(*updates, strict=True)))
    results["publish nothing new"] = publish(site, folder, {live: str(step)})
    lines = [f"{name}: {cpu:.3f} s CPU, {size / 1000:,.0f} kB" for name, (cpu, size) in results.items()]
    lines.append(f"a published point is drawn after {statistics.median(delays):.2f} s")
    lines.append(f"overview: {time_to_draw(browser, folder / 'site' / 'index.html')}")
    if beside_plain:
        lines.append(f"plain Vega-Lite: {time_to_draw(browser, write_plain_page(folder))}")
    print(f"{runs} runs x {steps:,} steps x {metrics} metrics", *lines, sep="\n    ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs and sites")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in options.workloads:
            folder = (options.keep or Path(scratch)).absolute() / name
            measure(browser, folder, *WORKLOADS[name], beside_plain=name == "arms")


if __name__ == "__main__":
    main()
