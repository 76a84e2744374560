"""METARs and TAFs from the Data API of aviationweather.gov."""

import math
from datetime import datetime
from typing import TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from edge.clock import epoch_s
from edge.collect.web import ServiceError, get
from edge.core.external_payloads import MAX_MESSAGE_BYTES, METAR_TOPICS, TAF_TOPIC

_KEPT_H = 24
_OVERLAP_H = 2  # reports reach the service late, and corrections later
_MOST_ENTRIES = 400  # the service cuts a longer reply short without a word
_KEPT_TAFS = 3  # a new TAF often begins an hour after its issue, and the one before it holds until then


class _Metar(Struct, frozen=True, rename="camel"):
    icao_id: str
    obs_time: int
    raw_ob: str


class _Taf(Struct, frozen=True):
    station: str = msgspec.field(name="icaoId")
    issued: datetime = msgspec.field(name="issueTime")
    text: str = msgspec.field(name="rawTAF")


_Entry = TypeVar("_Entry", _Metar, _Taf)


def _ask(url: str, kind: type[_Entry], **query: object) -> tuple[list[_Entry], bool]:
    """The entries that can be read, and whether the reply may have been cut short."""
    status, body = get(f"{url}?{urlencode(query | {'format': 'json'}, safe=',')}")
    if status == 400:
        raise ServiceError(f"{url} refuses the request: {body[:200].decode(errors='replace')!r}")
    try:
        listed = msgspec.json.decode(body.strip() or b"[]", type=list[msgspec.Raw])  # 204: nothing to report
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise ServiceError(f"{url} did not answer with a whole list of reports") from None
    entries = []
    for raw in listed:
        try:
            entries.append(msgspec.json.decode(raw, type=kind))
        except (msgspec.DecodeError, UnicodeDecodeError):
            continue
    if listed and not entries:
        raise ServiceError(f"{url} answers in a form that this release does not know")
    return entries, len(listed) >= _MOST_ENTRIES


def _message(texts: list[str]) -> bytes:
    """One report a line, the newest last."""
    lines = [" ".join(text.split())[:2000].encode() for text in texts]
    size, first = 0, len(lines)
    while first and (size := size + len(lines[first - 1]) + 1) <= MAX_MESSAGE_BYTES // 2:
        first -= 1
    return b"\n".join(lines[first:])


class MetarSource:
    """Each message holds a station's last day, so a box that has missed any part of it catches up."""

    name = "METARs"

    def __init__(self, base_url: str, stations: list[str], interval_s: float) -> None:
        self.interval_s = interval_s
        self._url = base_url.rstrip("/") + "/metar"
        self._known: dict[str, list[_Metar]] = {station: [] for station in stations}
        self._fetched_s = 0.0

    def poll(self, now_s: float) -> dict[str, bytes]:
        hours = min(math.floor(abs(now_s - self._fetched_s) / 3600) + _OVERLAP_H, _KEPT_H)
        entries, cut_short = _ask(self._url, _Metar, ids=",".join(self._known), hours=hours)
        if cut_short and len(self._known) > 1:
            entries = [
                entry
                for station in self._known
                for entry in _ask(self._url, _Metar, ids=station, hours=hours)[0]
            ]
        if entries:  # an empty reply may be a fault of the service, so the gap is asked for again
            self._fetched_s = now_s
        for station, known in self._known.items():
            fresh = [entry for entry in reversed(entries) if entry.icao_id == station]
            merged = sorted(dict.fromkeys(known + fresh), key=lambda entry: entry.obs_time)
            known[:] = [entry for entry in merged if entry.obs_time > now_s - 3600 * _KEPT_H][-_MOST_ENTRIES:]
        return {
            METAR_TOPICS + station: _message([entry.raw_ob for entry in known])
            for station, known in self._known.items()
        }


class TafSource:
    name = "TAF"

    def __init__(self, base_url: str, station: str, interval_s: float) -> None:
        self.interval_s = interval_s
        self._url = base_url.rstrip("/") + "/taf"
        self._station = station
        self._known: list[_Taf] = []

    def poll(self, now_s: float) -> dict[str, bytes]:
        entries = []
        for by in ("issue",) if self._known else ("valid", "issue"):
            entries += _ask(self._url, _Taf, ids=self._station, time=by)[0]
        merged = dict.fromkeys(self._known + [entry for entry in entries if entry.station == self._station])
        recent = (taf for taf in merged if epoch_s(taf.issued) > now_s - 3600 * 30)
        self._known = sorted(recent, key=lambda taf: epoch_s(taf.issued))[-_KEPT_TAFS:]
        return {TAF_TOPIC: _message([f"{taf.text.rstrip('= ')}=" for taf in self._known])}
