"""Drives the Chromium on PATH with Playwright."""

import contextlib
import shutil

import pytest
from playwright.sync_api import sync_playwright


@contextlib.contextmanager
def chromium():
    executable = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not executable:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        yield browser
        browser.close()


@contextlib.contextmanager
def visit(browser, url, width=1440, height=1000, expected=None, **options):
    """A page that fails the test if it logs an error or a warning, or asks another host for anything."""
    page = browser.new_page(viewport={"width": width, "height": height}, **options)
    page.set_default_timeout(20_000)
    complaints = []
    origin = "/".join(url.split("/")[:3]) + "/"
    page.on(
        "console", lambda message: message.type in ("error", "warning") and complaints.append(message.text)
    )
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("request", lambda request: request.url.startswith(origin) or complaints.append(request.url))
    try:
        page.goto(url)
        yield page
    finally:
        page.close()
        assert not [one for one in complaints if not (expected and expected in one)], complaints


def card(page, key):
    """The card of a metric, or of a role as `top:ROLE`, once it is in view and drawn."""
    find = "key => [...document.querySelectorAll('.card')].find(card => card.dataset.key === key)"
    element = page.wait_for_function(find, arg=key).as_element()
    element.evaluate("card => card.scrollIntoView({block: 'center'})")
    page.wait_for_function("card => card.ariaBusy === 'false'", arg=element)
    return element


def drawn(page, key, line="smooth"):
    """The rows that Vega holds for one kind of line of a card, or for None if it has no lines."""
    rows = card(page, key).evaluate("({card}) => card.chart.embedded.view.data('rows')")
    return [row | {"series": row.get("series", "").strip()} for row in rows if row.get("line") == line]


def marks(page, key, kind):
    """What Vega has drawn on a card with one kind of mark, such as `area` or `text`."""
    find = """({card}, kind) => card.chart.embedded.view.scenegraph().root.items.flatMap(function find(item) {
        return item.mark.marktype === kind
            ? [{...item.datum, left: item.x, top: item.y, label: item.text, shape: item.shape}]
            : (item.items ?? [])
                .flatMap(mark => mark.role.startsWith('axis') ? [] : mark.items.flatMap(find));
    })"""
    return card(page, key).evaluate(find, kind)


def domain(page, key, axis):
    return card(page, key).evaluate("({card}, axis) => card.chart.domain(axis)", axis)


def listed(page):
    page.wait_for_selector("#runs .label")
    return page.locator("#runs tbody a").all_text_contents()
