"""Headless Chromium for tests of pages. Import the fixtures `browser` and `page`."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("needs chromium on the PATH")
    # Scoped to the module because Playwright keeps an event loop running, which asyncio.run() refuses.
    with playwright.sync_playwright() as driver:
        playwright.expect.set_options(timeout=30_000)
        chromium = driver.chromium.launch(executable_path=executable)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A fresh page. An uncaught error in its scripts fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        yield page
    assert not errors


def expect_state(page, title):
    """Waits for this word in the display's banner."""
    from playwright.sync_api import expect

    expect(page.locator("#state h2")).to_have_text(title)
