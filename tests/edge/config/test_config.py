import contextlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config.loading import load_config
from edge.config.tables import ConfigError
from tests.support.box import fogwatch, write_site

SITE = '[site]\nid = "lest"\nlatitude = 42.896\nlongitude = -8.415\n'
SENSOR = '[[sensor]]\nname = "v"\ndriver = "fd12"\nport = "/dev/ttyS0"\n'


def test_paths_are_relative_to_the_file(tmp_path):
    config = load_config(write_site(tmp_path, more='[model]\nbundle = "models/site.fogmodel"'))
    assert config.model.bundle == tmp_path / "models/site.fogmodel"
    assert config.storage.directory == tmp_path / "data"
    assert config.sensor[0].port == str(tmp_path / "visibility")


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    (tmp_path / "plain.toml").write_text(SITE + SENSOR)
    (tmp_path / "notepad.toml").write_text(
        SITE + SENSOR.replace("fd12", "FD12"), encoding="utf-8-sig", newline="\r\n"
    )
    assert load_config(tmp_path / "notepad.toml") == load_config(tmp_path / "plain.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing key `site`"),
        (SITE + "elevation = 370", "unknown key `elevation`"),
        (SITE + SENSOR + "bauds = 300", "unknown key `bauds`"),
        (SITE.replace("42.896", "142.9"), "site.latitude"),
        (SITE.replace("42.896", "nan"), "site.latitude"),
        (SITE.replace("42.896", "42,896"), "line 3"),
        (SITE.replace("lest", "a/#"), "MQTT topics"),
        (SITE + SENSOR.replace("fd12", "fd13"), "no driver 'fd13'"),
        (SITE + SENSOR * 2, "named 'v'"),
        (SITE + SENSOR + SENSOR.replace('"v"', '"w"'), "its own address"),
        (SITE + SENSOR + '[visibility]\nsensor = "vis"', "no sensor is named 'vis'"),
        (SITE + '[mqtt]\npassword = "hunter2"', "unknown key `password`"),
        (SITE + '[alert]\nevent = "rvr_lt_550"', "needs a [[runway]]"),
        (SITE + "a = " + "[" * 5000, "nested too deeply"),
        (SITE + "#" * 2**20, "1 MB"),
        (SITE + '[[feed]]\nname = "f"\ntopic = "fogwatch/lest/observation"', "own messages"),
    ],
    ids=range(16),
)
def test_a_mistake_is_named(tmp_path, text, cause):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(ConfigError) as refusal:
        load_config(tmp_path / "site.toml")
    assert cause in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_a_mistake_ends_in_one_line(tmp_path):
    result = fogwatch("run", "--config", write_site(tmp_path, more="colour = 1"))
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert "unknown key `colour`" in result.stderr


@given(st.integers(0, 120), st.integers(0, 9), st.binary(max_size=6))
def test_a_damaged_file_is_refused_or_valid(tmp_path_factory, at, length, insertion):
    path, text = tmp_path_factory.getbasetemp() / "damaged.toml", (SITE + SENSOR).encode()
    path.write_bytes(text[:at] + insertion + text[at + length :])
    with contextlib.suppress(ConfigError):
        assert -90 <= load_config(path).site.latitude <= 90


def test_init_writes_a_configuration_whose_every_example_is_valid(tmp_path):
    path = tmp_path / "site.toml"
    assert (
        fogwatch("init", "--id", "lest", "--latitude", 42.9, "--longitude", -8.4, "--out", path).returncode
        == 0
    )
    assert (load_config(path).site.longitude, load_config(path).visibility_sensor) == (-8.4, "visibility")
    examples = re.sub(r"(?m)^# (?=\[|\w+ = )", "", path.read_text())
    path.write_text(examples)
    assert load_config(path).camera.view[0].landmark[0].distance_m == 310

    assert "exists already" in fogwatch("init", "--out", path).stderr
    assert path.read_text() == examples


def test_init_takes_the_position_and_neighbours_from_an_icao_code(tmp_path):
    path = tmp_path / "site.toml"
    assert fogwatch("init", "--icao", "ksea", "--out", path).returncode == 0
    path.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", path.read_text()))
    config = load_config(path)
    assert (config.site.id, config.site.icao, round(config.site.latitude, 1)) == ("ksea", "KSEA", 47.4)
    assert "KBFI" in {neighbour.station for neighbour in config.neighbour}


def test_init_makes_up_no_position(tmp_path):
    fogwatch("init", "--out", tmp_path / "site.toml")
    with pytest.raises(ConfigError, match="missing key `latitude`"):
        load_config(tmp_path / "site.toml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SENSOR.replace("fd12", "text") + 'pattern = "{sun}"', "'sun' is not a quantity; choose from"),
        (SENSOR.replace("fd12", "text") + 'pattern = "{a b}"', "'a b' in pattern is not a quantity"),
        (SENSOR.replace("fd12", "text") + 'pattern = "{rvr_m}"', "'rvr_m' is not a quantity"),
        (SENSOR.replace("fd12", "gill") + 'fields = ["-", "speed"]', "'speed' is not a quantity"),
        (SENSOR.replace("ttyS0", "\\u0000"), "NUL"),
        ('[mqtt]\nhost = "broker..example"', "not a valid name"),
        (f"elevation_m = {'9' * 5000}", "digits"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_mistake_is_a_config_error_that_names_the_cause(tmp_path, text, cause):
    (tmp_path / "site.toml").write_text(SITE + text)
    with pytest.raises(ConfigError, match=cause):
        load_config(tmp_path / "site.toml")
