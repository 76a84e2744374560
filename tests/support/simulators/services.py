"""Stand-ins on loopback for aviationweather.gov, Open-Meteo, a webhook and a mail server."""

import email
import email.policy
import json
import socketserver
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from edge.clock import epoch_s, utc
from tests.support.simulators.server import Loopback


def metar(station, time_s, weather="9999 FEW030", kind="METAR"):
    return f"{kind} {station} {utc(time_s):%d%H%M}Z 18003KT {weather} 08/07 Q1020"


def taf(station, issued_s, groups="9999 FEW030", begins_s=None):
    begins_s = begins_s or issued_s
    validity = f"{utc(begins_s):%d%H}/{utc(begins_s + 86_400):%d%H}"
    return f"TAF {station} {utc(issued_s):%d%H%M}Z {validity} 18003KT {groups}"


class _Http(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        query = dict(parse_qsl(parts.query))
        self.server.requests.append((parts.path, query, self.headers))
        self._answer(*(self.server.failure or self.server.answer(parts.path, query)))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        if not self.server.failure:
            self.server.messages.append(body)
        self._answer(*(self.server.failure or (200, b"")))

    def _answer(self, status, body, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in ({"Content-Length": str(len(body))} | dict(headers)).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Webhook(Loopback):
    """`failure` is a status, a body and perhaps headers, to answer with instead."""

    def __init__(self) -> None:
        super().__init__(_Http)
        self.failure = None
        self.requests, self.messages = [], []

    @property
    def titles(self):
        return [message["title"] for message in self.messages]


class WeatherServices(Webhook):
    def __init__(self) -> None:
        super().__init__()
        self.metars, self.tafs, self.runs = [], [], {}
        self.now_s = time.time
        self.settings = f'[collect]\nreports_url = "http://{self.host}/api/data"\n'
        self.guidance_settings = (
            f'guidance_model = "ecmwf_ifs"\nguidance_url = "http://{self.host}/v1/forecast"\n'
        )

    def add_metar(self, station, time_s, *more):
        self.metars.append(
            {"icaoId": station, "obsTime": int(time_s), "rawOb": metar(station, time_s, *more)}
        )

    def add_taf(self, station, time_s, *more):
        self.tafs.append(
            {"icaoId": station, "issueTime": utc(time_s).isoformat(), "rawTAF": taf(station, time_s, *more)}
        )

    def answer(self, path, query):
        if path == "/v1/forecast":
            return self._run(query)
        stations = query["ids"].split(",")
        if path == "/api/data/taf":
            found = [entry for entry in self.tafs if entry["icaoId"] in stations][-1:]
        else:
            since_s = self.now_s() - 3600 * float(query["hours"])
            recent = [
                entry for entry in self.metars if entry["icaoId"] in stations and entry["obsTime"] > since_s
            ]
            found = sorted(recent, key=lambda entry: entry["obsTime"])[::-1][:400]
        return (200, found) if found else (204, b"")

    def _run(self, query):
        run_s = int(epoch_s(datetime.fromisoformat(query["run"])))
        if run_s not in self.runs:
            return 400, {
                "error": True,
                "reason": "The requested model run is not available. Model: ecmwf_ifs",
            }
        hours = int(query["forecast_hours"])
        return 200, {
            "hourly_units": {"time": "unixtime", "relative_humidity_2m": "%", "visibility": "undefined"},
            "hourly": {
                "time": [run_s + 3600 * hour for hour in range(hours)],
                "relative_humidity_2m": [None] + [self.runs[run_s]] * (hours - 1),
                "visibility": [None] * hours,
            },
        }


class _Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(email.message_from_bytes(text, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


class MailServer(Loopback):
    def __init__(self) -> None:
        super().__init__(_Smtp)
        self.messages = []
