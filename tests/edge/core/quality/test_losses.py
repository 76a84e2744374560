"""Losing an input, older data and a restart never improve the observation."""

import pytest

from edge.core.history_buffer import HistoryBuffer
from edge.core.inputs import FeedMessage
from tests.support.bench import Bench
from tests.support.box import fd12, write_site
from tests.support.wire import frame, sensor

LEST = 'latitude = 52.0\nlongitude = 5.0\nicao = "LEST"'
METAR = '[[feed]]\nname = "metar"\ntopic = "m"\nformat = "metar"\n'
CEILOMETER = [("visibility", "fd12"), ("cloud", "cl31")]
LIGHTS = """
    [[feed]]
    name = "lights"
    topic = "l"
    format = "number"
    quantity = "light_setting_pct"
    [[runway]]
    name = "17"
    touchdown = "visibility"
    light_setting = "lights"
    lights = [{edge_cd = 10000}]
"""


def restarted(bench, path):
    return Bench(path, bench.now_s + 20, state=bench.core.state(with_skill=False))


def cloud(bench, base_m, message=2):
    bench.send(frame(sensor("cl31", message=message), cloud_base_m=base_m).decode("latin-1"), "cloud")


def aviation(bench, mor_m=20_000):
    bench.send(fd12(mor_m))
    return bench.last("observation")["aviation"]


def test_a_ceilometer_counts_from_the_start_and_a_base_without_cover_counts_as_the_ceiling(tmp_path):
    bench = Bench(write_site(tmp_path, CEILOMETER))
    assert (aviation(bench)["category"], aviation(bench)["missing"]) == ("unknown", ["ceiling"])
    cloud(bench, 20, message=1)
    published = bench.last("observation")["aviation"]
    assert (published["lvp"], published["lvp_set_by"][0]["quantity"]) == ("in_force", "cloud_base")


def test_a_restart_keeps_the_holds_the_light_setting_and_the_mean_rvr(tmp_path):
    path = write_site(tmp_path, more=LIGHTS)
    bench = Bench(path)
    bench.tell(FeedMessage, "lights", "10")
    bench.hold(150, 1)
    before = aviation(bench, 150)
    bench.hold(150, 10)
    assert (
        aviation(bench, 150)["runways"][0]["positions"][0]["rvr_m"]
        == before["runways"][0]["positions"][0]["rvr_m"]
    )
    assert bench.sensor("lights")["state"] == "ok"
    mean_m = bench.last("observation")["rvr_m"]
    bench = restarted(bench, path)
    after = aviation(bench, 5000)
    assert (after["lvp"], after["category"]) == ("in_force", before["category"])
    assert (after["runways"][0]["lights"], after["runways"][0]["light_setting_pct"]) == ("held", 10)
    assert bench.last("observation")["rvr_m"] < 1.05 * mean_m


def test_a_damaged_state_is_only_forgotten(tmp_path):
    bench = Bench(write_site(tmp_path), state={"observer": b"\xc1{"})
    assert aviation(bench)["lvp"] == "off"


@pytest.mark.parametrize("restarts", [False, True])
def test_only_a_newer_report_replaces_a_dead_ceilometer(tmp_path, restarts):
    path = write_site(tmp_path, CEILOMETER, METAR, LEST)
    bench = Bench(path, 600)
    cloud(bench, 20)
    if restarts:
        bench = restarted(bench, path)
    bench.tell(FeedMessage, "metar", "LEST 010000Z 00000KT 9999 FEW030 05/04 Q1020", True)
    bench.hold(20_000, 20, 60)
    assert (aviation(bench)["lvp"], bench.last("observation")["cloud_base_m"]) == ("unknown", None)
    bench.tell(FeedMessage, "metar", "LEST 010030Z 00000KT 9999 FEW030 05/04 Q1020")
    assert aviation(bench)["missing"] == []


def test_quantities_that_belong_together_come_from_one_source(tmp_path):
    bench = Bench(write_site(tmp_path, [("visibility", "fd12"), ("wxt", "wxt")], METAR, LEST), 600)
    bench.tell(FeedMessage, "metar", "LEST 010000Z 27015G27KT 9999 FEW030 05/04 Q1020")
    bench.send("0R0,Dm=100D,Sm=0.4M,Ta=2.0C\r\n", "wxt")
    aviation(bench)
    names = ("temperature_c", "dewpoint_c", "wind_speed_ms", "wind_gust_ms", "pressure_hpa")
    assert [bench.last("observation")[name] for name in names] == [2, None, 0.4, None, 1020]


@pytest.mark.parametrize("station", ["", 'station = "LEVX"'])
def test_another_airports_report_is_not_the_sites_weather(tmp_path, station):
    bench = Bench(write_site(tmp_path, more=METAR + station, site=LEST))
    bench.tell(FeedMessage, "metar", "LEVX 010000Z 00000KT 0200 FG VV001 05/05 Q1020")
    bench.hold(20_000, 1.25)
    assert (bench.rows[-1].weather, "ceiling_m" in bench.rows[-1].values) == (None, False)
    assert "from LEVX" in bench.last("health")["problems"]["sensor metar"]


def test_unknown_weather_is_not_no_weather(tmp_path):
    bench = Bench(write_site(tmp_path, more=METAR, site=LEST))
    for report in ("010000Z 00000KT 9999 NSC", "010001Z AUTO 00000KT 9999 // NCD"):
        bench.tell(FeedMessage, "metar", f"LEST {report} 05/04 Q1020")
        bench.wait(61)
    buffer = HistoryBuffer()
    assert [buffer.ending_with(row) for row in bench.rows][-1].weather.tolist() == ["", "//"]
