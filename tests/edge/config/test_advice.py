import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.config import location
from edge.config.errors import ConfigError
from edge.config.loading import load_config

SITE = '[site]\nid = "lest"\nlatitude = 42.9\nlongitude = -8.4\n'


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (
            '[clock]\ntrust = "ntp"',
            "'ntp' is not allowed - at `clock.trust`; choose from always, synchronised",
        ),
        ('[model]\nbasis = "mor"', "choose from mor_m, visibility_m"),
        (
            '[[feed]]\nname = "a"\ntopic = "b"\nformat = "xml"',
            "`feed[0].format`; choose from json, metar, number",
        ),
        ("elevation = 370", "unknown key `elevation` - at `site`; did you mean `elevation_m`?"),
        ("[[sensors]]", "unknown key `sensors`; did you mean `sensor`?"),
        ('[mqtt]\nport = "1883"', "expected a whole number, but found text in quotes - at `mqtt.port`"),
        ('[sensor]\nname = "a"', "with two brackets, as [[sensor]]"),
    ],
)
def test_a_mistake_comes_with_advice(tmp_path, text, advice):
    (tmp_path / "site.toml").write_text(SITE + text)
    with pytest.raises(ConfigError) as refusal:
        load_config(tmp_path / "site.toml")
    assert advice in str(refusal.value)


def test_config_defaults_to_this_folder_and_then_to_the_installed_file(tmp_path, monkeypatch):
    def sensors(*options):
        return CliRunner().invoke(main, ["maintenance", *options]).output

    def write(path):
        sensor = f'[[sensor]]\nname = "{path.stem}"\ndriver = "fd12"\nport = "tty"\n'
        path.write_text(f'{SITE}[storage]\ndirectory = "data"\n{sensor}')

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(location, "INSTALLED_CONFIG", tmp_path / "installed.toml")
    assert "name yours with --config" in sensors()
    write(tmp_path / "installed.toml")
    assert sensors() == "installed: in service\n"
    (tmp_path / "site.toml").symlink_to("gone.toml")
    assert "'site.toml' does not exist" in sensors()
    (tmp_path / "site.toml").unlink()
    write(tmp_path / "site.toml")
    assert sensors() == "site: in service\n"
    assert sensors("--config", "installed.toml") == "installed: in service\n"
