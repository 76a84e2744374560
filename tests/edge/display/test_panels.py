import json

import msgspec
import pytest

from camera.aggregate import summarise
from edge.clock import utc
from edge.config import tables
from edge.core.payloads import CameraPayload, Observation
from edge.display import sites as limits
from edge.display.panels.compass import compass_panel
from edge.display.panels.outlook import outlook_panel
from edge.display.panels.weather import weather_panel
from edge.display.sites import Sites
from edge.nowcast.outlook.results import NO_LIBRARY, Outlook, OutlookHour
from tests.support.tower import direction, said


@pytest.fixture(scope="module")
def fog(tmp_path_factory):
    return said(tmp_path_factory.mktemp("box"), 120)


@pytest.mark.parametrize(
    ("speed_ms", "from_deg", "gust_ms", "words"),
    [
        (None, 90, None, "///"),
        (0.3, 90, None, "Calm"),
        (5.1, 2, 6, "360° 10 kt"),
        (5.1, 44, 10.3, "040° 10G20 kt"),
        (2, None, None, "/// 4 kt"),
    ],
)
def test_wind(fog, speed_ms, from_deg, gust_ms, words):
    wind = {"wind_speed_ms": speed_ms, "wind_direction_deg": from_deg, "wind_gust_ms": gust_ms}
    assert weather_panel(msgspec.convert(fog["observation"] | wind, Observation)).wind == words


def test_a_runway_without_lights_shows_mor_and_says_so(fog):
    observation = json.loads(json.dumps(fog["observation"]))
    observation["aviation"]["runways"][0]["lights"] = None
    [runway] = weather_panel(msgspec.convert(observation, Observation)).runways
    assert (runway.quantity, runway.ranges[0].metres) == ("MOR", "120")


@pytest.mark.parametrize(
    ("north", "south", "distance", "where", "worst"),
    [
        ((300,), (8000,), "≥ 300 m", "in every view", []),
        ((8000,), (None, "unknown"), "unknown", "cannot judge S", []),
        ((None, "unknown"), (None, "unknown"), "unknown", "cannot judge N, S", []),
        ((8000,), (400, "between", 900), "400–900 m", "worst: S", ["S"]),
        ((8000,), (4000, "between", 6000), "4000 m–6 km", "worst: S", ["S"]),
        ((100, "below"), (100, "below"), "< 100 m", "in every view", []),
    ],
)
def test_the_camera_claims_no_more_than_it_saw(north, south, distance, where, worst):
    sweep = summarise([direction("N", 0, *north), direction("S", 180, *south)])
    compass = compass_panel(
        CameraPayload(**msgspec.structs.asdict(sweep), time=utc(0), expires=utc(1), simulated=False)
    )
    assert (compass.distance, compass.where) == (distance, where)
    assert [sector.direction for sector in compass.sectors if sector.worst] == worst


def test_an_outlook_without_ceilings_says_that_it_rests_on_visibility():
    unknown = dict.fromkeys(OutlookHour.__struct_fields__) | {"time": utc(3600), "lead_h": 1}
    seen = unknown | {"visibility_m": 10_000, "visibility_category": "vfr"}
    whole = seen | {"ceiling_m": 180, "category": "alternate"}

    def panel(*hours):
        return outlook_panel(Outlook(hours=[OutlookHour(**hour) for hour in hours], visibility_cap_m=10_000))

    assert "visibility only" in panel(seen).key and panel(seen).hours[0].label == "VFR vis"
    assert [(hour.label, hour.visibility, hour.ceiling) for hour in panel(whole, seen, unknown).hours] == [
        ("ALT", "≥10 km", "600 ft"),
        ("///", "≥10 km", "///"),
        ("///", "///", "///"),
    ]
    assert not outlook_panel(Outlook(reason=NO_LIBRARY)).offered


def test_sites_and_pictures_are_bounded(fog, monkeypatch):
    sites = Sites(tables.SiteSettings("own", 0, 0))
    sites.connection_changed(None)
    status = json.dumps(fog["status"]).encode()
    for name in [*range(100), "own"]:
        sites.take(f"fogwatch/{name}/status", status, True)
    assert len(sites.snapshots()) == limits.MAX_SITES and sites.overflowed
    assert sites.snapshots()["own"].outage is None
    sites.take("fogwatch/0/status", b"", False)
    assert "0" not in sites.snapshots()

    picture = json.dumps(fog["status"] | {"direction": "N", "jpeg": "AAAA"}).encode()
    for number in range(100):
        sites.take(f"fogwatch/own/picture/{number}", picture, True)
        sites.take(f"fogwatch/own/other{number}", picture, True)
    assert sites.snapshots()["own"].current.keys() == {"status", *(f"picture/{n}" for n in range(64, 100))}
    monkeypatch.setattr(limits, "MAX_PICTURE_BYTES", 2 * len(picture))
    sites.take("fogwatch/1/picture/N", picture, True)
    assert sites.snapshots()["own"].current.keys() == {"status", "picture/99"}
