import json
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.config.loading import load_config
from edge.storage.gzip_log import append_member, pack_lines
from edge.storage.minutes import Issued
from edge.storage.record import Record
from tests.support.drawn import SCENE


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, mor_m in (("clear", 200_000), ("fog", 150)):
        (tmp_path / f"{name}.jpg").write_bytes(SCENE.render(mor_m))
    text = '[site]\nid = "x"\nlatitude = 52\nlongitude = 5\n'
    text += '[[camera.view]]\ndirection = "N"\nreference = ["clear.jpg"]\n'
    for mark in SCENE.landmarks[:6:5]:
        text += f'[[camera.view.landmark]]\nname = "{mark.name}"\n'
        text += f"distance_m = {mark.distance_m}\nbox = {list(mark.box)}\n"
    (tmp_path / "site.toml").write_text(text)
    return tmp_path / "site.toml"


def measure(*arguments):
    return CliRunner().invoke(main, ["camera", "measure", "--config", "site.toml", *arguments])


def test_one_line_a_frame_and_nothing_stored(site):
    files = set(site.parent.iterdir())
    result = measure(
        "--direction", "n", "--time", "2024-06-01T12:00Z", "clear.jpg", "clear.jpg", "fog.jpg", "site.toml"
    )
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["visibility_m"], line["bound"]) for line in lines] == [
        (650, "at_least"),
        (650, "at_least"),
        (50, "between"),
        (None, "unknown"),
    ]
    assert [mark["state"] for mark in lines[2]["landmarks"]] == ["visible", "hidden"]
    assert set(site.parent.iterdir()) == files


def test_the_time_chooses_the_light(site):
    assert json.loads(measure("--time", "2024-06-01T00:00Z", "clear.jpg").stdout)["light"] == "night"


def test_pictures_overwrite_no_input(site):
    taken = site.parent / "fog-annotated.jpg"
    taken.write_bytes(frame := SCENE.render(400))
    assert measure("--pictures", ".", "fog.jpg", taken.name).exit_code == 0
    assert taken.read_bytes() == frame
    assert (site.parent / "fog-annotated-2.jpg").read_bytes().startswith(b"\xff\xd8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"N"', '"S"', "there is no view N; there are: S"),
        ('"N"', '"up"', "neither a compass point"),
        ("clear.jpg", "gone.jpg", "gone.jpg"),
        ("clear.jpg", "site.toml", "not a JPEG"),
        (str(list(SCENE.landmarks[0].box)), "[900, 10, 1000, 50]", "outside its 960x540"),
        (str(list(SCENE.landmarks[0].box)), "[90, 90, 30, 30]", "[x0, y0, x1, y1]"),
    ],
)
def test_a_mistake_is_one_clear_line(site, old, new, message):
    site.write_text(site.read_text().replace(old, new))
    result = measure("--direction", "N", "fog.jpg")
    assert result.exit_code == 1
    assert message in result.stderr
    assert result.stderr.count("\n") == 1


def check(*arguments):
    return CliRunner().invoke(main, ["camera", "check", "--config", "site.toml", *arguments])


@pytest.mark.parametrize(
    ("mor_m", "frame", "status", "words"),
    [
        ("150", "fog.jpg", 0, "tried in fog: 1 of 2"),
        ("20000", "clear.jpg", 0, "tried in clear air: 2"),
        ("150", "clear.jpg", 1, "(650 m): by day it was seen in fog that should hide it in 1 of 1"),
        ("20000", "fog.jpg", 1, "(650 m): by day it was hidden in clear air in 1 of 1"),
        ("nan", "fog.jpg", 1, "such as --mor 180"),
    ],
)
def test_frames_are_checked_against_the_sensor(site, mor_m, frame, status, words):
    result = check("--mor", mor_m, frame)
    assert (result.exit_code, words in result.output) == (status, True), result.output


def test_stored_sweeps_are_checked_unless_the_sensor_was_doubted_or_silent(site):
    site.write_text(site.read_text() + '[storage]\ndirectory = "state"\n')
    assert "has no sweeps" in check().output
    record, start = Record.of(load_config(site)), datetime(2024, 1, 5, 9, tzinfo=UTC)
    sweep = {"directions": [json.loads(measure("clear.jpg").stdout)]}
    doubt = {"sensor": "a", "quantity": "mor_1min_m"}
    messages = []
    for step, (doubted, valid_s) in enumerate([([], 60), ([doubt], 60), ([], 2)]):
        time = start + timedelta(minutes=5 * step)
        observation = {"sensor": "a", "mor_1min_m": 150, "mor_10min_m": 170, "doubted": doubted}
        observation["expires"] = time + timedelta(seconds=valid_s)
        for later_s, topic, payload in ((0, "observation", observation), (5, "camera", sweep)):
            messages.append(
                Issued(time.timestamp() + later_s, topic, msgspec.Raw(msgspec.json.encode(payload)))
            )
    path = record.messages_path(start.timestamp(), clock_trusted=True)
    path.parent.mkdir(parents=True)
    append_member(path, pack_lines(messages))
    result = check()
    assert result.exit_code == 1
    assert "in 1 of 1 pictures, last in 2024-01-05T09:00Z" in result.stdout
    assert "silent or doubted: 2" in result.stdout
    assert check("--from", "2024-01-05T09:02").exit_code == 0
