"""One browser tab for all the tests of the HTML view."""

import shutil
from functools import cache
from itertools import count

import pytest

from synrd_pytest import Results
from tests.report.pages import LAPTOP


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def saved(tmp_path_factory):
    """The address of the report of what a function returns, which is written once."""
    folder, numbers = tmp_path_factory.mktemp("reports"), count()

    @cache
    def saved(make):
        path = folder / f"{next(numbers)}.html"
        Results(make()).save(path)
        return path.as_uri()

    return saved


@pytest.fixture(scope="package")
def tab(browser):
    """A page, and all that it logged or asked for beside a report."""
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request",
        lambda asked: (
            asked.is_navigation_request()
            or asked.url.startswith("data:")
            or faults.append(asked.url)
        ),
    )
    return page, faults


@pytest.fixture
def show(tab, saved):
    """Open a report afresh, and fail if it asks for another file or logs anything."""
    page, faults = tab
    faults.clear()

    def show(make, address="", viewport=LAPTOP, color_scheme="light"):
        page.goto("about:blank")
        page.set_viewport_size(viewport)
        page.emulate_media(media="screen", color_scheme=color_scheme)
        page.goto(saved(make) + address)
        return page

    yield show
    assert not faults
