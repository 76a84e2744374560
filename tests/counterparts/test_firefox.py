"""The editor and the tower display in the system's own Firefox, driven through Marionette on loopback."""

import json
import os
import shutil
import subprocess

import pytest

from camera.synthetic import Scene
from edge.config.loading import load_config
from tests.support.broker import free_port, wait_until
from tests.support.camera_sites import view_table, write_site
from tests.support.editor import EditorProcess
from tests.support.tower import MARKUP, at_level, direction, said, tower, with_taf  # noqa: F401

marionette = pytest.importorskip("marionette_driver.marionette")
Keys = pytest.importorskip("marionette_driver.keys").Keys
pytestmark = pytest.mark.slow

_OFF = """
    app.normandy.enabled app.update.auto browser.newtabpage.enabled browser.region.update.enabled
    browser.safebrowsing.downloads.enabled browser.safebrowsing.malware.enabled
    browser.safebrowsing.phishing.enabled browser.search.update datareporting.healthreport.uploadEnabled
    datareporting.policy.dataSubmissionEnabled datareporting.usage.uploadEnabled dom.push.connection.enabled
    extensions.getAddons.cache.enabled extensions.systemAddon.update.enabled extensions.update.enabled
    media.gmp-manager.updateEnabled network.captive-portal-service.enabled
    network.connectivity-service.enabled network.prefetch-next toolkit.telemetry.enabled
    toolkit.telemetry.unified
"""
NO_BACKGROUND_NETWORKING = dict.fromkeys(_OFF.split(), False) | {
    "browser.region.network.url": "",
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Firefox:
    def __init__(self, client):
        self.client = client

    def open(self, url):
        self.client.navigate(url)
        self.run("window.errors = []")
        self.run("addEventListener('error', (event) => errors.push(event.message))")
        self.run("addEventListener('unhandledrejection', (event) => errors.push(String(event.reason)))")

    def run(self, script, *arguments):
        return self.client.execute_script(script, arguments, sandbox=None)

    def resize(self, width, height):
        frame = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.client.set_window_rect(width=width + frame[0], height=height + frame[1])
        wait_until(lambda: self.run("return [innerWidth, innerHeight]") == [width, height], "the new size")

    def shows(self, selector, text=""):
        script = "return [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
        return any(text in found for found in self.run(script + ".map((e) => e.textContent)", selector))

    def expect(self, selector, text=""):
        wait_until(lambda: self.shows(selector, text), f"{text!r} in {selector}", 60)

    def click(self, selector):
        self.expect(selector)
        self.client.find_element("css selector", selector).click()

    def type(self, text):
        self.client.actions.sequence("key", "keyboard").send_keys(text).perform()

    def control(self, letter):
        keys = self.client.actions.sequence("key", "keyboard")
        keys.key_down(Keys.CONTROL).send_keys(letter).key_up(Keys.CONTROL).perform()

    def drag(self, box):
        """From one corner to the other, in the pixels of the editor's picture."""
        script = """const point = new DOMPoint(...arguments).matrixTransform(picture.getScreenCTM());
            return [Math.round(point.x), Math.round(point.y)]"""
        start, end = self.run(script, *box[:2]), self.run(script, *box[2:])
        mouse = self.client.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*start).pointer_down().pointer_move(*end, duration=100).pointer_up().perform()


@pytest.fixture(scope="module")
def speaker(tmp_path_factory):
    """The socket of a sound server that plays to nothing, if there is one. Firefox is mute without it."""
    home = tmp_path_factory.mktemp("sound")
    path = home / "socket"
    if shutil.which("pulseaudio") is None:
        yield path
        return
    modules = "module-null-sink", f"module-native-protocol-unix socket={path} auth-anonymous=1"
    command = ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={module}" for module in modules)]
    with subprocess.Popen(command, env={"HOME": home, "PATH": os.environ["PATH"]}) as process:
        try:
            wait_until(path.exists, "the sound server")
            yield path
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def client(tmp_path_factory, speaker):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("needs firefox-esr on the PATH")
    profile, port = tmp_path_factory.mktemp("firefox"), free_port()
    preferences = NO_BACKGROUND_NETWORKING | {"marionette.port": port}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    )
    command = [executable, "--headless", "--marionette", "--no-remote", "--profile", profile]
    environment = {
        "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
        "MOZ_CRASHREPORTER_DISABLE": "1",
        "HOME": str(profile),
        "PULSE_SERVER": f"unix:{speaker}",
    }
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            client = marionette.Marionette("127.0.0.1", port=port)
            client.start_session(timeout=120)
            yield client
            client.delete_session()
        finally:
            process.terminate()


