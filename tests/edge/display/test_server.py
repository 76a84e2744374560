"""`fogwatch display` and `fogwatch status` against a real broker."""

import asyncio
import base64
import json
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import make_mocked_request

from edge.display.hosts import host_guard
from edge.display.streams import MAX_PAGES
from tests.support.box import fogwatch
from tests.support.broker import Mosquitto, program, wait_until
from tests.support.tower import Tower, said


def has_title(title):
    return lambda parts: parts["banner"]["title"] == title


def status_of(tower, path="/", method="GET", **headers):
    with tower.request(path, method, **headers) as response:
        return response.status


def test_it_is_on_loopback_and_answers_only_to_its_own_names(tmp_path):
    with Mosquitto(tmp_path) as broker, Tower(tmp_path, broker, "--allow-host", "Fog.example") as tower:
        assert tower.url.startswith("http://127.0.0.1:")
        for host in ("localhost:8080", "127.0.0.1", "[::1]:8080", "fog.example"):
            assert status_of(tower, Host=host) == 200
        for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "192.0.2.1"):
            assert {status_of(tower, path, Host=host) for path in ("/", "/events", "/metrics")} == {403}
        assert status_of(tower, method="POST") == 405
        assert {status_of(tower, path) for path in ("/../server.py", "/absent.js", "/picture")} == {404}
        with tower.request("/") as response:
            assert "default-src 'self'" in response.headers["Content-Security-Policy"]

        taken = fogwatch("display", "--config", tower.config_path, "--port", tower.port)
        assert taken.returncode == 1 and taken.stderr.count("\n") == 1 and "--port" in taken.stderr

        frames = tower.frames()
        next(frames)
        tower.process.terminate()
        assert tower.process.wait(60) == 0


def test_on_a_network_it_answers_to_addresses_and_its_own_name_but_no_other():
    async def answer(_):
        return web.Response()

    def ask(host):
        request = make_mocked_request("GET", "/", {"Host": host})
        return asyncio.run(host_guard([], on_loopback=False)(request, answer)).status

    assert ask("192.0.2.1:8080") == ask(socket.gethostname()) == 200
    with pytest.raises(web.HTTPForbidden):
        ask("other.example")


def test_a_lost_broker_withdraws_everything_until_the_box_speaks_again(tower, tmp_path):
    fog = said(tmp_path, 120)
    tower.publish(fog)
    shown = tower.frame_where(lambda parts: has_title("LOW VISIBILITY")(parts) and parts["observation"])
    assert shown["observation"]["mor"] == "120"
    tower.broker.stop()
    parts = tower.frame_where(has_title("NO DATA"))
    assert "broker" in parts["banner"]["headline"]
    assert parts["observation"] is parts["nowcast"] is parts["health"] is None
    tower.broker.start()
    tower.frame_where(lambda parts: "Nothing has been heard" in parts["banner"]["headline"])
    tower.publish(fog)
    tower.frame_where(has_title("LOW VISIBILITY"))


