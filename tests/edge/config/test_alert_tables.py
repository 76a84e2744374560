import pytest

from edge.config.loading import load_config
from edge.config.removals import configured_parts, removed
from edge.config.tables import ConfigError
from tests.support.box import write_site

RUNWAY = '[[runway]]\nname = "17"\ntouchdown = "visibility"\n'
LIGHTS = "[[runway.lights]]\nsetting_pct = 100\nedge_cd = 10000\n"
CEILOMETER = '[[sensor]]\nname = "cloud"\ndriver = "ct25k"\nport = "cloud"\n'
FEED = '[[feed]]\nname = "awos"\ntopic = "awos"\n'


@pytest.mark.parametrize(
    ("more", "event"),
    [
        ("", "vis_lt_800"),
        (RUNWAY, "vis_lt_800"),
        (RUNWAY + LIGHTS, "rvr_lt_550"),
        (CEILOMETER, "vis_lt_800_or_ceiling_lt_60"),
        (FEED + 'fields = { ceiling_m = "CIG" }', "vis_lt_800_or_ceiling_lt_60"),
        (
            f"{CEILOMETER}{RUNWAY}{LIGHTS}[operations]\nlvp_rvr_m = 600\nlvp_ceiling_m = 60.96",
            "rvr_lt_600_or_ceiling_lt_61",
        ),
        (FEED + 'format = "metar"\nstation = "TEST"', "vis_lt_800_or_ceiling_lt_60"),
        (FEED + 'format = "metar"\nstation = "EHAM"', "vis_lt_800"),
        (CEILOMETER + "[operations]\nlvp_ceiling_m = 0", "vis_lt_800"),
    ],
)
def test_the_lvp_alert_follows_the_sites_limits_and_instruments(tmp_path, more, event):
    alerts = load_config(write_site(tmp_path, more=more)).alerts
    assert {name: (alert.event, alert.max_lead_min) for name, alert in alerts.items()} == {
        "fog": ("vis_le_300", 30),
        "lvp": (event, 60),
    }


def test_an_alert_inherits_the_keys_that_it_does_not_set(tmp_path):
    more = """[alert]\nevent = "vis_lt_550"\nhold_min = 3\nmax_lead_min = 10
        [alert.prepare]\nevent = "ceiling_lt_90_or_vis_lt_1500"
        [alert.early]\nmax_lead_min = 180
        [alert.lvp]\nhold_min = 20"""
    alerts = load_config(write_site(tmp_path, more=more)).alerts
    assert [(name, a.event, a.max_lead_min, a.hold_min) for name, a in alerts.items()] == [
        ("fog", "vis_lt_550", 10, 3),
        ("lvp", "vis_lt_800", 60, 20),
        ("prepare", "vis_lt_1500_or_ceiling_lt_90", 10, 3),
        ("early", "vis_lt_550", 180, 3),
    ]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("[alert]\nlead = 3", "unknown key `lead` - at `alert`"),
        ("[alert.early]\nlead = 3", "unknown key `lead` - at `alert.early`"),
        ("[alert.early]\nhold_min = -1", "alert.early.hold_min"),
        ('[alert.early]\nevent = "fog"', "'fog' is not an event"),
        ('[alert."a/#"]', "MQTT topic"),
        ("[alert.event]", "cannot be the name"),
        ('[alert.x]\nevent = "ceiling_lt_60_or_rvr_lt_550"', r"needs a \[\[runway"),
        ("".join(f"[alert.a{number}]\n" for number in range(15)), "may have 16"),
        ('[[feed]]\nname = "f"\ntopic = "a\\u0000b"', "cannot be printed"),
        ('[[feed]]\nname = "f"\ntopic = "a\\u0085b"', "cannot be printed"),
    ],
)
def test_a_mistake_is_named(tmp_path, more, cause):
    with pytest.raises(ConfigError, match=cause):
        load_config(write_site(tmp_path, more=more))


def test_a_file_that_is_cut_at_any_table_says_what_has_gone(tmp_path):
    tables = {
        "the settings of [operations]": "[operations]\nlvp_rvr_m = 600\n",
        "the settings of [alert]": "[alert]\nhold_min = 5\n",
        "the settings of [alert.lvp]": "[alert.lvp]\nhold_min = 20\n",
        "the alert early": "[alert.early]\nmax_lead_min = 60\n",
        "the sensor cloud": CEILOMETER,
        "the feed awos": FEED,
        "runway 17": RUNWAY,
        "the lights of runway 17 at 100 %": LIGHTS,
    }
    texts = list(tables.values())
    configs = [load_config(write_site(tmp_path, more="".join(texts[:n]))) for n in range(len(texts) + 1)]
    cuts = [configured_parts(config) for config in configs]
    for shorter, longer, part in zip(cuts, cuts[1:], tables, strict=False):
        assert removed(longer, shorter) == f"it no longer has {part}"
        assert removed(shorter, longer) is None
    assert removed(cuts[-1], cuts[-3]) == "it no longer has runway 17"
