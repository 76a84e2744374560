from functools import partial

import pytest

from firmware_io.rotators.rotator import Rotator
from tests.support.simulators.mount import Mount
from tests.support.simulators.network import NetworkCamera
from tests.support.simulators.server import PASSWORD, USERNAME


@pytest.fixture
def mount(monkeypatch):
    """A rotator in this process waits on the mount's clock, which takes no real time."""
    mount = Mount()
    monkeypatch.setattr(
        "edge.cameras.equipment.Rotator", partial(Rotator, now_s=mount.now_s, sleep=mount.skip)
    )
    return mount


@pytest.fixture
def camera(mount):
    with NetworkCamera(mount) as camera:
        yield camera


@pytest.fixture
def login(tmp_path):
    """A `[camera.login]` that the simulators accept."""
    (tmp_path / "password").write_text(PASSWORD + "\n")
    return {"username": USERNAME, "password_file": str(tmp_path / "password")}
