"""Requests to Open-Meteo's Single Runs API and its replies, for `collect` and for `fetch` alike.

Its ordinary forecast is stitched from several runs, so nobody can say later what was known when.
"""

from urllib.parse import urlencode

import msgspec
import numpy as np

from edge.clock import utc
from edge.errors import UserError
from edge.met.quantities import RANGES
from edge.nowcast.history import Floats, Times

FREE_URL = "https://single-runs-api.open-meteo.com/v1/forecast"
CUSTOMER_URL = "https://customer-single-runs-api.open-meteo.com/v1/forecast"
FORECAST_HOURS = 48
# Our quantity, the unit that the reply must state, and the factor. Ten variables count as one call.
_VARIABLES = {
    "temperature_2m": ("temperature_c", "°C", 1),
    "dew_point_2m": ("dewpoint_c", "°C", 1),
    "relative_humidity_2m": ("humidity_pct", "%", 1),
    "wind_speed_10m": ("wind_speed_ms", "m/s", 1),
    "wind_direction_10m": ("wind_direction_deg", "°", 1),
    "pressure_msl": ("pressure_hpa", "hPa", 1),
    "surface_pressure": ("station_pressure_hpa", "hPa", 1),
    "cloud_cover_low": ("cloud_oktas", "%", 0.08),
    "precipitation": ("precipitation_mm_h", "mm", 1),
    "visibility": ("visibility_m", "m", 1),
}
_NO_SUCH_RUN = (b"model run is not available", b"modelRunUnavailable")


class _Reply(msgspec.Struct):
    error: bool = False
    reason: str = ""
    hourly_units: dict[str, str] = {}
    hourly: dict[str, list[float | None]] = {}


def check_terms(base_url: str | None, api_key: str | None, non_commercial: bool) -> None:
    if not (api_key or non_commercial or (base_url and "open-meteo.com" not in base_url.lower())):
        raise UserError(
            "Open-Meteo's free service is for non-commercial use only: give an API key, "
            "the address of a server of your own, or declare that your use is non-commercial"
        )


def run_url(
    model: str,
    latitude: float,
    longitude: float,
    run_s: int,
    base_url: str | None = None,
    api_key: str | None = None,
) -> str:
    """It may hold the key, so it must not be logged."""
    query = {
        "latitude": f"{latitude:.4f}",
        "longitude": f"{longitude:.4f}",
        "models": model,
        "run": f"{utc(run_s):%Y-%m-%dT%H:%M}",
        "forecast_hours": FORECAST_HOURS,
        "hourly": ",".join(_VARIABLES),
        "wind_speed_unit": "ms",
        "timeformat": "unixtime",
    } | ({"apikey": api_key} if api_key else {})
    return f"{base_url or (CUSTOMER_URL if api_key else FREE_URL)}?{urlencode(query, safe=',:')}"


def decode_run(body: bytes) -> tuple[Times, dict[str, Floats]] | None:
    """The valid times and quantities, or None if the run does not exist yet. It reads HTTP 400's body too."""
    # Once the service has begun to answer, it can only append an error as plain text.
    if any(words in body for words in _NO_SUCH_RUN):
        return None
    try:
        reply = msgspec.json.decode(body, type=_Reply)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"Open-Meteo's reply cannot be read: {str(error)[:100]}") from None
    if reply.error:
        raise UserError(f"Open-Meteo refuses: {' '.join(reply.reason.split())[:200]}")
    valid_s = np.array(reply.hourly.get("time", []), np.float64)
    if not (len(valid_s) and (np.abs(valid_s) < 1e11).all() and (np.diff(valid_s) >= 1).all()):
        raise UserError("Open-Meteo's reply has no hourly times in rising order")
    columns = {}
    for variable, (name, unit, factor) in _VARIABLES.items():
        values = np.array(reply.hourly.get(variable, []), np.float64) * factor
        if np.isnan(values).all():  # this model lacks the variable
            continue
        if reply.hourly_units.get(variable) != unit or len(values) != len(valid_s):
            raise UserError(f"Open-Meteo's {variable} is not one value in {unit} for each hour")
        lowest, highest = RANGES.get(name, (-np.inf, np.inf))
        columns[name] = np.where((values >= lowest) & (values <= highest), values, np.nan).round(2)
    return (valid_s.astype(np.int64), columns) if columns else None
