"""The checks that need only one sensor's own values, and the doubts that stand against it."""

from typing import Literal

from msgspec import Struct

from edge.core.quality.doubts import FOG_UNDER_M, Doubt
from edge.core.quality.persistence import (
    AMBIENT_WORDS,
    MOR_LIMIT_S,
    Run,
    ambient_limit_s,
    cloud_limit_s,
    duration_words,
    is_reporting_step,
    mor_limit_s,
)
from edge.core.quality.plausibility import (
    SPIKE_RATIO,
    SPIKE_WITHIN_S,
    has_lost_digit,
    is_code,
    is_code_after,
    is_leap,
    is_usual_range_end,
)
from edge.met.quantities import Check

MOR = "mor_1min_m"
LUMINANCE = "luminance_cd_m2"
HEIGHTS = ("cloud_base_m", "ceiling_m")
CLOUD = (*HEIGHTS, "cloud_oktas")
WATCHED = frozenset({LUMINANCE, *AMBIENT_WORDS, *CLOUD})  # beside MOR
CLEAR_SKY, PRECIPITATION = "clear sky", "precipitation"  # keys of `evidence_s`

_SHORTEST_AMBIENT_LIMIT_S = 3600
_VANE_TURNS_FROM_MS = 1
_CHANGES_THAT_SHOW_STEPS = 20
_RESTS_THAT_SHOW_A_RANGE_END = 3
_FRAMES_IN_A_REST = 8
_JUST_FROZEN_S = 2 * 3600


class QualityState(Struct, omit_defaults=True):
    """All that the checks remember of one sensor. It outlives a restart."""

    doubts: list[Doubt] = []
    runs: dict[str, Run] = {}
    highest_m: float = 0  # that two frames in a row have reached
    evidence_s: dict[str, float] = {}  # how long each finding of the consistency checks has lasted
    drift_ratio: float = 1  # to another sensor, when they began to disagree
    before_m: float | None = None  # the MOR before the present one
    leapt: bool = False  # from that one, as no air does
    changes_in_steps: int = 0  # the latest changes of MOR that all led to a reporting step
    approached: bool = False  # its present MOR, from close below and in fine steps
    rests_at_highest: int = 0
    backdated: list[tuple[Doubt, float]] = []  # new doubts and how long they have held, until a row has them


