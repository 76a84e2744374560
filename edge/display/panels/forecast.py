"""The hours behind and ahead, from `trend` and `nowcast`."""

from msgspec import Struct

from edge.core.payloads import NowcastPayload, Trend
from edge.display.words import BASIS_WORDS, UNKNOWN, limit_words
from edge.errors import UserError
from edge.nowcast.alerts.reasons import chance_words, duration_words
from edge.nowcast.events import parse_event
from edge.nowcast.forecasts import Forecast, VisibilityRange


class Chance(Struct):
    words: str
    probability: float | None = None
    predicted: bool | None = None


class EventChances(Struct):
    event: str
    limit: str
    threshold_m: int
    chances: list[Chance]


class Forecasts(Struct):
    time_s: float
    basis: str
    basis_words: str
    leads: list[str]
    events: list[EventChances]
    ranges: list[VisibilityRange]
    fallback: bool


class Past(Struct):
    time_s: float  # of the last value
    step_s: int
    metres_by_basis: dict[str, list[float | None]]


def forecast_panel(nowcast: NowcastPayload) -> Forecasts:
    by_target = {(forecast.event, forecast.lead_min): forecast for forecast in nowcast.forecasts}
    events = sorted({parse_event(event) for event, _ in by_target}, key=lambda e: (e.subject, e.threshold_m))
    leads_min = sorted({lead_min for _, lead_min in by_target})
    if len(events) * len(leads_min) > 2 * len(by_target):
        raise UserError("its forecasts do not make a table of events by leads")
    return Forecasts(
        time_s=nowcast.time.timestamp(),
        basis=nowcast.basis,
        basis_words=BASIS_WORDS[nowcast.basis],
        leads=[duration_words(lead_min) for lead_min in leads_min],
        events=[
            EventChances(
                name,
                limit_words(name),
                threshold_m,
                [_chance(by_target.get((name, lead))) for lead in leads_min],
            )
            for name, _, _, threshold_m in events
        ],
        ranges=nowcast.ranges,
        fallback=any(f.decided_by == "fallback" and f.probability is not None for f in nowcast.forecasts),
    )


def _chance(forecast: Forecast | None) -> Chance:
    if forecast is None or forecast.probability is None:
        return Chance(UNKNOWN)
    words = "<1" if forecast.probability < 0.005 else chance_words(forecast.probability).removesuffix(" %")
    return Chance(words, forecast.probability, forecast.predicted)


def past_panel(trend: Trend) -> Past:
    series = {"mor_m": trend.mor_m, "visibility_m": trend.visibility_m}
    return Past(trend.time.timestamp(), 60 * trend.step_min, series)
