"""The latest run of one weather model, from Open-Meteo."""

import msgspec

from edge.clock import utc
from edge.collect.web import ServiceError, get
from edge.config.passwords import read_password
from edge.config.tables import Config
from edge.core.external_payloads import GUIDANCE_TOPIC
from edge.errors import UserError
from edge.nowcast.open_meteo import check_terms, decode_run, run_url

CREDENTIAL = "open-meteo-key"
_RUN_EVERY_S = 6 * 3600
_OLDEST_RUN_S = 30 * 3600


class GuidanceSource:
    name = "guidance"
    interval_s = 900.0

    def __init__(self, config: Config, model: str) -> None:
        settings = config.collect
        self._model, self._site, self._url = model, config.site, settings.guidance_url
        self._key = read_password(settings.api_key_file, CREDENTIAL)
        try:
            check_terms(self._url, self._key, settings.non_commercial)
        except UserError as error:
            raise UserError(
                f"{error} ([collect] api_key_file, guidance_url or non_commercial = true)"
            ) from None
        self._run_s = 0
        self._message = b""
        self._settled = False  # a run is read until it stays the same, since it may still be coming in

    def poll(self, now_s: float) -> dict[str, bytes]:
        if self._run_s > now_s:  # the clock was wrong
            self._run_s = 0
        after_s = max(self._run_s - (not self._settled), int(now_s) - _OLDEST_RUN_S)
        for run_s in range(int(now_s) // _RUN_EVERY_S * _RUN_EVERY_S, after_s, -_RUN_EVERY_S):
            if message := self._fetch(run_s):
                self._settled = message == self._message
                self._run_s, self._message = run_s, message
                break
        if self._run_s <= now_s - _OLDEST_RUN_S:
            raise ServiceError(f"Open-Meteo has no recent run of {self._model} for this place")
        return {GUIDANCE_TOPIC: self._message}

    def _fetch(self, run_s: int) -> bytes | None:
        site = self._site
        try:
            run = decode_run(
                get(run_url(self._model, site.latitude, site.longitude, run_s, self._url, self._key)).body
            )
        except UserError as error:
            raise ServiceError(str(error).replace(self._key, "...") if self._key else str(error)) from None
        if run is None:
            return None
        valid_s, columns = run
        times = {"run_time": utc(run_s), "time": [utc(time_s) for time_s in valid_s.tolist()]}
        return msgspec.json.encode(times | {name: values.tolist() for name, values in columns.items()})
