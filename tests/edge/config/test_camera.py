import msgspec
import pytest

from tests.support.camera_sites import settings_of

AXIS = {"protocol": "vapix", "url": "http://camera"}
PELCO = {"source": "rtsp://camera/1", "rotator": {"protocol": "pelco-d", "port": "/dev/ttyUSB0"}}


def test_views_alone_are_valid_and_cannot_sweep():
    assert not settings_of().can_sweep
    assert not settings_of(folder="frames", view=[]).can_sweep
    assert settings_of(folder="frames").can_sweep
    assert settings_of(view=[{"source": "/dev/video0"}]).can_sweep
    assert settings_of(rotator=AXIS, view=[{"preset": 1}]).can_sweep


@pytest.mark.parametrize(
    "source",
    [
        "rtsp://admin:hunter2@camera/1",
        "rtsp://admin:hunter2/x@camera/1",
        "http://admin:hunter2#@camera/1",
        "http://camera/snap?user=a&password=hunter2",
        "http://camera/snap?usr=a&pwd=hunter2",
        "rtsp://camera/user=admin_password=hunter2_channel=1",
        "admin:hunter2@camera",
    ],
)
def test_a_password_in_an_address_is_refused_and_not_repeated(source):
    for table in {"source": source}, {"view": [{"source": source}]}, {"rotator": AXIS | {"url": source}}:
        with pytest.raises(msgspec.ValidationError, match=r"holds a login|must be") as refusal:
            settings_of(**table)
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"source": "frames"}, "folder"),
        ({"source": "http://camera:eighty/"}, "http://HOST"),
        ({"source": "http://camera/a b"}, "without spaces"),
        ({"folder": "frames", "rotator": AXIS}, "remove one"),
        ({"view": [{}, {"direction": "n"}]}, "two views"),
        ({"source": "/dev/video0", "view": [{}, {"direction": "S"}]}, "several directions"),
        ({"view": [{"source": "/dev/video0"}, {"direction": "S"}]}, "view S has no source"),
        ({"rotator": AXIS}, "north_pan_deg"),
        ({"rotator": AXIS, "view": [{"preset": 1, "zoom": 2}]}, "one or the other"),
        ({"rotator": AXIS, "view": [{"pan_deg": 0, "zoom": 0.5}]}, "from 1 to 9999"),
        ({"rotator": {"protocol": "onvif"}}, "needs url"),
        ({"rotator": PELCO["rotator"]}, "set source"),
        (PELCO | {"view": [{"preset": 33}]}, "functions"),
        (PELCO | {"view": [{"preset": "north"}]}, "numbers"),
        ({"login": {"password": "hunter2"}}, "unknown field"),
    ],
)
def test_mistakes(table, complaint):
    with pytest.raises(msgspec.ValidationError, match=complaint):
        settings_of(**table)