class SensorQuality:
    def __init__(self, name: str, range_m: float | None) -> None:
        self.name = name
        self.state = QualityState()
        self.fog_possible = True  # unless the humidity rules it out
        self._range_m = range_m
        self._own_mean_m: float | None = None  # the sensor's 10-minute field in the last frame
        self._refused_last = False

    def doubt(self, quantity: str, check: Check | None = None) -> Doubt | None:
        for doubt in self.state.doubts:
            if doubt.quantity == quantity and check in (None, doubt.check):
                return doubt
        return None

    def raise_doubt(self, quantity: str, check: Check, reason: str, lasted_s: float = 0) -> None:
        if not self.doubt(quantity, check):
            self.state.doubts.append(doubt := Doubt(self.name, quantity, check, reason))
            if lasted_s:
                self.state.backdated.append((doubt, lasted_s))

    def end_doubt(self, quantity: str, check: Check) -> bool:
        """Whether there was one."""
        if self.state.doubts and (doubt := self.doubt(quantity, check)):
            self.state.doubts.remove(doubt)
            return True
        return False

    def withholds(self, quantity: str, value: float) -> bool:
        """Doubt is one-sided: doubted fog is still used, and so is a sudden fall."""
        if quantity == MOR and value < FOG_UNDER_M:
            return False
        return any(doubt.quantity == quantity and doubt.check != "spike" for doubt in self.state.doubts)

    def is_range_end(self, mor_m: float) -> bool:
        if self._range_m:
            return mor_m >= 0.99 * self._range_m
        state = self.state
        if state.rests_at_highest >= _RESTS_THAT_SHOW_A_RANGE_END and mor_m == state.highest_m:
            return True
        return mor_m >= 0.995 * state.highest_m and is_usual_range_end(mor_m)

    def is_code(self, quantity: str, value: float) -> bool:
        if quantity == MOR and self._range_m:
            if value > 1.01 * self._range_m:
                return True
            if self.is_range_end(value):
                return False
        run = self.state.runs.get(MOR)
        if quantity == MOR and run and is_code_after(value, run.value, self.state.highest_m):
            return True
        return is_code(quantity, value)

    def judge_fall(
        self, mor_m: float, own_mean_m: float | None, last_m: float | None, gap_s: float
    ) -> Literal["sound", "unconfirmed", "garbled"]:
        """The step test, for a line without a checksum. It delays no fog but the one with a digit missing."""
        mean_before_m, self._own_mean_m = self._own_mean_m, own_mean_m
        refused_last, self._refused_last = self._refused_last, False
        if last_m is None or SPIKE_RATIO * mor_m >= last_m or refused_last:
            return "sound"
        if own_mean_m is not None and mean_before_m is not None:
            if own_mean_m < 0.9 * mean_before_m:
                return "sound"
            if own_mean_m > 0.99 * mean_before_m and has_lost_digit(mor_m, own_mean_m, last_m):
                self._refused_last = True
                return "garbled"
        return "unconfirmed" if gap_s <= SPIKE_WITHIN_S else "sound"

    def observe_mor(self, time_s: float, mor_m: float, own_mean_m: float | None) -> bool:
        """Whether a frozen sensor has just come back to life."""
        state = self.state
        if (run := state.runs.get(MOR)) is None:
            state.runs[MOR] = Run(mor_m, time_s)
            return False
        if mor_m > state.highest_m < run.value:
            state.highest_m, state.rests_at_highest = min(mor_m, run.value), 0
        before_m = run.value
        if run.add(time_s, mor_m):
            state.before_m = before_m
            state.leapt = run.gap_s <= SPIKE_WITHIN_S and is_leap(before_m, mor_m, own_mean_m)
            state.approached = 0.85 * mor_m < before_m < mor_m and not state.changes_in_steps
            state.changes_in_steps = state.changes_in_steps + 1 if is_reporting_step(mor_m) else 0
            return self.end_doubt(MOR, "stuck")
        if run.repeats == _FRAMES_IN_A_REST and state.approached and mor_m == state.highest_m:
            state.rests_at_highest += (mor_m + 1) % 500 <= 1  # a round number, or one short of it
        if run.duration_s < MOR_LIMIT_S and run.stuck_value is None:
            return False
        limit_s = mor_limit_s(mor_m, state.changes_in_steps >= _CHANGES_THAT_SHOW_STEPS, self.fog_possible)
        # At the end of its range a sound sensor rests, but then its own 10-minute mean arrives there too.
        rests = self.is_range_end(mor_m) and (own_mean_m is None or own_mean_m > 0.95 * mor_m)
        if not rests and run.judge_stuck(limit_s):
            reason = f"has read exactly {mor_m:g} m for over {duration_words(limit_s)}"
            self.raise_doubt(MOR, "stuck", reason, run.duration_s)
        return False

    def observe(self, quantity: str, time_s: float, value: float) -> None:
        """One of `WATCHED`."""
        runs = self.state.runs
        if (run := runs.get(quantity)) is None:
            runs[quantity] = Run(value, time_s)
            if quantity == "cloud_base_m":
                self.cloud_changed()
        elif run.add(time_s, value):
            if quantity in CLOUD:
                self.cloud_changed()
            elif self.state.doubts:
                self.end_doubt(quantity, "stuck")
                self.end_doubt(quantity, "dark")
        elif run.duration_s >= _SHORTEST_AMBIENT_LIMIT_S and quantity in AMBIENT_WORDS:
            self._judge_ambient(quantity, run)

    def _judge_ambient(self, quantity: str, run: Run) -> None:
        speed = self.state.runs.get("wind_speed_ms")
        if quantity == "wind_direction_deg" and (speed is None or speed.value < _VANE_TURNS_FROM_MS):
            run.duration_s = 0
        elif run.lasts(limit_s := ambient_limit_s(quantity, run.value)):
            words = AMBIENT_WORDS[quantity].format(run.value)
            reason = f"has read {words} for over {duration_words(limit_s)}"
            self.raise_doubt(quantity, "stuck", reason, run.duration_s)

    def judge_cloud(self, quantity: str, passed_on: bool) -> None:
        """By the height that it now gives. It is frozen only if none of its cloud values moves."""
        run = self.state.runs.get(quantity)
        if run and run.lasts(limit_s := cloud_limit_s(run.value, passed_on)):
            reason = f"has read cloud at exactly {run.value:g} m for over {duration_words(limit_s)}"
            self.raise_doubt(quantity, "stuck", reason, run.duration_s)

    def cloud_changed(self) -> None:
        self.state.evidence_s.pop(CLEAR_SKY, None)
        for quantity in CLOUD:
            self.end_doubt(quantity, "stuck")
            if run := self.state.runs.get(quantity):
                run.interrupt()

    def fog_before_freezing_m(self) -> float | None:
        """The last MOR that can be believed, if that was fog and the sensor has just been found frozen."""
        before_m, run = self.state.before_m, self.state.runs.get(MOR)
        if before_m is None or before_m >= FOG_UNDER_M or not (run and self.doubt(MOR, "stuck")):
            return None
        return before_m if run.value >= FOG_UNDER_M and run.duration_s < _JUST_FROZEN_S else None

    def serviced(self) -> None:
        """It may have been cleaned, calibrated or replaced. A frozen value must still move to be believed."""
        self.state.highest_m = self.state.rests_at_highest = 0
        self.state.evidence_s.clear()
        self.state.doubts = [doubt for doubt in self.state.doubts if doubt.check in ("stuck", "dark")]

    def shift(self, step_s: float) -> None:
        for run in self.state.runs.values():
            run.time_s += step_s
