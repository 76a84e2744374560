"""Downloads a weather model's past runs from Open-Meteo, and writes them as a guidance table."""

import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, TextIO

from edge.clock import utc
from edge.errors import UserError
from edge.nowcast.history import History
from edge.nowcast.open_meteo import check_terms, decode_run, run_url
from edge.nowcast.table import write_table
from exporter.archives.dates import DAY_S
from exporter.archives.downloads import Downloads, check_address, keep

RUN_INTERVAL_S = 6 * 3600
_SPACING_S = 0.75  # the free service allows 5,000 requests an hour
_BEFORE_THE_ARCHIVE_S = 30 * DAY_S  # this long without a run shows that the archive does not go back further


class Run(NamedTuple):
    run_s: int
    forecast: History


def run_times(from_s: int, until_s: int, delay_s: int) -> range:
    """The runs that became available in the period, and the last one before it. The latest is first."""
    first, last = (
        (time_s - delay_s) // RUN_INTERVAL_S for time_s in (from_s, min(until_s, int(time.time())))
    )
    return range(last * RUN_INTERVAL_S, (first - 1) * RUN_INTERVAL_S, -RUN_INTERVAL_S)


class PastRuns:
    def __init__(
        self, model: str, url: str | None, api_key: str | None, non_commercial: bool, cache: Path
    ) -> None:
        if not re.fullmatch(r"[a-z0-9_]{1,60}", model):
            raise UserError(f"{model!r} is not the name of one of Open-Meteo's models, such as ecmwf_ifs")
        if url:
            check_address(url)
        check_terms(url, api_key, non_commercial)
        self._model, self._url, self._api_key = model, url, api_key
        self._downloads = Downloads(cache, 0 if url or api_key else _SPACING_S)

    def runs(self, latitude: float, longitude: float, latest_first_s: Iterable[int]) -> list[Run]:
        """Those that exist, the earliest first."""
        runs, found_s = [], None
        for run_s in latest_first_s:
            if forecast := self._run(latitude, longitude, run_s):
                runs.append(Run(run_s, forecast))
            if forecast or found_s is None:
                found_s = run_s
            if found_s - run_s > _BEFORE_THE_ARCHIVE_S:
                break
        return runs[::-1]

    def _run(self, latitude: float, longitude: float, run_s: int) -> History | None:
        request = (self._model, latitude, longitude, run_s, self._url)
        cached = self._downloads.cache_file(f"{self._model}/{utc(run_s):%Y%m%d%H}.json", run_url(*request))
        try:
            run = decode_run(cached.read_bytes())
        except (OSError, UserError):
            subject = f"the run of {utc(run_s):%Y-%m-%d %H:%M}"
            body = self._downloads.get(
                run_url(*request, self._api_key), subject, _whole, answering_errors=(400,)
            )
            run = decode_run(body)
            if run:
                keep(cached, body, run_s)
        return run and History(*run)


def _whole(body: bytes) -> bytes:
    """Once the service has begun its JSON, it can report a failure only by breaking off."""
    try:
        decode_run(body)
    except UserError as error:
        if not body.rstrip().endswith(b"}") and not body.startswith(b"<"):
            raise OSError(str(error)) from None
        raise
    return body


def write_guidance(runs: list[Run], delay_s: int, file: TextIO) -> None:
    names = {name for run in runs for name in run.forecast.columns}
    for run_s, forecast in runs:
        times = {"run_time": run_s, "available_time": run_s + delay_s}
        write_table(
            History(forecast.time_s, {name: forecast.column(name) for name in names}),
            file,
            header=run_s == runs[0].run_s,
            constants={name: f"{utc(time_s):%Y-%m-%dT%H:%M:%SZ}" for name, time_s in times.items()},
        )
