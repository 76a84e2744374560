import os
import shutil
import ssl
import subprocess
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from camera.sources.folder import Folder
from camera.sources.wholeness import is_whole
from edge.cameras.equipment import Equipment
from edge.errors import UserError
from firmware_io.http.login import Login, authorization, parse_challenges, strongest
from tests.support.camera_sites import settings_of
from tests.support.simulators.mount import Mount, pan_shown
from tests.support.simulators.network import NetworkCamera
from tests.support.simulators.rtsp import H265Camera, RtspCamera
from tests.support.simulators.server import PASSWORD, USERNAME


def capturing(source, **table):
    return Equipment(settings_of(source=source, **table), None).stop(0).capture


def shows(frame, pan):
    return abs(pan_shown(frame) - pan) < 3


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
def test_a_snapshot_with_digest_login_outlives_its_nonce(camera, login, algorithm):
    camera.algorithm = algorithm
    capture = capturing(f"{camera.url}/snapshot?size=full", login=login)
    for camera.nonce in ("first", "second"):
        assert shows(capture(), 0)


@pytest.mark.parametrize(
    ("algorithm", "response"),
    [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_the_digests_of_rfc_7616(algorithm, response):
    header = (
        f'Basic realm="a, b", Digest realm="http-auth@example.org", qop="auth, auth-int", '
        f'algorithm={algorithm}, nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"'
    )
    challenge, login = strongest(parse_challenges(header)), Login("Mufasa", "Circle of Life")
    cnonce = "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ"
    assert f'response="{response}"' in authorization(challenge, login, "GET", "/dir/index.html", 1, cnonce)


@given(st.lists(st.sampled_from(["Digest ", "nonce=", "qop=", "algorithm=", "auth", "md5-sess", *'",\\ é'])))
@example(["Digest ", "nonce=", "é"])
@example(["Digest ", "nonce=", "é", ",", "qop=", "auth", ",", "algorithm=", "md5-sess"])
def test_any_challenge_is_answered_or_declined(words):
    if challenge := strongest(parse_challenges("".join(words))):
        assert "response=" in authorization(challenge, Login("a", "b"), "GET", "/", 1, "c")


def test_a_wrong_password_is_tried_once_a_capture(camera, login, tmp_path):
    (tmp_path / "password").write_text("wrong")
    capture = capturing(f"{camera.url}/snapshot", login=login)
    for attempts in (1, 2):
        with pytest.raises(PermissionError, match="refused the login"):
            capture()
        assert camera.failed_logins == attempts


def test_a_password_goes_in_the_clear_only_when_allowed(camera, login):
    camera.login = "basic"
    with pytest.raises(PermissionError, match="allow_basic_login"):
        capturing(f"{camera.url}/snapshot", login=login)()
    assert "Authorization" not in "".join(camera.requests)
    assert shows(capturing(f"{camera.url}/snapshot", login=login | {"allow_basic_login": True})(), 0)


def test_a_password_in_the_address_comes_from_its_file(camera, login):
    camera.login = "query"
    assert shows(capturing(camera.url + "/snapshot?user={username}&password={password}", login=login)(), 0)


def test_a_password_from_a_systemd_credential(camera, tmp_path, monkeypatch):
    monkeypatch.delenv("CREDENTIALS_DIRECTORY", raising=False)
    with pytest.raises(UserError, match="password is missing"):
        capturing(f"{camera.url}/snapshot", login={"username": USERNAME})
    (tmp_path / "camera-password").write_text(PASSWORD)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert shows(capturing(f"{camera.url}/snapshot", login={"username": USERNAME})(), 0)


def test_a_login_for_one_host(camera, login):
    assert shows(capturing(f"{camera.url}/snapshot", login_for={"127.0.0.1": login})(), 0)


def test_a_fixed_onvif_camera(camera, login):
    assert shows(capturing(f"onvif://{camera.host}", login=login)(), 0)


def test_proxies_are_not_used(camera, login, monkeypatch):
    with NetworkCamera(Mount()) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert shows(capturing(f"{camera.url}/snapshot", login=login)(), 0)
    assert not proxy.requests


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_https_trusts_only_the_named_certificate(login, tmp_path):
    for name in "own", "other":
        request = f"req -x509 -newkey ed25519 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "own.pem", tmp_path / "own.key")
    camera = NetworkCamera(Mount())
    camera.socket = tls.wrap_socket(camera.socket, server_side=True)
    source = f"https://{camera.host}/snapshot"
    with camera:
        for trust in {}, {"certificate_file": str(tmp_path / "other.pem")}:
            with pytest.raises(OSError, match="not trusted"):
                capturing(source, login=login | trust)()
        assert shows(capturing(source, login=login | {"certificate_file": str(tmp_path / "own.pem")})(), 0)


@pytest.mark.parametrize(
    ("trouble", "complaint"),
    [
        ("hangs", "did not answer in time"),
        ("trickles", "did not answer in time"),
        ("floods", "more than 32 MB"),
        ("cuts", "not a whole JPEG"),
        ("shows a page", "not a whole JPEG"),
        ("babbles", "no whole HTTP answer"),
        ("redirects", "HTTP 302"),
        ("streams", "video stream"),
    ],
)
def test_a_camera_in_trouble(camera, login, trouble, complaint):
    camera.trouble = trouble
    with pytest.raises(OSError, match=complaint):
        capturing(f"{camera.url}/snapshot", login=login, capture_timeout_s=1 if "time" in complaint else 30)()


def test_a_snapshot_buffered_at_the_last_request_is_not_used(camera, login):
    frames = [Mount(pan).picture() for pan in (0, 90)]
    camera.picture = lambda: frames.pop(0) if len(frames) > 1 else frames[0]
    capture = capturing(f"{camera.url}/snapshot", login=login, capture_timeout_s=3)
    assert shows(capture(), 90)
    with pytest.raises(OSError, match="same picture"):
        capture()


def test_rtsp_skips_cached_frames_and_keeps_none_between_captures(login):
    with RtspCamera(Mount(90)) as camera:
        camera.cached = [Mount(0).picture()] * 40
        capture = capturing(camera.url, login=login, stream_warmup_s=1)
        assert shows(capture(), 90)
        camera.picture = Mount(270).picture
        assert shows(capture(), 270)


@pytest.mark.parametrize("open_methods", [(), ("OPTIONS",), ("OPTIONS", "DESCRIBE")])
@pytest.mark.parametrize("demands", [["Basic"], ["Basic, Digest"]])
def test_rtsp_sends_no_password_in_the_clear_by_default(login, demands, open_methods):
    with RtspCamera(Mount()) as camera:
        camera.demands, camera.open_methods = demands, open_methods
        with pytest.raises(PermissionError, match="allow_basic_login"):
            capturing(camera.url, login=login)()
    assert not camera.authorizations


@pytest.mark.parametrize(
    ("demands", "allowed", "schemes"),
    [
        (["Basic"], True, {"Basic"}),
        (["Basic", "Digest"], False, {"Digest"}),
        (["Digest", "Basic"], False, {"Digest"}),
        ([], False, set()),
    ],
)
def test_the_login_that_rtsp_uses(login, demands, allowed, schemes):
    with RtspCamera(Mount(90)) as camera:
        camera.demands, camera.cached = demands, [Mount(90).picture()] * 40
        assert shows(
            capturing(camera.url, login=login | {"allow_basic_login": allowed}, stream_warmup_s=0)(), 90
        )
    assert {header.split()[0] for header in camera.authorizations} == schemes


def test_an_rtsp_camera_that_is_reset_to_basic_login_gets_no_password(login):
    with RtspCamera(Mount()) as camera:
        camera.cached = [Mount().picture()] * 40
        capture = capturing(camera.url, login=login, stream_warmup_s=0)
        capture()
        camera.demands = ["Basic"]
        with pytest.raises(PermissionError, match="in the clear"):
            capture()
    assert "Basic" not in "".join(camera.authorizations)


@pytest.mark.slow
def test_h265_gives_no_grey_frame_before_its_key_frame(login):
    # Made with x265: one key frame and 79 others, all at level 200.
    recording = (Path(__file__).parents[2] / "support" / "simulators" / "flat.h265").read_bytes()
    with H265Camera(Mount(), recording) as camera:
        assert shows(capturing(camera.url, login=login, stream_warmup_s=0, capture_timeout_s=60)(), 340)


@pytest.mark.slow
@pytest.mark.parametrize("frames", [0, 60])
def test_rtsp_that_hangs(login, frames):
    with RtspCamera(Mount()) as camera:
        camera.cached, camera.frames_until_hang = [Mount().picture()] * frames, frames
        with pytest.raises(OSError, match="video"):
            capturing(camera.url, login=login, capture_timeout_s=1, stream_warmup_s=0.5)()


def test_usb_is_given_time_to_expose_and_is_released(monkeypatch):
    class Device:
        released = False

        def __init__(self):
            self.frames = 0

        def isOpened(self):
            return True

        def set(self, *_):
            return True

        def grab(self):
            self.frames += 1
            return True

        def retrieve(self):
            return True, np.full((96, 128, 3), 75 if self.frames > 1 else 0, np.uint8)

        def release(self):
            self.released = True

    device = Device()
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: device)
    assert shows(capturing("/dev/null", stream_warmup_s=0.3)(), 90)
    assert device.released


@pytest.mark.parametrize(
    ("device", "complaint"), [("/dev/no-camera", "not there"), ("/dev/null", "no video")]
)
def test_usb_that_is_no_camera(device, complaint):
    with pytest.raises(OSError, match=complaint):
        capturing(device)()


def put(path, pan, age_s=0, cut=None):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(Mount(pan).picture()[:cut])
    os.utime(path, (time.time() - age_s,) * 2)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path, ["N", "NE", "N-zoom"], max_age_s=300, wait_s=30)


