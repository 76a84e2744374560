import json
import re
import time
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.collect.aviation_weather import MetarSource, TafSource
from edge.collect.collector import Poller, sources_of
from edge.collect.suggestions import describe_airport
from edge.config.loading import load_config
from edge.errors import UserError
from edge.nowcast.open_meteo import decode_run, run_url
from tests.support.bench import MIDNIGHT_S as T
from tests.support.box import Box, fogwatch, write_site
from tests.support.broker import Mosquitto, Subscriber, wait_until
from tests.support.companion import companion, peak_memory_mb
from tests.support.simulators.services import WeatherServices

SEATTLE = 'latitude = 47.4\nlongitude = -122.3\nicao = "KSEA"'
NEIGHBOUR = '[[neighbour]]\nstation = "KBFI"\nname = "Boeing Field"\n'


@pytest.fixture
def services():
    with WeatherServices() as services:
        services.now_s = lambda: T
        yield services


def metars(services, stations=("KBFI",)):
    return MetarSource(f"http://{services.host}/api/data", list(stations), 120)


def guidance(services, directory, more=""):
    settings = services.settings + services.guidance_settings + more
    (source,) = sources_of(load_config(write_site(directory, more=settings)))
    return source


def test_it_asks_for_little_but_fills_the_gap_after_an_outage(services):
    sent = []
    poller = Poller(metars(services), lambda _topic, message: sent.append(message))
    services.add_metar("KBFI", T - 600)
    poller.poll(0, T)
    poller.poll(120, T + 120)
    services.failure = 503, b"busy"
    for hour in range(1, 8):
        services.add_metar("KBFI", T + 3600 * hour)
        poller.poll(3600 * hour, T + 3600 * hour)
    assert "503" in poller.problem and poller.due_s == 7 * 3600 + 900
    services.failure, services.now_s = None, lambda: T + 7 * 3600
    poller.poll(7 * 3600, T + 7 * 3600)
    assert [len(message.splitlines()) for message in sent] == [1, 8]
    assert [services.requests[place][1]["hours"] for place in (0, 1, -1)] == ["24", "2", "8"]
    assert services.requests[0][2]["User-Agent"].startswith("fogwatch")


def test_a_reply_that_was_cut_at_400_entries_is_asked_for_by_station(services):
    stations = [f"KAA{letter}" for letter in "ABCDEFGH"]
    for station in stations:
        for step in range(70):
            services.add_metar(station, T - 1200 * step)
    assert [len(message.splitlines()) for message in metars(services, stations).poll(T).values()] == [70] * 8


@pytest.mark.parametrize(
    ("failure", "words", "wait_s"),
    [
        ((204, b""), None, 120),
        ((200, b"[]"), None, 120),
        ((429, b"", {"Retry-After": "1800"}), "too many requests", 1800),
        ((400, {"status": "error", "error": "Invalid value for ids"}), "Invalid value", 120),
        ((200, b"<html>Log in to this network</html>"), "whole list", 120),
        ((200, b'[{"icaoId": "KBFI", "obs', {"Content-Length": "900"}), "whole", 120),
        ((200, [{"station": "KBFI"}]), "does not know", 120),
        ((200, b" " * 3_000_000), "more than 2 MB", 120),
    ],
    ids=range(8),
)
def test_empty_and_faulty_replies_publish_nothing(services, failure, words, wait_s):
    services.failure = failure
    poller = Poller(metars(services), lambda *_: pytest.fail("published"))
    poller.poll(0, T)
    assert (words in poller.problem if words else poller.problem is None) and poller.due_s == wait_s


def test_saved_replies_of_the_real_services(services, data_dir):
    for name in ("awc_a", "awc_b"):
        for kind, key in (("metar", "rawOb"), ("taf", "rawTAF")):
            body = (data_dir / "replies" / f"{name}_{kind}.json").read_bytes()
            services.failure, first = (200, body), json.loads(body)[0]
            taf_source = TafSource(f"http://{services.host}", first["icaoId"], 300)
            source = metars(services, [first["icaoId"]]) if kind == "metar" else taf_source
            (message,) = source.poll(first.get("obsTime") or first["validTimeFrom"]).values()
            assert message.decode().rstrip("=") == " ".join(first[key].split())
    reply = json.loads((data_dir / "replies" / "linecast_open_meteo_forecast.json").read_text())
    reply["hourly"]["time"] = list(range(len(reply["hourly"]["time"])))
    with pytest.raises(UserError, match="temperature_2m is not one value in °C"):  # it is in °F
        decode_run(json.dumps(reply).encode())


