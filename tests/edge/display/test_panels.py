import json

import msgspec
import pytest

from camera.aggregate import summarise
from edge.clock import utc
from edge.config import tables
from edge.core.external_payloads import TafHour, TafPayload
from edge.core.payloads import CameraPayload, NowcastPayload, Observation
from edge.display import sites as limits
from edge.display.panels.compass import compass_panel
from edge.display.panels.forecast import forecast_panel
from edge.display.panels.hours import hours_panel
from edge.display.panels.outlook import outlook_panel
from edge.display.panels.taf import taf_panel
from edge.display.panels.weather import weather_panel
from edge.display.sites import Sites
from edge.display.words import height
from edge.nowcast.forecasts import Forecast
from edge.nowcast.outlook.results import NO_LIBRARY, Outlook, OutlookHour
from tests.support.tower import direction, observing, said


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
        ((8000,), (400, "between", 900), "between 400 m and 900 m", "worst: S", ["S"]),
        ((8000,), (4000, "between", 6000), "between 4000 m and 6 km", "worst: S", ["S"]),
        ((8000,), (17, "between", 108), "between 17 m and 108 m", "worst: S", ["S"]),
        ((100, "below"), (100, "below"), "under 100 m", "in every view", []),
    ],
)
def test_the_camera_claims_no_more_than_it_saw(north, south, distance, where, worst):
    sweep = summarise([direction("N", 0, *north), direction("S", 180, *south)])
    compass = compass_panel(
        CameraPayload(**msgspec.structs.asdict(sweep), time=utc(0), expires=utc(1), simulated=False)
    )
    assert (compass.distance, compass.where) == (distance, where)
    assert [sector.direction for sector in compass.sectors if sector.worst] == worst


def outlook_hour(time_s, **values):
    return OutlookHour(**dict.fromkeys(OutlookHour.__struct_fields__) | {"time": utc(time_s)} | values)


def outlook_words(*hours):
    panel = outlook_panel(Outlook(hours=list(hours), visibility_cap_m=10_000))
    return panel.labels[0], {hour: [c.words for c in cells] for hour, cells in panel.cells_by_hour_s.items()}


def test_an_outlook_without_ceilings_says_that_it_rests_on_visibility():
    seen = {"visibility_m": 10_000, "visibility_category": "vfr"}
    whole = seen | {"ceiling_m": 180, "category": "alternate"}
    assert outlook_words(outlook_hour(0, **seen)) == ("Outlook, visibility only", {0: ["VFR", "≥10000"]})
    assert outlook_words(outlook_hour(0, **whole), outlook_hour(3600, **seen), outlook_hour(7200))[1] == {
        0: ["ALT", "≥10000", "600"],
        3600: ["///", "≥10000", "///"],
        7200: ["///", "///", "///"],
    }
    assert outlook_panel(Outlook(reason=NO_LIBRARY)) is None


def test_an_outlook_from_between_the_hours_gives_each_whole_hour_the_worse_neighbour():
    good = outlook_hour(1020, visibility_m=9000, visibility_category="vfr")
    poor = outlook_hour(4620, visibility_m=800, visibility_category="below_alternate")
    assert outlook_words(good, poor)[1] == {
        0: ["VFR", "9000"],
        3600: ["< ALT", "800"],
        7200: ["< ALT", "800"],
    }


def test_heights_are_rounded_down_and_reported_ones_keep_their_figure():
    assert [height(metres, "ft") for metres in (14, 20, 59, 60, 89, 90, 300)] == [
        0,
        50,
        150,
        200,
        250,
        300,
        1000,
    ]
    assert all(height(feet * 0.3048, "ft") == feet for feet in range(100, 25_000, 100))
    assert [height(metres, "m") for metres in (20, 61, 149)] == [15, 60, 120]


@pytest.mark.parametrize(
    ("values", "aviation", "ceiling"),
    [
        ({}, {}, None),
        ({}, {"missing": ["ceiling"]}, "///"),
        ({"cloud_oktas": 2, "cloud_base_m": 900}, {"ceiling_used": True}, "None"),
        ({"cloud_oktas": 8, "ceiling_m": 30.48}, {"ceiling_used": True}, "100"),
        ({"cloud_oktas": 8, "ceiling_m": 10}, {"ceiling_used": True}, "<50"),
        ({"cloud_oktas": 8}, {}, "///"),
        ({"cloud_base_m": 20}, {"ceiling_used": True}, "///"),
    ],
)
def test_only_a_sky_that_was_seen_has_no_ceiling(fog, values, aviation, ceiling):
    observation = observing(fog, aviation, **values)["observation"]
    assert weather_panel(msgspec.convert(observation, Observation)).ceiling == ceiling


