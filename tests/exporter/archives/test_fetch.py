import io
import json
import threading
import time
import zipfile
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import pytest
from click.testing import CliRunner

from edge.errors import UserError
from exporter.archives import downloads, mesonet
from exporter.archives.model_inputs import read_inputs
from exporter.archives.past_runs import PastRuns
from exporter.archives.reading import read_archives
from exporter.cli import main

PLACES = {"KJFK": "-73.7622,40.6386", "KEWR": "-74.1693,40.6827", "KISP": "-73.1017,40.7939"}


class Service(BaseHTTPRequestHandler):
    """Answers as the sources of the Mesonet and of Open-Meteo say, after any planned troubles."""

    def do_GET(self):
        address = urlsplit(self.path)
        answer = {
            "/cgi-bin/request/asos.py": self.reports,
            "/cgi-bin/afos/retrieve.py": self.products,
            "/v1/forecast": self.run,
        }[address.path]
        status, body, owed = answer(parse_qs(address.query))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) + owed))
        self.end_headers()
        self.wfile.write(body)

    def reports(self, query):
        start, end = (datetime.fromisoformat(query[key][0]) for key in ("sts", "ets"))
        assert start.tzinfo
        assert [query[key] for key in ("format", "data", "report_type")] == [
            ["onlycomma"],
            ["metar"],
            ["3", "4"],
        ]
        self.server.requests.append((start.year, time.monotonic()))
        (station,) = query["station"]
        lines = ["station,valid,lon,lat,metar\n"]
        at = start.replace(hour=0, minute=51)
        while at < end and station in PLACES:
            if at >= start:
                report = f"{station} {at:%d%H%M}Z 00000KT 1/8SM FG VV001 05/05 A3001"
                lines.append(f"{station[1:]},{at:%Y-%m-%d %H:%M},{PLACES[station]},{report}\n")
            at += self.server.step
        trouble = next(iter(troubles := self.server.troubles.get(start.year, [])), None)
        del troubles[:1]
        if isinstance(trouble, tuple):
            return trouble[0], trouble[1].encode(), 0
        rows = trouble if isinstance(trouble, int) else len(lines)
        return 200, "".join(lines[: rows + 1]).encode(), 50 * (trouble == "cut")

    def products(self, query):
        assert (query["pil"], query["fmt"], query["limit"]) == (["TAFJFK"], ["zip"], ["9999"])
        at = datetime.fromisoformat(query["sdate"][0]) + timedelta(hours=5, minutes=32)
        product = (
            f"123 \nFTUS41 KOKX {at:%d%H%M} AAA\nTAFJFK\nTAF AMD\n"
            f"KJFK {at:%d}0530Z {at:%d}06/{at:%d}24 00000KT 2SM BR OVC004\n"
            f"     FM{at:%d}0900 00000KT 1/4SM FG VV001=\n"
        )
        with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
            archive.writestr(f"TAFJFK_{at:%Y%m%d%H%M}.txt", product)
        return 200, body.getvalue(), 0

    def run(self, query):
        self.server.runs.append(query)
        run = datetime.fromisoformat(query["run"][0] + "Z")
        if troubles := self.server.troubles.get("runs"):
            return *troubles.pop(0), 0
        if run.year < 2021:
            return 400, b'{"error":true,"reason":"The requested model run is not available."}', 0
        hourly = {
            "time": [int(run.timestamp()) + 3600 * h for h in (0, 1)],
            "relative_humidity_2m": [90, None],
        }
        return 200, json.dumps({"hourly_units": {"relative_humidity_2m": "%"}, "hourly": hourly}).encode(), 0

    def log_message(self, *_):
        pass