def test_guidance_is_the_newest_run_that_exists_and_is_then_left_alone(services, tmp_path):
    source = guidance(services, tmp_path)
    services.runs = {T - 12 * 3600: 70, T - 6 * 3600: 80}
    for _ in range(3):
        services.requests.clear()
        run = json.loads(source.poll(T + 3600)["input/guidance"])
    assert (run["run_time"], run["humidity_pct"][:2]) == ("2023-12-31T18:00:00Z", [None, 80])
    assert "visibility_m" not in run and [query["run"] for _, query, _ in services.requests] == [
        "2024-01-01T00:00"
    ]
    services.runs[T] = 95
    assert json.loads(source.poll(T + 6 * 3600)["input/guidance"])["run_time"] == "2024-01-01T00:00:00Z"


def test_the_key_is_sent_and_never_logged(services, tmp_path, caplog):
    (tmp_path / "key").write_text("s3cret\n")
    services.failure = 400, {"error": True, "reason": "The supplied API key s3cret is invalid."}
    Poller(guidance(services, tmp_path, 'api_key_file = "key"'), print).poll(0, T)
    assert services.requests[0][1]["apikey"] == "s3cret"
    assert "is invalid" in caplog.text and "s3cret" not in caplog.text
    assert run_url("icon_d2", 0, 0, T, api_key="k").startswith("https://customer-")


def test_the_free_service_is_not_used_without_a_declaration(tmp_path):
    with pytest.raises(UserError, match="non-commercial"):
        sources_of(load_config(write_site(tmp_path, more='[collect]\nguidance_model = "ecmwf_ifs"')))
    with pytest.raises(UserError, match="nothing to collect"):
        sources_of(load_config(write_site(tmp_path)))


@given(
    st.binary()
    | st.dictionaries(
        st.sampled_from(["time", "temperature_2m"]),
        st.lists(st.none() | st.floats(allow_nan=False), max_size=3),
    ).map(lambda hourly: json.dumps({"hourly": hourly, "hourly_units": {"temperature_2m": "°C"}}).encode())
)
def test_any_reply_gives_a_run_or_a_clear_error(body):
    try:
        run = decode_run(body)
    except UserError:
        return
    assert run is None or all(len(values) == len(run[0]) for values in run[1].values())


def test_an_icao_code_suggests_neighbours():
    airport, lines = describe_airport("ksea")
    tables = tomllib.loads(re.sub(r"(?m)^# (?=\[|\w+ =)", "", lines))["neighbour"]
    assert round(airport.latitude, 1) == 47.4 and "KBFI" in [table["station"] for table in tables]
    with pytest.raises(UserError, match="no airport"):
        describe_airport("QQQQ")


@pytest.mark.slow
def test_from_the_services_to_the_box_its_restart_and_its_files(services, tmp_path):
    now_s = int(time.time())
    services.now_s = time.time
    services.add_metar("KBFI", now_s - 600, "0200 FG VV001")
    services.add_taf("KSEA", now_s - 600)
    services.runs = {now_s // 21_600 * 21_600 - 21_600: 97}

    def all_known(health):
        return [each["state"] for each in health["inputs"]] == ["ok"] * 3

    with Mosquitto(tmp_path) as broker:
        settings = f"{NEIGHBOUR}{services.settings}{services.guidance_settings}[mqtt]\nport = {broker.port}"
        config_path = write_site(tmp_path, more=settings, site=SEATTLE)
        with Subscriber(broker.port) as tower, companion("collect", config_path) as collector:
            tower.wait_for("input/guidance")
            assert peak_memory_mb(collector) < 60
            with Box(config_path) as box:
                assert len(tower.wait_for("taf")["hours"]) >= 23
                assert box.stop() == 0
        broker.stop()
        broker.start()
        with Subscriber(broker.port) as tower, Box(config_path):
            wait_until(lambda: tower.payloads("health"))
            assert all_known(tower.payloads("health")[0])
        assert "KBFI" in fogwatch("collect", "--once", "--config", config_path).stdout
    options = fogwatch("received", "--config", config_path, "--out", tmp_path / "out").stdout.split()
    assert options[::2] == ["--neighbour", "--taf", "--guidance"]
    replayed = fogwatch("replay", *sorted(tmp_path.glob("data/inputs/*")), "--config", config_path).stdout
    assert "fogwatch/test/taf" in replayed
