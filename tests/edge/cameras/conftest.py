import pytest

from tests.support.simulators.mount import Mount
from tests.support.simulators.network import NetworkCamera
from tests.support.simulators.server import PASSWORD, USERNAME


@pytest.fixture
def mount():
    return Mount()


@pytest.fixture
def camera(mount):
    with NetworkCamera(mount) as camera:
        yield camera


@pytest.fixture
def login(tmp_path):
    """A `[camera.login]` that the simulators accept."""
    (tmp_path / "password").write_text(PASSWORD + "\n")
    return {"username": USERNAME, "password_file": str(tmp_path / "password")}