@pytest.mark.parametrize("name", ["N.jpg", "n.JPG", "N-2024-01-31T06.jpeg", "N_1.jpg", "N/anything.jpg"])
def test_a_folder_gives_the_newest_picture_of_the_direction_once(folder, tmp_path, name):
    put(tmp_path / "N-old.jpg", 10, age_s=100)
    put(tmp_path / name, 90, age_s=50)
    for other in "NE.jpg", "N-zoom.jpg", "N.jpg.part", "N/.draft.jpg":
        put(tmp_path / other, 200)
    assert shows(folder.capture("N"), 90)
    with pytest.raises(OSError, match="no new picture"):
        folder.capture("N")


@pytest.mark.parametrize(
    ("flaw", "complaint"),
    [({"age_s": 301}, "older"), ({"age_s": -3600}, "future"), ({"cut": -2}, "not a whole")],
)
def test_a_stale_or_half_written_file_is_no_frame(folder, tmp_path, flaw, complaint):
    put(tmp_path / "N.jpg", 90, **flaw)
    with pytest.raises(OSError, match=complaint):
        folder.capture("N")


def test_a_sweep_waits_for_a_file_that_is_being_written(folder, tmp_path):
    put(tmp_path / "N.jpg", 90, cut=700)
    threading.Timer(0.2, put, [tmp_path / "N.jpg", 90]).start()
    folder.begin_sweep()
    assert shows(folder.capture("N"), 90)


def test_no_direction_stays_a_set_behind_the_others(tmp_path):
    folder = Folder(tmp_path, ["N", "E"], max_age_s=300, wait_s=30)
    put(tmp_path / "N.jpg", 10, age_s=20)  # its partner went into the last sweep
    threading.Timer(0.2, lambda: [put(tmp_path / f"{direction}.jpg", 90) for direction in "NE"]).start()
    folder.begin_sweep()
    folder.wait_for_all()
    assert shows(folder.capture("N"), 90)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_no_part_of_a_picture_is_whole(suffix):
    picture = cv2.imencode(suffix, np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8))[1].tobytes()
    assert is_whole(picture + bytes(100))
    assert not any(is_whole(picture[:cut]) for cut in range(len(picture)))