@pytest.mark.slow
def test_the_password_reaches_the_broker_and_no_page(tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", passwords, "tower", "right-secret"], check=True)
    with Mosquitto(tmp_path, f"password_file {passwords}") as broker:
        for password, expected in (
            ("wrong-secret", "refuses"),
            ("right-secret", "Nothing has been heard"),
        ):
            tower = Tower(tmp_path, broker)
            (tmp_path / "password").write_text(password)
            with tower.config_path.open("a") as file:
                file.write('username = "tower"\npassword_file = "password"\n')
            with tower:
                parts = tower.frame_where(lambda parts, words=expected: words in json.dumps(parts))
                assert "secret" not in json.dumps(parts)


@pytest.mark.slow
def test_it_logs_in_as_its_own_user_beside_the_box(tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", passwords, "tower", "secret"], check=True)
    (tmp_path / "password").write_text("secret")
    with Mosquitto(tmp_path, f"password_file {passwords}") as broker:
        tower = Tower(tmp_path, broker, "--username", "tower", "--password-file", tmp_path / "password")
        with tower.config_path.open("a") as file:
            file.write('username = "box"\npassword_file = "only-for-the-box"\n')
        with tower:
            tower.frame_where(lambda parts: "Nothing has been heard" in parts["banner"]["headline"])


def test_metrics_and_pictures_go_with_the_box(tower, tmp_path):
    fog = said(tmp_path, 120)
    fog["health"]["sensors"][0]["name"] = 'a"b\\c\nd'
    picture = fog["status"] | {"direction": "N", "jpeg": base64.b64encode(b"\xff\xd8").decode()}
    tower.publish(fog | {"picture/N": picture, "camera": b"{"})
    wait_until(lambda: tower.metrics()["display_refused_messages_total"] == 1)
    metrics = tower.metrics()
    assert metrics['mor_meters{site="test"}'] == 120
    assert metrics['alert_level{site="test",level="active"}'] == 1
    assert metrics['rvr_meters{site="test",runway="27",position="touchdown"}'] >= 120
    assert metrics['forecast_probability{site="test",event="vis_le_300",lead_min="10"}'] > 0.5
    assert metrics[r'sensor_up{site="test",sensor="a\"b\\c\nd"}'] == 1
    with tower.request("/picture?site=test&topic=picture/N") as response:
        assert response.read() == b"\xff\xd8"

    tower.publish({"status": {"state": "offline"}})
    wait_until(lambda: tower.metrics()['up{site="test"}'] == 0)
    assert tower.metrics()['alert_level{site="test",level="unknown"}'] == 1
    assert not [name for name in tower.metrics() if "meters" in name or "probability" in name]
    assert status_of(tower, "/picture?site=test&topic=picture/N") == 404


def test_pages_are_limited_and_closed_ones_make_room(tower):
    with ExitStack() as pages:
        assert {pages.enter_context(tower.request("/events")).status for _ in range(MAX_PAGES)} == {200}
        assert status_of(tower, "/events") == 503
    wait_until(lambda: tower.metrics()["display_pages"] == 0)


@pytest.mark.slow
def test_a_page_that_stops_reading_is_dropped_and_delays_no_other(tower, tmp_path):
    fog = said(tmp_path, 120)
    tower.publish(fog)
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", tower.port))
        stalled.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        frames = tower.frames()
        for number in range(12):  # more than the kernel will buffer
            reasons = [f"{number}.", "X" * 900_000 + "."]
            tower.publish({"alert": fog["alert"] | {"reasons": reasons}})
            next(parts for parts in frames if parts["banner"]["reasons"] == reasons)
        wait_until(lambda: next(frames) and tower.metrics()["display_pages"] == 1)


@pytest.fixture
def office(tmp_path):
    """A broker and a configuration, with no display running."""
    with Mosquitto(tmp_path) as broker:
        yield Tower(tmp_path, broker)


def test_status_prints_the_same_picture(office, tmp_path):
    office.publish(said(tmp_path, 120))
    office.publish({"status": {"state": "offline"}}, "other")
    own = fogwatch("status", "--config", office.config_path)
    assert own.returncode == 0 and "other" not in own.stdout
    for words in ("LOW VISIBILITY", "MOR         120 m", "RVR 27      TDZ", "≤ 300 m", "Advisory"):
        assert words in own.stdout
    every = fogwatch("status", "--config", office.config_path, "--all")
    assert every.returncode == 3 and "BOX OFFLINE" in every.stdout and "LOW VISIBILITY" in every.stdout


@pytest.mark.slow
def test_status_shows_no_old_numbers(office, tmp_path):
    office.publish(said(tmp_path, 12_345, time.time() - 600))
    result = fogwatch("status", "--config", office.config_path, "--wait", 0.2)
    assert result.returncode == 3 and "NO DATA" in result.stdout and "12345" not in result.stdout
    office.broker.stop()
    result = fogwatch("status", "--config", office.config_path)
    assert result.returncode == 1 and result.stderr.count("\n") == 1 and "cannot reach" in result.stderr
