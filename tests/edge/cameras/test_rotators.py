"""Every protocol against its simulator, through the same wiring as a sweep."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import ValidationError

from edge.cameras.equipment import Equipment
from firmware_io.rotators import isapi, pelco, vapix
from firmware_io.rotators.soap import password_digest
from tests.support.camera_sites import settings_of
from tests.support.simulators.mount import pan_shown
from tests.support.simulators.onvif import fault
from tests.support.simulators.pelco import PelcoReceiver
from tests.support.simulators.server import PASSWORD

every_protocol = pytest.mark.parametrize("protocol", ["pelco-d", "onvif", "vapix", "isapi"])


@pytest.fixture
def receiver(mount):
    with PelcoReceiver(mount) as receiver:
        yield receiver


@pytest.fixture
def rig(camera, receiver, login):
    """Gives a function that turns to a view, by its index, and returns the pan that the frame shows."""

    def rig(protocol, *views, **rotator):
        place = {"port": receiver.port} if protocol == "pelco-d" else {"url": camera.url}
        settings = settings_of(
            rotator={"protocol": protocol, "settle_s": 0} | place | rotator,
            source=f"{camera.url}/snapshot" if protocol == "pelco-d" else None,
            login=login,
            view=views,
        )
        equipment = Equipment(settings, None)
        return lambda index=0: pytest.approx(pan_shown(equipment.stop(index).capture()), abs=2)

    return rig


@every_protocol
def test_a_frame_waits_for_its_preset(rig, protocol):
    look = rig(protocol, {"direction": "W", "preset": 4}, {"direction": "E", "preset": 2})
    assert [look(0), look(1), look(1)] == [270, 90, 90]


@pytest.mark.parametrize(
    ("protocol", "zoom", "wire_zoom"),
    [("pelco-d", 4000, 4000), ("onvif", 0.25, 0.25), ("vapix", 500, 500), ("isapi", 2.5, 25)],
)
def test_a_bearing_is_turned_into_the_heads_own_angles(rig, mount, protocol, zoom, wire_zoom):
    views = {"direction": "W", "tilt_deg": 5, "zoom": zoom}, {"direction": "N"}
    look = rig(protocol, *views, north_pan_deg=200)
    assert [look(0), look(1)] == [110, 200]
    assert (mount.angles[1], mount.zoom) == (pytest.approx(5, abs=0.01), wire_zoom)


def test_a_head_that_counts_the_other_way(rig, mount):
    look = rig(
        "isapi", {"direction": "E", "tilt_deg": 4}, north_pan_deg=10, invert_pan=True, invert_tilt=True
    )
    assert look() == 280
    assert mount.angles[1] == -4


@every_protocol
def test_a_stuck_head_gives_no_frame_until_it_is_free(rig, mount, protocol):
    mount.stuck = True
    look = rig(protocol, {"pan_deg": 90}, move_timeout_s=3)
    with pytest.raises(TimeoutError, match=r"did not reach pan 90° in 3 s: it is at pan 0°"):
        look()
    mount.stuck, mount.travel_s = False, 0.01
    assert look() == 90


@pytest.mark.parametrize(
    ("protocol", "complaint"),
    [
        ("pelco-d", "did not move"),
        ("onvif", "no preset 9"),
        ("vapix", "No such preset"),
        ("isapi", "invalidOp"),
    ],
)
def test_a_preset_that_is_not_stored_gives_no_frame(rig, protocol, complaint):
    look = rig(protocol, {"direction": "E", "preset": 2}, {"direction": "S", "preset": 9})
    assert look(0) == 90
    with pytest.raises(OSError, match=complaint):
        look(1)


def test_a_head_found_stuck_is_not_believed_until_it_moves(rig, mount):
    look = rig("vapix", {"direction": "E", "preset": 2}, {"direction": "S", "preset": 3})
    look(0)
    mount.stuck = True
    for index in 1, 0:
        with pytest.raises(OSError, match="did not move"):
            look(index)
    mount.stuck = False
    assert [look(1), look(0)] == [180, 90]


@pytest.mark.parametrize("protocol", ["onvif", "vapix"])
def test_a_preset_by_name(rig, protocol):
    assert rig(protocol, {"preset": "east & apron"})() == 90


def test_a_head_that_someone_turns_during_the_capture_gives_no_frame(rig, camera, mount):
    def picture():
        mount.travel_s = 0.001
        mount.turn(200)
        return mount.picture()

    camera.picture = picture
    with pytest.raises(OSError, match="moved during the capture"):
        rig("vapix", {"pan_deg": 90})()


def test_a_silent_head_is_a_fault_unless_it_is_known_to_be_silent(rig, receiver):
    receiver.answers = ()
    with pytest.raises(OSError, match="read_back = false"):
        rig("pelco-d", {"preset": 2})()
    assert rig("pelco-d", {"preset": 2}, read_back=False, travel_s=1.5)() == 90


def test_pelco_on_two_wires_with_a_head_that_knows_only_its_pan(rig, receiver):
    receiver.answers, receiver.echo = (0x51,), True
    assert rig("pelco-d", {"pan_deg": 270})() == 270
    assert {"FF 01 00 4B 69 78 2D", "FF 01 00 51 00 00 52"} <= set(receiver.heard)


@pytest.mark.parametrize(
    ("signed", "tilt_deg", "frame"),
    [(False, 20.06, "FF 01 00 4D 84 CA 9C"), (True, 14.51, "FF 01 00 4D FA 55 9D")],
)
def test_pelco_tilt_conventions(rig, receiver, signed, tilt_deg, frame):
    receiver.signed_tilt = signed
    assert rig("pelco-d", {"pan_deg": 10, "tilt_deg": tilt_deg}, signed_tilt=signed)() == 10
    assert frame in receiver.heard


def test_a_pelco_adapter_that_is_unplugged_and_comes_back(rig, mount, tmp_path):
    look = rig("pelco-d", {"pan_deg": 90}, port=str(tmp_path / "by-id"))
    for _ in range(2):
        with pytest.raises(OSError, match=r"rotator's port .* failed"):
            look()
        with PelcoReceiver(mount, tmp_path / "by-id"):
            assert look() == 90


def test_onvif_follows_a_camera_clock_that_is_wrong_and_then_jumps(rig, camera):
    look = rig("onvif", {"preset": 2})
    for camera.onvif.clock_offset_s in (-time.time() + 86_400, 3600):
        assert look() == 90
    assert PASSWORD not in "".join(camera.requests)


def test_a_refused_onvif_login_names_the_clock_offset(rig, camera, tmp_path):
    camera.onvif.clock_offset_s = -7200
    (tmp_path / "password").write_text("wrong")
    with pytest.raises(PermissionError, match=r"refused the ONVIF login.*about 7200 s behind"):
        rig("onvif", {"preset": 2})()


@pytest.mark.parametrize(
    "failure",
    [fault("ActionNotSupported", "Not implemented"), fault("NotAuthorized", "No"), (500, ""), (200, "<a/>")],
    ids=["fault", "not authorised", "HTTP error", "other XML"],
)
def test_an_onvif_camera_that_does_not_tell_its_time(rig, camera, failure):
    camera.onvif.clock_failure = failure
    look = rig("onvif", {"preset": 2})
    assert look() == 90
    camera.onvif.clock_offset_s = 3600
    with pytest.raises(PermissionError, match="set its clock"):
        look()


@pytest.mark.parametrize(
    ("protocol", "functions", "positions"),
    [
        ("isapi", [33, 39, 45, 46, 90, 94, 105, 130, 200], [1, 32, 47, 89]),
        ("pelco-d", [33, 34, 80, 95, 99], [32, 35, 79, 100, 255]),
    ],
)
def test_a_preset_that_is_a_function_is_no_view(rig, protocol, functions, positions):
    for preset in functions:
        with pytest.raises(ValidationError, match=f"preset {preset} cannot be a view.* 1 to 32"):
            rig(protocol, {"preset": preset})
    for preset in positions:
        rig(protocol, {"preset": preset})


@pytest.mark.parametrize(
    ("manufacturer", "name", "preset"),
    [("HIKVISION", "Restart", 94), ("HIKVISION", "Restart", "Restart"), ("Other", "Remote reboot", 94)],
)
def test_hikvisions_functions_are_not_called_through_onvif(rig, camera, mount, manufacturer, name, preset):
    mount.presets = mount.presets | {94: mount.presets[2]}
    assert rig("onvif", {"preset": 94})() == 90  # on another make it is a position
    camera.onvif.manufacturer, camera.onvif.preset_names = manufacturer, {94: name}
    camera.requests.clear()
    with pytest.raises(OSError, match="is a function"):
        rig("onvif", {"preset": preset})()
    assert "GotoPreset" not in "".join(camera.requests)


def test_the_password_digest_of_the_onvif_programmers_guide():
    nonce = bytes.fromhex("2caa88e86fc08a428242b374cea64596")
    assert password_digest(nonce, "2010-09-16T07:50:45Z", "userpassword") == "tuOSpGlFlIXsozq4HFNeeGeFLEI="


def test_a_pelco_answer_needs_its_address_and_checksum():
    answer = bytes.fromhex("FF 01 00 59 8C 3C 22")
    assert pelco.find_answer(answer, 1, pelco.ASK_PAN) == 35_900
    assert pelco.find_answer(answer, 2, pelco.ASK_PAN) is None
    for bit in range(56):
        assert pelco.find_answer((int.from_bytes(answer) ^ 1 << bit).to_bytes(7), 1, pelco.ASK_PAN) is None


@given(st.lists(st.sampled_from([0xFF, 1, 0, 0x51]), max_size=12).map(bytes), st.integers(0, 35_999))
def test_a_pelco_answer_is_found_behind_noise(noise, pan):
    assert pelco.find_answer(noise + pelco.message(1, 0x59, pan), 1, pelco.ASK_PAN) == pan


@given(st.text() | st.floats().map(str))
def test_a_position_is_finite_or_absent(value):
    xml = f"<PTZStatus><AbsoluteHigh><azimuth>{value}</azimuth></AbsoluteHigh></PTZStatus>"
    for position in vapix.parse_position(f"pan={value}"), isapi.parse_position(xml.encode()):
        assert position is None or abs(position.pan_deg) < 1e9
