"""Turns the published messages into a story: what changed, and the weather now and then."""

import math
from datetime import datetime

from edge.core.external_payloads import TafPayload
from edge.core.payloads import AlertPayload, CameraPayload, Health, NowcastPayload, Observation, Payload
from edge.display.words import CATEGORY_WORDS, LVP_WORDS, TENDENCY_WORDS, height, printable
from edge.nowcast.alerts.reasons import metres_words

_SOONEST_S = 600
_NOTABLE_CHANCE = 0.15
_EASING = ("active", "warning", "watch", "none")
_NOTABLE_RATIO = 2
_CAMERA_NOTABLE_UNDER_M = 5000


class Narrator:
    """Pure: payloads in, lines out. Says nothing until the first reading."""

    def __init__(self) -> None:
        self.heard_until_s = -math.inf
        self._lines: list[str] = []
        self._last_states: dict[str, object] = {"health": {}, "neighbour": []}
        self._reported: Observation | None = None
        self._now: datetime | None = None
        self._chances: dict[int, float] = {}
        self._first_s = self._camera_m = math.inf

    def lines_for(self, payload: Payload) -> list[str]:
        self._lines = []
        if payload.time:
            self.heard_until_s = max(self.heard_until_s, payload.time.timestamp())
        if isinstance(payload, Observation):
            self._observation(payload)
        elif self._reported is None:
            pass
        elif isinstance(payload, NowcastPayload):
            self._nowcast(payload)
        elif isinstance(payload, AlertPayload):
            self._alert(payload)
        elif isinstance(payload, CameraPayload):
            self._camera(payload)
        elif isinstance(payload, Health):
            self._health(payload)
        elif isinstance(payload, TafPayload) and self._has_changed("taf", payload.text):
            self._say(payload.time, "TAF", payload.text)
        return [printable(line) for line in self._lines]

    def lines_for_metar(self, text: str) -> list[str]:
        """A neighbour's report is told when its mist or fog begins or ends."""
        self._lines = []
        obscuration = [group for group in text.split() if group in ("BR", "FG")]
        if self._now and self._has_changed("neighbour", obscuration):
            self._say(self._now, "neighbour", text)
        return [printable(line) for line in self._lines]

    def _say(self, time: datetime, subject: str, text: str) -> None:
        self._lines.append(f"{time:%H:%M}  {subject:<10} {text}")

    def _has_changed(self, subject: str, state: object) -> bool:
        changed = self._last_states.get(subject) != state
        self._last_states[subject] = state
        return changed

    def _observation(self, now: Observation) -> None:
        if self._reported is None and now.mor_1min_m is None:
            return
        self._now = now.time
        if self._reported is None or _is_notable(now, self._reported):
            self._reported, self._first_s = now, min(self._first_s, now.time.timestamp())
            self._say(now.time, "sensor", _weather_words(now))
        aviation = now.aviation
        if self._has_changed("runway", (aviation.category, aviation.lvp)):
            words = f"{CATEGORY_WORDS[aviation.category]}, {LVP_WORDS[aviation.lvp]}"
            self._say(now.time, "runway", words + _rvr_words(now))

    def _alert(self, alert: AlertPayload) -> None:
        subject = f"{alert.name} alert"
        before = self._last_states.get(subject)
        if self._has_changed(subject, alert.level):
            easing = before in _EASING and alert.level in _EASING[_EASING.index(before) :]
            self._say(alert.time, subject, f"{alert.level.upper()}: {alert.headline}")
            self._lines += [f"{'':18}- {reason}" for reason in alert.reasons[: 1 if easing else None]]

    def _health(self, health: Health) -> None:
        settled = (
            health.time.timestamp() >= self._first_s + _SOONEST_S
        )  # the service starts before the sensors
        if settled and self._has_changed("health", health.problems):
            problems = "; ".join(f"{part}: {problem}" for part, problem in health.problems.items())
            self._say(health.time, "health", problems or "all is well again")

    def _nowcast(self, nowcast: NowcastPayload) -> None:
        chances = {
            forecast.lead_min: forecast.probability
            for forecast in nowcast.forecasts
            if forecast.event == "vis_le_300" and forecast.lead_min in (30, 60, 180)
            if forecast.probability is not None
        }
        if any(
            abs(chance - self._chances.get(lead, -1)) >= _NOTABLE_CHANCE for lead, chance in chances.items()
        ):
            self._chances = chances
            words = ", ".join(f"{100 * chance:.0f} % in {lead} min" for lead, chance in chances.items())
            self._say(nowcast.time, "forecast", f"chance of 300 m or less: {words}")

    def _camera(self, sweep: CameraPayload) -> None:
        minimum_m = sweep.minimum_m
        if minimum_m is None or sweep.minimum_direction is None or minimum_m >= _CAMERA_NOTABLE_UNDER_M:
            self._camera_m = math.inf
            words = "cannot judge the visibility" if minimum_m is None else "no fog in sight"
        elif self._camera_m <= minimum_m <= _NOTABLE_RATIO * self._camera_m:
            return  # one landmark coming and going
        else:
            self._camera_m = minimum_m
            words = _fog_words(sweep, minimum_m)
        if self._has_changed("camera", words):
            self._say(sweep.time, "camera", words)


def _fog_words(sweep: CameraPayload, minimum_m: float) -> str:
    upper_m = sweep.minimum_upper_m
    words = f"{minimum_m:.0f} to {upper_m:.0f} m" if upper_m else f"under {minimum_m:.0f} m"
    sides = [result.direction for result in sweep.directions if result.limits_m[1] <= (upper_m or minimum_m)]
    if len(sides) == len(sweep.directions):
        return f"{words} all round"
    return f"{words} to the {', '.join(sides)}{', closing in' if sweep.closing_in else ''}"


def _is_notable(now: Observation, reported: Observation) -> bool:
    if now.mor_1min_m is None or reported.mor_1min_m is None:
        return (now.mor_1min_m is None) != (reported.mor_1min_m is None)
    changed = abs(math.log(max(now.mor_1min_m, 1) / max(reported.mor_1min_m, 1))) >= math.log(_NOTABLE_RATIO)
    elapsed_s = (now.time - reported.time).total_seconds()
    return elapsed_s >= 3600 or (elapsed_s >= _SOONEST_S and (changed or now.time.minute == 0))


def _weather_words(now: Observation) -> str:
    if now.mor_1min_m is None:
        return "visibility unknown"
    words = f"MOR {metres_words(now.mor_1min_m)}{_rvr_words(now)}"
    if now.ceiling_m is not None:
        words += f", ceiling {height(now.ceiling_m, 'ft')} ft"
    if now.temperature_c is not None and now.dewpoint_c is not None:
        words += f", {now.temperature_c:.1f} °C, dew point {now.dewpoint_c:.1f} °C"
    if now.wind_speed_ms is not None:
        words += f", wind {now.wind_speed_ms:.1f} m/s"
    return words


def _rvr_words(now: Observation) -> str:
    touchdowns = ((runway.name, runway.positions[0]) for runway in now.aviation.runways)
    return "".join(
        f", RVR {name} {'under ' if at.bound else ''}{at.reported_m} m{TENDENCY_WORDS[at.tendency]}"
        for name, at in touchdowns
        if at.reported_m is not None and at.bound != "above"
    )
