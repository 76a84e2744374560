"""The recent values and the health of one sensor or feed."""

import math
from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from edge.core.channel import LEAST_STALE_AFTER_S, Channel, new_channel
from edge.core.payloads import SensorHealth, SensorState
from edge.met.quantities import INPUT_RANGES
from firmware_io.readings import Reading, Rejected

_STEADY_WARNING_S = 3600
_STEADY_AT_CAP_WARNING_S = 86_400  # in clear air a sensor rests at the round figure that ends its range


class Source:
    def __init__(self, name: str, now_s: float, interval_s: float | None, wind_offset_deg: float = 0) -> None:
        self.name = name
        self.explain_silence: Callable[[str], str] = lambda _: "no usable messages on its topic"
        self.channels: dict[str, Channel] = {}
        self.link_problem: str | None = None
        self.maintenance_until_s = -math.inf
        self._interval_s = interval_s
        self._wind_offset_deg = wind_offset_deg
        self._frames = 0
        self._errors: Counter[str] = Counter()
        self._last_frame_s: float | None = None
        self._stale_at_s = now_s + max(LEAST_STALE_AFTER_S, 3 * (interval_s or 0))
        self._rejection: Rejected | None = None  # the latest, if no valid frame has followed it
        self._fault: str | None = None
        self._warnings: tuple[str, ...] = ()
        self._weather: str | None = None

    def accept(self, time_s: float, reading: Reading) -> None:
        self._frames += 1
        self.link_problem = self._rejection = None
        if not reading.values and reading.weather is None:  # a status report, which renews no measurement
            self._fault, self._warnings = reading.fault or self._fault, reading.warnings or self._warnings
            if reading.fault:
                self._weather = None
                for channel in self.channels.values():
                    channel.latest = None
            return
        self._last_frame_s = time_s
        self._fault, self._warnings = reading.fault, reading.warnings
        self._stale_at_s = max(self._stale_at_s, time_s + LEAST_STALE_AFTER_S)
        if time_s < self.maintenance_until_s:
            return
        if reading.fault:
            self._errors["hardware"] += 1
        if reading.weather is not None or reading.fault or "mor_1min_m" in reading.values:
            self._weather = reading.weather
        for quantity, value in reading.values.items():
            if quantity not in INPUT_RANGES:
                continue
            lowest, highest = INPUT_RANGES[quantity]
            if value is not None and not lowest <= value <= highest:
                self._errors["out_of_range"] += 1
                self._warnings += (f"{quantity} is outside {lowest:g} to {highest:g}",)
                value = None
            if value is not None and quantity == "wind_direction_deg":
                value = (value + self._wind_offset_deg) % 360
            channel = self.channel(quantity)
            channel.add(time_s, value)
            self._stale_at_s = max(self._stale_at_s, channel.stale_at_s)

    def without_superseded(self, measured_s: float, reading: Reading) -> Reading | Rejected:
        """The reading without the values that a later measurement has superseded."""
        superseded = {name for name, channel in self.channels.items() if channel.time_s > measured_s}
        values = {name: value for name, value in reading.values.items() if name not in superseded}
        return replace(reading, values=values) if values else Rejected("old", "a later message came first")

    def reject(self, rejection: Rejected) -> None:
        self._errors[rejection.reason] += 1
        self._rejection = rejection

    def channel(self, quantity: str) -> Channel:
        if quantity not in self.channels:
            self.channels[quantity] = new_channel(quantity, self._interval_s)
        return self.channels[quantity]

    def value(self, quantity: str, now_s: float) -> float | None:
        channel = self.channels.get(quantity)
        return channel.latest if channel and now_s < channel.stale_at_s else None

    def weather(self, now_s: float) -> str | None:
        return self._weather if now_s < self._stale_at_s else None

    def maintain(self, now_s: float, duration_s: float) -> None:
        self.maintenance_until_s = now_s + duration_s
        if duration_s:  # a cloth may have been in the beam already
            self.channels = {name: new_channel(name, self._interval_s) for name in self.channels}
            self._weather = None

    def shift(self, step_s: float) -> None:
        self._stale_at_s += step_s
        self.maintenance_until_s += step_s
        if self._last_frame_s is not None:
            self._last_frame_s += step_s
        for channel in self.channels.values():
            channel.shift(step_s)

    def condition(self, now_s: float) -> tuple[SensorState, str | None]:
        """The state and its problem, in words that stay the same while the state does."""
        if now_s < self.maintenance_until_s:
            return "maintenance", "in maintenance"
        if self.link_problem:
            return "disconnected", self.link_problem
        if now_s >= self._stale_at_s:
            return "unreadable" if self._rejection else "silent", self.explain_silence(self.name)
        if self._fault:
            return "fault", self._fault
        if self._last_frame_s is None:
            return "waiting", None
        warnings = self._warnings
        if mor := self.channels.get("mor_1min_m"):
            if not mor.known(now_s):
                warnings += ("gives no visibility",)
            elif mor.latest is not None:
                limit_s = (
                    _STEADY_WARNING_S if mor.latest % 100 or mor.latest < 2000 else _STEADY_AT_CAP_WARNING_S
                )
                if now_s - mor.changed_s >= limit_s:
                    warnings += (f"has read exactly {mor.latest:g} m for over {limit_s // 3600} h",)
        return ("warning", "; ".join(warnings)) if warnings else ("ok", None)

    def health(self, now_s: float) -> SensorHealth:
        state, problem = self.condition(now_s)
        return SensorHealth(
            name=self.name,
            state=state,
            problem=problem,
            age_s=None if self._last_frame_s is None else round(max(now_s - self._last_frame_s, 0), 1),
            frames=self._frames,
            errors=dict(self._errors),
            last_rejection=self._rejection.detail if self._rejection else None,
            maintenance_left_s=round(self.maintenance_until_s - now_s) if state == "maintenance" else None,
        )
