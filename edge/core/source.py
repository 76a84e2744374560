"""The recent values and the health of one sensor or feed."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from edge.core.channel import LEAST_STALE_AFTER_S, Channel, new_channel
from edge.core.payloads import SensorHealth, SensorState
from edge.core.quality.doubts import SensorVisibility
from edge.core.quality.sensor import MOR, WATCHED, QualityState, SensorQuality
from edge.met.quantities import INPUT_RANGES
from firmware_io.readings import Reading, Rejected

_CONFIRMING_RATIO = 3  # the frame after a sudden fall confirms it unless it is this much higher


class Traits(NamedTuple):
    interval_s: float | None = None
    wind_offset_deg: float = 0
    range_m: float | None = None
    may_send_codes: bool = False  # such as 99999, for a value that it does not have
    may_lose_digits: bool = False  # its frames have no checksum
    is_feed: bool = False
    is_report: bool = False  # coarse, rare and about the whole aerodrome


class SourceState(Struct):
    quality: QualityState
    intervals_s: dict[str, float]  # as learned


class Source:
    def __init__(self, name: str, now_s: float, traits: Traits) -> None:
        self.name = name
        self.is_feed, self.is_report = traits.is_feed, traits.is_report
        self.explain_silence: Callable[[str], str] = lambda _: "no usable messages on its topic"
        self.channels: dict[str, Channel] = {}
        self.quality = SensorQuality(name, traits.range_m)
        self.link_problem: str | None = None
        self.maintenance_until_s = -math.inf
        self.unconfirmed = False  # its visibility fell suddenly in the last frame
        self.mean_restarted = False  # by the last frame, because the values before it were frozen
        self.weather_s = -math.inf  # when it last knew the weather
        self._traits = traits
        self._learned_intervals_s: dict[str, float] = {}
        self._frames = 0
        self._errors: Counter[str] = Counter()
        self._last_frame_s: float | None = None
        self._stale_at_s = now_s + max(LEAST_STALE_AFTER_S, 3 * (traits.interval_s or 0))
        self._rejection: Rejected | None = None  # the latest, if no valid frame has followed it
        self._fault: str | None = None
        self._warnings: tuple[str, ...] = ()
        self._weather: str | None = None

    def accept(self, time_s: float, reading: Reading) -> bool:
        """False for a frame that proves to be garbled."""
        values = reading.values
        step = "sound"
        if self._traits.may_lose_digits and (mor_m := values.get(MOR)) is not None:
            mor = self.channel(MOR)
            last_m = mor.latest if mor.known(time_s) else None
            step = self.quality.judge_fall(mor_m, values.get("mor_10min_m"), last_m, time_s - mor.time_s)
            if step == "garbled":
                self.reject(Rejected("garbled", f"the visibility {mor_m:g} has lost a digit"))
                return False
        self._frames += 1
        self.link_problem = self._rejection = None
        if not values and reading.weather is None:  # a status report, which renews no measurement
            self._fault, self._warnings = reading.fault or self._fault, reading.warnings or self._warnings
            if reading.fault:
                self._weather = None
                for channel in self.channels.values():
                    channel.latest = None
            return True
        self._last_frame_s = time_s
        self._fault, self._warnings = reading.fault, reading.warnings
        if not time_s + LEAST_STALE_AFTER_S < self._stale_at_s < math.inf:
            self._stale_at_s = time_s + LEAST_STALE_AFTER_S
        if time_s < self.maintenance_until_s:
            return True
        if reading.fault:
            self._errors["hardware"] += 1
        if reading.weather is not None or reading.fault or self.is_report or MOR in values:
            self._weather = reading.weather
            if reading.weather is not None:
                self.weather_s = time_s
        for quantity, value in values.items():
            if quantity not in INPUT_RANGES:
                continue
            channel = self.channel(quantity)
            if value is not None:
                value = self._checked(quantity, value)
            if quantity == MOR:
                self._add_mor(channel, time_s, value, values.get("mor_10min_m"), step == "unconfirmed")
            else:
                channel.add(time_s, value)
                if value is not None and quantity in WATCHED and not self.is_report:
                    self.quality.observe(quantity, time_s, value)
            # A setting that is sent only when it changes must not hide the silence of the rest.
            if channel.stale_at_s > self._stale_at_s and (
                channel.stale_at_s < math.inf or len(self.channels) == len(values) == 1
            ):
                self._stale_at_s = channel.stale_at_s
        return True

    def _checked(self, quantity: str, value: float) -> float | None:
        lowest, highest = INPUT_RANGES[quantity]
        if not lowest <= value <= highest:
            problem = f"{quantity} is outside {lowest:g} to {highest:g}"
        elif self._traits.may_send_codes and self.quality.is_code(quantity, value):
            problem = f"{quantity} is {value:g}, which is taken as a code for a missing value"
        elif quantity == "wind_direction_deg":
            return (value + self._traits.wind_offset_deg) % 360
        else:
            return value
        self._errors["out_of_range"] += 1
        self._warnings += (problem,)
        return None

    def _add_mor(
        self, mor: Channel, time_s: float, mor_m: float | None, own_mean_m: float | None, sudden: bool
    ) -> None:
        """A sudden fall shows at once, but enters the means only if the next frame agrees."""
        fall_s, fall_m = mor.time_s, mor.latest if self.unconfirmed else None
        confirmed = fall_m is not None and mor_m is not None and mor_m <= _CONFIRMING_RATIO * max(fall_m, 1)
        if self.unconfirmed:
            self.quality.end_doubt(MOR, "spike")
            if not confirmed:
                self._errors["spike"] += 1
        self.unconfirmed = sudden and mor_m is not None and not confirmed
        self.mean_restarted = False
        run = self.quality.state.runs.get(MOR)
        before_m = run.value if run else 0
        if self.unconfirmed:
            self.quality.raise_doubt(MOR, "spike", "has fallen suddenly, which its next frame must confirm")
        elif mor_m is not None and self.quality.observe_mor(time_s, mor_m, own_mean_m):
            # Frozen fog stays in the mean, which errs on the safe side. Frozen clear air would hide fog.
            self.mean_restarted = mor_m < ((mor.mean() or 0) if mor.known(time_s) else before_m)
            if self.mean_restarted:
                mor.forget()
        if confirmed and fall_m is not None:
            mor.remember(fall_s, fall_m)
        mor.add(time_s, mor_m, averaged=not self.unconfirmed)

    def without_superseded(self, measured_s: float, reading: Reading) -> Reading | Rejected:
        """The reading without the values that a later measurement has superseded."""
        superseded = {name for name, channel in self.channels.items() if channel.time_s > measured_s}
        values = {name: value for name, value in reading.values.items() if name not in superseded}
        return replace(reading, values=values) if values else Rejected("old", "a later message came first")

    def reject(self, rejection: Rejected) -> None:
        self._errors[rejection.reason] += 1
        self._rejection = rejection

    def channel(self, quantity: str) -> Channel:
        if (channel := self.channels.get(quantity)) is None:
            channel = self.channels[quantity] = new_channel(quantity, self._traits.interval_s)
            channel.learned_interval_s = self._learned_intervals_s.get(quantity, 0)
        return channel

    def known(self, quantity: str, now_s: float) -> Channel | None:
        """The channel while it has a current value, doubted or not."""
        channel = self.channels.get(quantity)
        return channel if channel and channel.known(now_s) else None

    def value(self, quantity: str, now_s: float) -> float | None:
        """The current value, unless quality control withholds it."""
        channel = self.channels.get(quantity)
        if channel is None or channel.latest is None or now_s >= channel.stale_at_s:
            return None
        withheld = self.quality.state.doubts and self.quality.withholds(quantity, channel.latest)
        return None if withheld else channel.latest

    def visibility(self, now_s: float) -> SensorVisibility:
        mor_m, quality = self.value(MOR, now_s), self.quality
        at_least = mor_m is not None and quality.is_range_end(mor_m)
        return SensorVisibility(self.name, mor_m, quality.doubt(MOR), at_least)

    def measured_s(self, quantities: Iterable[str]) -> float:
        """When it last knew any of them."""
        return max((self.channels[q].known_s for q in quantities if q in self.channels), default=-math.inf)

    def state(self) -> SourceState:
        learned_s = {name: channel.learned_interval_s for name, channel in self.channels.items()}
        intervals_s = {name: round(each_s) for name, each_s in learned_s.items() if each_s}
        return SourceState(self.quality.state, self._learned_intervals_s | intervals_s)

    def restore(self, state: SourceState) -> None:
        self.quality.state, self._learned_intervals_s = state.quality, state.intervals_s
        self.quality.end_doubt(MOR, "spike")  # its value has gone with the restart
        for name, channel in self.channels.items():
            channel.learned_interval_s = state.intervals_s.get(name, 0)

    def weather(self, now_s: float) -> str | None:
        return self._weather if now_s < self._stale_at_s else None

    def maintain(self, now_s: float, duration_s: float) -> None:
        self.maintenance_until_s = now_s + duration_s
        if duration_s:  # a cloth may have been in the beam already
            self.channels = {name: new_channel(name, self._traits.interval_s) for name in self.channels}
            self._weather, self.unconfirmed = None, False
            self.quality.serviced()

    def shift(self, step_s: float) -> None:
        self._stale_at_s += step_s
        self.maintenance_until_s += step_s
        self.weather_s += step_s
        self.quality.shift(step_s)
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
        if self._rejection and self._rejection.reason == "station" and self._last_frame_s is None:
            return "unreadable", self._rejection.detail
        if now_s >= self._stale_at_s:
            return "unreadable" if self._rejection else "silent", self.explain_silence(self.name)
        if self._fault:
            return "fault", self._fault
        if self._last_frame_s is None:
            return "waiting", None
        if doubts := self.quality.state.doubts:
            return "doubted", "; ".join([*(doubt.reason for doubt in doubts), *self._warnings])
        warnings = self._warnings
        if (mor := self.channels.get(MOR)) and not mor.known(now_s):
            warnings += ("gives no visibility",)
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
