"""Frames from GStreamer's RTSP server, which `.ci/counterparts` installs. It stays on loopback."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge.cameras.equipment import Equipment
from tests.support.camera_sites import settings_of
from tests.support.simulators.server import PASSWORD, USERNAME

PYTHON = os.environ.get("FOGWATCH_GSTREAMER_PYTHON")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PYTHON, reason="run it with .ci/counterparts")]

# Whether blue, green and red are on: white, yellow, cyan, green, magenta, red, blue.
COLOUR_BARS = [[1, 1, 1], [0, 1, 1], [1, 1, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1], [1, 0, 0]]


@contextmanager
def stream(codec, scheme):
    command = [PYTHON, Path(__file__).with_name("rtsp_server_main.py"), codec, scheme, USERNAME, PASSWORD]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield f"rtsp://127.0.0.1:{int(server.stdout.readline())}/live"
        finally:
            server.kill()


@pytest.fixture
def capture(tmp_path):
    def capture(url, password=PASSWORD, **login):
        (tmp_path / "password").write_text(password)
        login |= {"username": USERNAME, "password_file": str(tmp_path / "password")}
        settings = settings_of(source=url, login=login, stream_warmup_s=0, capture_timeout_s=60)
        return Equipment(settings, None).stop(0).capture()

    return capture


def bars(frame):
    image = cv2.imdecode(np.frombuffer(frame, np.uint8), cv2.IMREAD_COLOR)
    assert image.shape == (256, 448, 3)
    return (image[64, 32::64] > 128).astype(int).tolist()


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_a_stream_with_digest_login(capture, codec):
    with stream(codec, "digest") as url:
        assert bars(capture(url)) == COLOUR_BARS
        with pytest.raises(OSError, match="login"):
            capture(url, password="wrong")


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_joining_a_running_stream_gives_no_grey_frame(capture, codec, monkeypatch):
    monkeypatch.setenv("OPENCV_FFMPEG_CAPTURE_OPTIONS", "rtsp_transport;tcp")
    with stream(codec, "none") as url:
        other_viewer = cv2.VideoCapture(url, cv2.CAP_FFMPEG)
        try:
            assert other_viewer.grab()
            assert [bars(capture(url)) for _ in range(2)] == [COLOUR_BARS] * 2
        finally:
            other_viewer.release()


def test_basic_login_needs_its_setting(capture):
    with stream("h264", "basic") as url:
        with pytest.raises(PermissionError, match="allow_basic_login"):
            capture(url)
        assert bars(capture(url, allow_basic_login=True)) == COLOUR_BARS
