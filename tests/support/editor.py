"""A real `fogwatch camera edit` process, and a technician's hands on its page."""

import subprocess

import pytest

from edge.config.loading import load_config
from tests.support.box import FOGWATCH

expect = pytest.importorskip("playwright.sync_api").expect


class EditorProcess:
    """After a restart it has the same port, unless `port` is set to 0 again."""

    def __init__(self, site):
        self.site = site
        self.port = 0

    def start(self):
        command = [FOGWATCH, "camera", "edit", "--config", self.site, "--port", str(self.port)]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        with self._process.stdout as output:
            self.url = output.readline().strip()
        self.port = int(self.url.split("/")[2].partition(":")[2])
        return self

    def stop(self):
        self._process.kill()
        self._process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


def open_editor(page, url):
    page.goto(url)
    expect(page.locator("#no-picture")).to_be_hidden()
    expect(page.locator("#references button").first).to_contain_text("Day")
    return page


def row(page, name):
    return page.locator("#list button").filter(has=page.get_by_text(name, exact=True))


def on_screen(page, x, y):
    script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    point = page.locator("#picture").evaluate(script, [x, y])
    return round(point["x"]), round(point["y"])


def drag(page, start, end):
    page.mouse.move(*on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *end), steps=3)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def save(page, site, view_index=0):
    press(page, "Control+s")
    expect(page.locator("#status")).to_contain_text("Saved.")
    return load_config(site).camera.view[view_index].landmark
