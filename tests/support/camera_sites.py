"""Camera settings and site files for tests."""

import time
from pathlib import Path

import msgspec
import tomlkit
from click.testing import CliRunner

from edge.cli import main
from edge.config.camera import CameraSettings

SITE = '[site]\nid = "test"\nlatitude = 49.0736\nlongitude = 20.2411\n'
NOON_S = 1_718_966_400  # at that site, in June


def settings_of(**table):
    table["view"] = [{"direction": "N", "reference": ["N.jpg"]} | view for view in table.get("view", [{}])]
    return msgspec.convert(table, CameraSettings, dec_hook=lambda _, text: Path(text))


def view_table(scene, direction, directory):
    view = msgspec.json.decode(msgspec.json.encode(scene.view(direction, directory), enc_hook=str))
    view["landmark"] = [_given(mark) for mark in view["landmark"]]
    return _given(view)


def write_site(directory, **camera):
    """At a longitude where it is noon now."""
    longitude = 180 - time.time() % 86_400 / 240
    site = {"id": "test", "latitude": 0, "longitude": longitude}
    path = directory / "site.toml"
    path.write_text(tomlkit.dumps({"site": site, "storage": {"directory": "state"}, "camera": camera}))
    return path


def run_camera(command, site, *arguments):
    return CliRunner().invoke(main, ["camera", command, "--config", str(site), *map(str, arguments)])


def _given(table):
    return {key: value for key, value in table.items() if value is not None}