BUSY = (503, "ERROR: server over capacity, please try later")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("FOGWATCH_OPEN_METEO_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "_RETRY_WAITS_S", (0, 0, 0))
    with HTTPServer(("127.0.0.1", 0), Service) as server:
        server.requests, server.troubles = [], {}
        server.runs, server.step = [], timedelta(days=1)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def unthrottled(monkeypatch):
    monkeypatch.setattr(mesonet, "_SPACING_S", 0)


@pytest.fixture
def fetch(server, tmp_path):
    def fetch(station="kjfk", since="2019-12-30", until="2021-01-03", further=()):
        options = {"from": since, "until": until, "out": tmp_path / "out.csv", "cache": tmp_path / "cache"}
        options["url"] = f"http://127.0.0.1:{server.server_port}/cgi-bin/request/asos.py"
        return CliRunner().invoke(
            main, ["fetch", station, *(f"--{key}={value}" for key, value in options.items()), *further]
        )

    return fetch


def years(server):
    return [year for year, _ in server.requests]


def test_fetches_a_year_at_a_time_within_the_rate_limit_and_keeps_the_position(fetch, server, tmp_path):
    assert fetch().exit_code == 0
    assert years(server) == [2019, 2020, 2021]
    assert all(later - earlier >= 1 for (_, earlier), (_, later) in pairwise(server.requests))
    archive = read_archives([tmp_path / "out.csv"])
    assert (len(archive.history), archive.station, archive.position()) == (370, "KJFK", (40.6386, -73.7622))


@pytest.mark.usefixtures("unthrottled")
class TestTroubles:
    def test_overload_and_a_broken_answer_are_tried_again(self, fetch, server):
        server.troubles[2020] = [BUSY, "cut", (429, "slow down")]
        assert "Wrote 370 reports" in fetch().stderr
        assert years(server) == [2019, 2020, 2020, 2020, 2020, 2021]

    def test_a_failed_run_writes_nothing_and_resumes(self, fetch, server, tmp_path):
        server.troubles[2021] = [BUSY] * 4
        assert "over capacity" in fetch().stderr
        assert not (tmp_path / "out.csv").exists()
        server.requests.clear()
        assert fetch().exit_code == 0
        assert years(server) == [2021]

    def test_recent_days_are_not_cached(self, fetch, server):
        today = datetime.fromisoformat(time.strftime("%Y-%m-%d", time.gmtime()))
        for _ in range(2):
            assert fetch(since=today - timedelta(days=1), until=today).exit_code == 0
        assert len(server.requests) == 2

    @pytest.mark.parametrize(
        ("answer", "cause"),
        [
            ((422, "Invalid times provided."), "422 Invalid times"),
            ((200, "<html>Please sign in first</html>"), "not the"),
        ],
    )
    def test_a_refusal_or_a_web_page_is_reported_at_once(self, fetch, server, answer, cause):
        server.troubles[2019] = [answer]
        assert cause in fetch().stderr
        assert years(server) == [2019]

    def test_an_unknown_station(self, fetch):
        assert "no reports of ZZZZ" in fetch("ZZZZ").stderr

    def test_mistakes_are_caught_before_any_request(self, fetch, server):
        assert "not an ICAO code" in fetch("../x").stderr
        assert "before --until" in fetch(since="2022-01-01").stderr
        assert server.requests == []

    def test_an_answer_that_ends_cleanly_in_the_middle_is_continued(self, fetch, server):
        server.step, server.troubles[2020] = timedelta(hours=2), [1001, 0, 2001]
        for _ in range(2):
            account = fetch(since="2020-01-01", until="2021-01-01").stderr
            assert "Wrote 4,392 reports" in account
            assert "Duplicates    none" in account
        assert len(server.requests) == 4

    def test_a_short_year_that_was_cached_earlier_is_completed(self, fetch, server, tmp_path):
        server.step = timedelta(hours=2)
        fetch(since="2020-01-01", until="2021-01-01")
        (cached,) = (tmp_path / "cache").iterdir()
        cached.write_text("".join(cached.read_text().splitlines(keepends=True)[:1002]))
        assert "Wrote 4,392 reports" in fetch(since="2020-01-01", until="2021-01-01").stderr


@pytest.mark.usefixtures("unthrottled")
class TestFurtherInputs:
    @pytest.fixture
    def guidance(self, server):
        return ["--guidance=ecmwf_ifs", f"--guidance-url=http://127.0.0.1:{server.server_port}/v1/forecast"]

    def test_all_that_is_fetched_can_be_read_for_training(self, fetch, guidance, tmp_path):
        result = fetch(since="2020-12-31", further=["--neighbours=2", "--taf", *guidance])
        assert (
            f"--neighbour {tmp_path}/out.KEWR.csv --neighbour {tmp_path}/out.KISP.csv --taf" in result.stderr
        )
        paths = ([tmp_path / f"out.{label}.csv"] for label in ("KEWR", "taf", "guidance"))
        inputs = read_inputs(read_archives([tmp_path / "out.csv"]).history, "KJFK", *paths)
        assert inputs.neighbours[0].latitude == 40.6827
        assert set(inputs.taf.available_s - inputs.taf.run_s) == {120}
        assert inputs.taf.columns["visibility_m"][:2].tolist() == [3219, 402]
        assert set(inputs.guidance.available_s - inputs.guidance.run_s) == {7 * 3600}
        assert len(set(inputs.guidance.run_s)) == 7

    def test_runs_are_cached_and_the_search_ends_where_the_archive_begins(self, fetch, guidance, server):
        assert "Wrote 7 runs" in fetch(further=guidance).stderr
        assert len(server.runs) == 7 + 121
        server.runs.clear()
        assert "Wrote 7 runs" in fetch(further=guidance).stderr
        assert all(query["run"][0] < "2021" for query in server.runs)

    def test_a_limit_and_a_broken_answer_are_tried_again(self, fetch, guidance, server):
        server.troubles["runs"] = [
            (429, b'{"error":true,"reason":"Minutely limit"}'),
            (200, b'{"hourly":{"ti'),
        ]
        assert "Wrote 7 runs" in fetch(since="2021-01-01", further=guidance).stderr

    def test_a_refusal_is_quoted_and_the_key_is_sent_but_not_shown(
        self, fetch, guidance, server, monkeypatch
    ):
        monkeypatch.setenv("FOGWATCH_OPEN_METEO_KEY", "made-up-key")
        server.troubles["runs"] = [(400, b'{"error":true,"reason":"Cannot initialize the model"}')]
        result = fetch(further=guidance)
        assert result.exit_code
        assert "Cannot initialize" in result.stderr
        assert "made-up-key" not in result.stderr
        assert server.runs[0]["apikey"] == ["made-up-key"]

    def test_what_cannot_be_had_is_refused_before_any_request(self, fetch, server, tmp_path):
        assert "US airports only" in fetch("LEST", further=["--taf"]).stderr
        assert server.requests == []
        with pytest.raises(UserError, match="non-commercial"):
            PastRuns("ecmwf_ifs", None, None, False, tmp_path)