@pytest.fixture
def firefox(client):
    firefox = Firefox(client)
    firefox.resize(1440, 900)
    yield firefox
    errors = firefox.run("return window.errors")
    client.navigate("about:blank")
    assert not errors


def test_a_survey_in_the_editor(firefox, tmp_path):
    scene = Scene(1)
    view = view_table(scene, "N", tmp_path)
    first, second = scene.landmarks[:2]
    del view["landmark"][1]
    site = write_site(tmp_path, view=[view])
    with EditorProcess(site) as editor:
        firefox.open(editor.url)
        firefox.expect("#add:enabled")
        firefox.click("#list .good")
        firefox.type(Keys.DOWN + Keys.DELETE)
        firefox.control("z")
        firefox.drag(second.box)
        firefox.type(f"hangar{Keys.ENTER}1.125 km")
        firefox.expect("#list .good", "hangarday and night1.125 km")

        firefox.open(editor.url)
        firefox.expect("#status", "restored")
        firefox.click("#references :nth-child(2)")
        firefox.expect("image[href$='/1']")
        firefox.control("s")
        firefox.expect("#status", "Saved.")
    moved, *others, hangar = load_config(site).camera.view[0].landmark
    assert (moved.box[1], others) == (first.box[1] + 1, scene.landmarks[2:])
    assert (hangar.name, hangar.distance_m) == ("hangar", 1125)
    assert hangar.box == pytest.approx(second.box, abs=1)


def test_the_display_follows_the_weather_and_notices_silence(firefox, tower, tmp_path):  # noqa: F811
    clear = said(tmp_path, 20_000)
    tower.publish(clear)
    firefox.open(tower.url)
    firefox.expect("#state h2", "NO ALERT")
    firefox.click("#name")
    tower.publish(at_level(clear, "warning"))
    firefox.expect("#state h2", "WARNING")
    firefox.click("#acknowledge")
    wait_until(lambda: not firefox.shows("#acknowledge"), "the acknowledgement")
    tower.stop()
    firefox.expect("#state h2", "NO DATA")
    firefox.expect("#mor", "///")
    tower.start()
    tower.publish(said(tmp_path, 150))
    firefox.expect("#mor", "150")


def test_a_warning_sounds_once_the_page_has_been_touched(firefox, speaker, tower, tmp_path):  # noqa: F811
    if not speaker.exists():
        pytest.skip("needs pulseaudio on the PATH")
    tower.publish(at_level(said(tmp_path, 20_000), "warning"))
    firefox.open(tower.url)
    firefox.expect("#state h2", "WARNING")
    firefox.run("""const start = OscillatorNode.prototype.start;
        OscillatorNode.prototype.start = function (when) {
            this.addEventListener("ended", () => { window.played = true; });
            start.call(this, when);
        };""")
    firefox.click("#sound")
    wait_until(lambda: firefox.run("return window.played"), "a tone to end", 60)
    assert not firefox.shows("#sound")


def test_the_display_fits_monitors_in_fog(firefox, tower, tmp_path):  # noqa: F811
    views = [direction("N", 0, 100, "between", 200, MARKUP), direction("S", 180, 3000)]
    tower.publish(with_taf(said(tmp_path, 150, directions=views)))
    firefox.open(tower.url)
    firefox.expect("#hours", "TAF")
    for width, height in ((1920, 1080), (1280, 720)):
        firefox.resize(width, height)
        for part in ("#mor", "#chart svg", "#compass svg", "#chance-table", "#advisory"):
            firefox.expect(part)
        size = "const page = document.documentElement; return [page.scrollWidth, page.scrollHeight]"
        assert firefox.run(size) == [width, height]
    firefox.click("#open-forecasts")
    firefox.expect("#panel")
    firefox.type(Keys.ESCAPE)
    wait_until(lambda: not firefox.shows("#panel"), "the panel to close")
