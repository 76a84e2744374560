"""One topic's reports, in the order of their arrival. What was known at a time never changes afterwards."""

import math
import re
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import numpy as np

from edge.clock import epoch_s
from edge.errors import UserError
from edge.met.metar_time import day_time_s
from edge.met.quantities import RANGES
from edge.nowcast.history import History
from edge.nowcast.inputs import Guidance

_MOST_VALID_TIMES = 400


class Report(NamedTuple):
    time_s: int  # of the observation, the issue or the model run
    available_s: int
    text: str
    content: Any


class Reports:
    """A report that is older than the latest one, or that has been seen before, is passed over."""

    kept_s = 26 * 3600
    ahead_s = 900  # reports are often filed before their nominal time
    most = 200

    def __init__(self, station: str | None) -> None:
        self.station = station
        self.reports: list[Report] = []
        self.last_rejection: str | None = None

    def accept(self, payload: str, now_s: float) -> list[Report]:
        """The reports that are news."""
        known = {report.text for report in self.reports}
        candidates, self.last_rejection = [], None
        for text in self.split(payload)[-self.most :]:
            if text not in known and (report := self._read(text, math.floor(now_s))):
                known.add(text)
                candidates.append(report)
        news = []
        for report in sorted(candidates, key=self._rank):
            if not self.reports or self._rank(report) >= self._rank(self.reports[-1]):
                self.reports.append(report)
                news.append(report)
        del self.reports[: -self.most]
        return news

    def restore(self, saved: list[tuple[int, int, str]]) -> None:
        for time_s, available_s, text in saved[-self.most :]:
            if report := self._read(text, time_s):
                self.reports.append(report._replace(available_s=available_s))

    def forget(self, now_s: float) -> bool:
        """Drop what is too old or, after the clock was set back, in the future. True if anything changed."""
        reports = self.reports
        if not reports or (reports[0].time_s > now_s - self.kept_s and reports[-1].available_s <= now_s + 60):
            return False
        self.reports = [
            report._replace(available_s=min(report.available_s, math.floor(now_s)))
            for report in reports
            if now_s - self.kept_s < report.time_s <= now_s + self.ahead_s
        ]
        return True

    def split(self, payload: str) -> list[str]:
        raise NotImplementedError

    def decode(self, text: str, now_s: int) -> tuple[int, Any] | None:
        """The report's time and content, or None if it says nothing."""
        raise NotImplementedError

    def _rank(self, report: Report) -> tuple[int, int]:
        return report.time_s, 0

    def _read(self, text: str, now_s: int) -> Report | None:
        try:
            decoded = self.decode(text, now_s)
        except (UserError, msgspec.DecodeError, UnicodeError, OverflowError, RecursionError) as error:
            self.last_rejection = str(error)[:200]
            return None
        if decoded is None:
            return None
        time_s, content = decoded
        if not now_s - self.kept_s < time_s <= now_s + self.ahead_s:
            self.last_rejection = f"its time is {abs(time_s - now_s) // 60} min from this box's clock"
            return None
        return Report(time_s, now_s, text, content)

    def _check_station(self, station: str) -> None:
        if self.station and station != self.station:
            raise UserError(f"a report from {station}, not {self.station}")


def _one_line(payload: str) -> str:
    """Bulletins come with control characters around them."""
    return re.sub(r"[\s\x00-\x1f]+", " ", payload.upper()).strip()


class Metars(Reports):
    def split(self, payload: str) -> list[str]:
        from edge.met.metar import HEADING

        text = _one_line(payload)
        starts = [heading.start() for heading in HEADING.finditer(text)] or [0]
        parts = (text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True))
        return [part.partition("=")[0].strip()[:600] for part in parts if part]

    def decode(self, text: str, now_s: int) -> tuple[int, Any] | None:
        from edge.met.metar import decode_metar

        report = decode_metar(text)
        self._check_station(report.station)
        time_s = day_time_s(report.day, report.hour, report.minute, now_s)
        if time_s is None:
            raise UserError("the report's time is impossible")
        return (time_s, report) if report.values() else None

    def _rank(self, report: Report) -> tuple[int, int]:
        return report.time_s, report.content.correction


