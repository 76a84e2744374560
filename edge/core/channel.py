"""One quantity from one sensor: its latest value, its 10-minute mean, and when it goes stale."""

import math
from collections import deque

from edge.met.quantities import QUANTITIES, Averaging

WINDOW_S = 600
LEAST_STALE_AFTER_S = 90
_LONGEST_LEARNED_INTERVAL_S = 600
_SLOWER_RHYTHM_AFTER_S = 6 * 3600  # until then, rarer frames are a failing line and not a new setting
_MOST_SAMPLES = 6000  # ten minutes at 10 Hz


class Window:
    """The values of the last ten minutes."""

    def __init__(self) -> None:
        self._times_s: deque[float] = deque(maxlen=_MOST_SAMPLES)
        self.values: deque[float] = deque(maxlen=_MOST_SAMPLES)

    def add(self, time_s: float, value: float) -> None:
        self._times_s.append(time_s)
        self.values.append(value)
        self.end_at(time_s)

    def end_at(self, time_s: float) -> None:
        while self._times_s and self._times_s[0] <= time_s - WINDOW_S:
            self._times_s.popleft()
            self.values.popleft()

    def clear(self) -> None:
        self._times_s.clear()
        self.values.clear()

    def covered_s(self) -> float:
        """The time that the values stand for, if there are several."""
        return (self._times_s[-1] - self._times_s[0]) * len(self.values) / max(len(self.values) - 1, 1)

    def mean(self) -> float:
        return sum(self.values) / len(self.values)

    def shift(self, step_s: float) -> None:
        self._times_s = deque((time_s + step_s for time_s in self._times_s), maxlen=_MOST_SAMPLES)


class Channel:
    """Averages its values as they are. Subclasses average what ought to be averaged instead."""

    def __init__(self, interval_s: float | None) -> None:
        self.latest: float | None = None
        self.time_s = -math.inf
        self.known_s = -math.inf  # of the last value that was not None
        self.learned_interval_s = 0.0  # zero until it is known
        self.stale_at_s = -math.inf
        self._interval_s = interval_s
        self._gaps_s = deque([0.0], maxlen=5)
        self._counted_s = -math.inf
        self._slow_for_s = 0.0
        self._windows = [Window()]

    def add(self, time_s: float, value: float | None, averaged: bool = True) -> None:
        if not self._interval_s and time_s - self._counted_s >= 1:  # a burst of frames counts as one
            self._learn_interval(time_s)
        self.stale_at_s = time_s + max(LEAST_STALE_AFTER_S, 3 * (self._interval_s or self.learned_interval_s))
        self.latest, self.time_s = value, time_s
        if value is not None:
            self.known_s = time_s
            if averaged:
                self.remember(time_s, value)

    def _learn_interval(self, time_s: float) -> None:
        gap_s, self._counted_s = time_s - self._counted_s, time_s
        if gap_s > 1.1 * _LONGEST_LEARNED_INTERVAL_S:
            return
        self._gaps_s.append(gap_s)
        # The lower median, so that an outage is not taken for the sensor's interval.
        median_s = sorted(self._gaps_s)[(len(self._gaps_s) - 1) // 2]
        known_s = self.learned_interval_s
        if known_s and median_s > 1.2 * known_s and self._slow_for_s < _SLOWER_RHYTHM_AFTER_S:
            self._slow_for_s += gap_s
        elif median_s:
            self.learned_interval_s, self._slow_for_s = median_s, 0

    def forget(self) -> None:
        """Start the mean afresh. Add a value next."""
        for window in self._windows:
            window.clear()

    def remember(self, time_s: float, value: float) -> None:
        self._windows[0].add(time_s, value)

    def known(self, now_s: float) -> bool:
        return self.latest is not None and now_s < self.stale_at_s

    def mean(self) -> float | None:
        """Over the ten minutes up to the latest value. Ask only while `known`."""
        return self._windows[0].mean()

    def shift(self, step_s: float) -> None:
        """Follow a step of the clock, so that ages stay true."""
        self.time_s += step_s
        self.known_s += step_s
        self._counted_s += step_s
        self.stale_at_s += step_s
        for window in self._windows:
            window.shift(step_s)


class MorChannel(Channel):
    """Averages extinction, so five minutes at 200 m and five at 2000 m give 364 m."""

    def __init__(self, interval_s: float | None) -> None:
        super().__init__(interval_s)
        self._restored = Window()
        self._windows.append(self._restored)
        self._mean_m: float | None = None  # kept until the next value, because much asks for it

    def restore(self, time_s: float, value: float) -> None:
        """A value from before the start. It stands for a minute, however often the sensor reports."""
        self._mean_m = None
        self._restored.add(time_s, 1 / max(value, 1))

    def remember(self, time_s: float, value: float) -> None:
        self._mean_m = None
        self._windows[0].add(time_s, 1 / max(value, 1))
        if self._restored.values:
            self._restored.end_at(time_s)

    def mean(self) -> float:
        if self._mean_m is None:
            self._mean_m = round(1 / self._mean_extinction(), 1)
        return self._mean_m

    def _mean_extinction(self) -> float:
        extinction = self._windows[0].mean()
        if earlier := self._restored.values:
            minutes = max(self._windows[0].covered_s() / 60, 1)
            extinction = (sum(earlier) + minutes * extinction) / (len(earlier) + minutes)
        return extinction


class DirectionChannel(Channel):
    """Averages unit vectors, so 350° and 10° give north."""

    def __init__(self, interval_s: float | None) -> None:
        super().__init__(interval_s)
        self._windows.append(Window())

    def remember(self, time_s: float, value: float) -> None:
        self._windows[0].add(time_s, math.sin(math.radians(value)))
        self._windows[1].add(time_s, math.cos(math.radians(value)))

    def mean(self) -> float | None:
        east, north = self._windows[0].mean(), self._windows[1].mean()
        return round(math.degrees(math.atan2(east, north))) % 360 if math.hypot(east, north) > 0.05 else None


class PeakChannel(Channel):
    def mean(self) -> float:
        return max(self._windows[0].values)


class LatestChannel(Channel):
    """For cloud and switches, whose mean would describe nothing that was there."""

    def remember(self, time_s: float, value: float) -> None:
        pass

    def mean(self) -> float | None:
        return self.latest


class SettingChannel(LatestChannel):
    """A setting holds until it is changed, unless its source is one that keeps repeating it."""

    _repeats = 0

    def add(self, time_s: float, value: float | None, averaged: bool = True) -> None:
        if time_s - self.time_s > 1.1 * _LONGEST_LEARNED_INTERVAL_S:
            self._repeats = 0
        elif value == self.latest:
            self._repeats += 1
        super().add(time_s, value)
        if not self._interval_s and self._repeats < 3:
            self.stale_at_s = math.inf


_CHANNELS: dict[Averaging, type[Channel]] = {
    "mean": Channel,
    "extinction": MorChannel,
    "direction": DirectionChannel,
    "peak": PeakChannel,
    "latest": LatestChannel,
    "setting": SettingChannel,
}


def new_channel(quantity: str, interval_s: float | None) -> Channel:
    return _CHANNELS[QUANTITIES[quantity].averaging](interval_s)
