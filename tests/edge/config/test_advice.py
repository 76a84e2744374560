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
        ("elevation_m = 370,5", "line 5, column 18); write a number as in 1500 or 2.5"),
        ("elevation_m = 370 m", "without its unit"),
        ("elevation_m = \u22123", "special space or dash"),
        ("elevation_m = 37000", "expected at most 6000 - at `site.elevation_m`"),
        ("name = Santiago  # it's ours", "put text between straight quotes"),
        ("name = \u201cSantiago\u201d", "use straight quotes"),
        ("name =\n", "give it a value"),
        ("name: 'a=b'", "key = value"),
        ("id = 'again'\n", "line 5 repeats a key or a [table]"),
        ("[mqtt]\n[mqtt]\n", "line 6 repeats a key or a [table]"),
        ("[[neighbour]]\nlatitude = 42.9 N", "decimal degrees"),
        ("[mqtt]\ntls = True", "true or false, in small letters"),
        ("[mqtt]\nelevation_m = 370", "move it under the heading [site]"),
        ("[mqtt]\nhost = '127.0.0.1:1883'", "port, tls and username have their own keys"),
        ("[[sensor]]\nname = 'a'\ndriver = 'fd12'\nport = '127.0.0.1:4001'", "as socket://127.0.0.1:4001"),
        ("[operations]\nlvp_rvr_m = 1.000", "can be read in two ways: write 1000 or 1"),
        ("[[runway]]\nlights = [{ setting_pct = 100, edge_cd = 10.000 }]", "write 10000 or 10"),
        ("[operations]\nlvp_visibility_m = 0.8", "lvp_visibility_m is in metres"),
    ],
)
def test_a_mistake_comes_with_advice(tmp_path, text, advice):
    (tmp_path / "site.toml").write_text(SITE + text)
    with pytest.raises(ConfigError) as refusal:
        load_config(tmp_path / "site.toml")
    assert advice in str(refusal.value)


def test_advice_does_not_repeat_a_password(tmp_path):
    (tmp_path / "site.toml").write_text(f"{SITE}[mqtt]\npassword = swordfish\n")
    with pytest.raises(ConfigError, match="line 6") as refusal:
        load_config(tmp_path / "site.toml")
    assert "swordfish" not in str(refusal.value)


def test_a_comment_or_a_low_airfield_is_not_taken_for_thousands(tmp_path):
    (tmp_path / "site.toml").write_text(f"{SITE}elevation_m = 3.500  # lvp_rvr_m = 1.000\n")
    assert load_config(tmp_path / "site.toml").site.elevation_m == 3.5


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