def metar_history(reports: list[Report]) -> History:
    """A correction follows its report by a second, so that both stay, each with its own arrival."""
    rows = [report.content.values() for report in reports]
    columns = {}
    for name, (lowest, highest) in RANGES.items():
        if any(name in row for row in rows):
            values = np.array([row.get(name, np.nan) for row in rows])
            columns[name] = np.where((values >= lowest) & (values <= highest), values, np.nan)
    places = np.arange(len(reports))
    time_s = np.maximum.accumulate(np.array([report.time_s for report in reports]) - places) + places
    return History(time_s, columns, np.array([report.content.weather for report in reports], object))


class Tafs(Reports):
    kept_s = 36 * 3600
    ahead_s = 3600
    most = 24

    def split(self, payload: str) -> list[str]:
        """Lines do not part them, because one TAF often takes several."""
        parts = re.split(r"=|(?=\bTAF\b)", _one_line(payload))
        tafs = [part.strip()[:2000] for part in parts if re.search(r"\d{4}/\d{4}|\d{6}Z", part)]
        return tafs or [payload.strip()[:100]]

    def decode(self, text: str, now_s: int) -> tuple[int, Any] | None:
        from edge.met.taf import decode_taf

        taf = decode_taf(text, now_s)
        self._check_station(taf.station)
        return None if taf.nil else (taf.issued_s, taf)


class _RunTimes(msgspec.Struct):
    run_time: datetime
    time: list[datetime]


class ModelRuns(Reports):
    kept_s = 48 * 3600
    most = 8

    def split(self, payload: str) -> list[str]:
        return [payload.strip()]

    def decode(self, text: str, now_s: int) -> tuple[int, Any] | None:
        times = msgspec.json.decode(text, type=_RunTimes)
        valid_s = np.array([epoch_s(time) for time in times.time], np.int64)
        if not 0 < len(valid_s) <= _MOST_VALID_TIMES or (np.diff(valid_s) <= 0).any():
            raise UserError(f"time must list 1 to {_MOST_VALID_TIMES} valid times, in rising order")
        columns = {}
        for name, raw in msgspec.json.decode(text, type=dict[str, msgspec.Raw]).items():
            if name in RANGES:
                try:
                    values = np.array(
                        msgspec.json.decode(raw, type=list[float | None], strict=False), np.float64
                    )
                except msgspec.ValidationError:
                    raise UserError(f"{name} must be a list of numbers, with null for unknown") from None
                if len(values) != len(valid_s):
                    raise UserError(f"{name} has {len(values)} values for {len(valid_s)} times")
                lowest, highest = RANGES[name]
                columns[name] = np.where((values >= lowest) & (values <= highest), values, np.nan)
        if not any(np.isfinite(values).any() for values in columns.values()):
            raise UserError("the run holds no value of a known quantity, such as humidity_pct")
        return int(epoch_s(times.run_time)), (valid_s, columns)


def run_guidance(runs: list[Report]) -> Guidance:
    # Of two versions of a run that arrived in one second, only the later was ever used.
    runs = list({(run.available_s, run.time_s): run for run in runs}.values())
    sizes = [len(run.content[0]) for run in runs]
    return Guidance(
        np.repeat([run.time_s for run in runs], sizes),
        np.repeat([run.available_s for run in runs], sizes),
        np.concatenate([run.content[0] for run in runs]),
        {
            name: np.concatenate(
                [run.content[1].get(name, np.full(n, np.nan)) for run, n in zip(runs, sizes, strict=True)]
            )
            for name in RANGES
            if any(name in run.content[1] for run in runs)
        },
    )