@pytest.mark.parametrize(("mor_m", "words"), [(150, ("150?", "doubted")), (8400, ("///", "8400 m doubted"))])
def test_a_doubted_reading_is_never_shown_as_a_plain_one(fog, mor_m, words):
    doubt = {"sensor": "visibility", "quantity": "mor_1min_m", "check": "stuck", "reason": "does not change"}
    observation = observing(fog, mor_1min_m=mor_m, doubted=[doubt])["observation"]
    panel = weather_panel(msgspec.convert(observation, Observation))
    assert (panel.mor, panel.mor_remark) == words
    assert panel.doubts == ["The visibility sensor is doubted: it does not change."]


@pytest.mark.parametrize(
    ("aviation", "words"),
    [
        (
            {"lvp_set_by": [{"quantity": "cloud_base", "place": None, "value_m": 20, "limit_m": 60}]},
            "The LVP state is set by cloud base 50 ft (limit 200 ft).",
        ),
        ({"lvp_held": True}, "The weather is better, but not yet enough to change the LVP state."),
        ({"lvp": "unknown", "lvp_last_known": "in_force"}, "The last known LVP state was: LVP conditions."),
    ],
)
def test_what_sets_the_lvp_state(fog, aviation, words):
    observation = observing(fog, aviation)["observation"]
    assert weather_panel(msgspec.convert(observation, Observation)).lvp_cause == words


def test_a_sensor_at_the_end_of_its_range_says_so(fog):
    observation = observing(fog, mor_1min_m=2000, mor_at_least=True)["observation"]
    panel = weather_panel(msgspec.convert(observation, Observation))
    assert (panel.mor, panel.mor_remark) == ("2000", "or more")


LVP_EVENT = "rvr_lt_550_or_ceiling_lt_60"


def nowcast_of(*forecasts):
    cells = [Forecast(event, lead, chance, chance > 0.3, by, 0.3) for event, lead, chance, by in forecasts]
    return NowcastPayload("mor_m", cells, [], time=utc(1800), expires=utc(1950), simulated=False, model=None)


def test_only_the_cells_of_the_fallback_are_marked():
    model, fallback = ("vis_le_300", 10, 0.2, "model"), (LVP_EVENT, 10, 0.5, "fallback")
    table = forecast_panel(nowcast_of(model, fallback)).chances
    assert [(row.label, row.cells[0].words) for row in table.rows] == [
        ("MOR ≤ 300 m", "20"),
        ("RVR < 550 m or ceiling < 200 ft", "50†"),
    ]
    assert table.key == "† by the fallback model"
    alone = forecast_panel(nowcast_of(fallback), "m").chances
    assert (alone.key, alone.rows[0].cells[0].words) == ("by the fallback model", "50")
    assert alone.rows[0].label.endswith("ceiling < 60 m")


@pytest.mark.parametrize(
    ("decided_by", "first_row"), [("model", "Chance of LVP, %"), ("fallback", "Outlook")]
)
def test_the_hourly_chance_takes_the_outlooks_place_unless_the_fallback_gives_it(decided_by, first_row):
    nowcast = nowcast_of((LVP_EVENT, 30, 0.1, "rule"), (LVP_EVENT, 150, 0.7, decided_by))
    outlook = outlook_panel(Outlook(hours=[outlook_hour(3600, category="vfr", ceiling_m=900)]))
    hours = hours_panel(1800, nowcast, LVP_EVENT, outlook, None, None)
    assert hours.times[:2] == ["01:00", "02:00"] and len(hours.times) == 12
    assert [cell.words.rstrip("†") for cell in hours.rows[0].cells[:4]] == ["10", "40", "70", ""]
    assert [cell.tone for cell in hours.rows[0].cells[:2]] == ["plain", "predicted"]
    assert next(row.label for row in hours.rows if row.on_screen) == first_row
    assert len(hours.rows) == 4  # the other stays in the panel of all forecasts


def test_the_taf_shows_its_temporary_groups_in_brackets():
    hours = [
        TafHour(utc(0), 10_000, None, True, 10_000, None, 1, False),
        TafHour(utc(3600), 4000, None, True, 300, 30.48, 0.4, True),
        TafHour(utc(7200), 600, None, False, 600, None, 1, True),
    ]
    taf = TafPayload(time=utc(0), expires=utc(1), simulated=False, text="", issued=utc(0), hours=hours)
    assert [
        [(cell.words, cell.tone) for cell in cells] for cells in taf_panel(taf).cells_by_hour_s.values()
    ] == [
        [("9999", "plain"), ("none", "plain")],
        [("4000 (300)", "caution"), ("none (100)", "caution")],
        [("600", "danger"), ("///", "unknown")],
    ]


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
