"""Random faults, restarts and reloads in fog, judged by docs/alerts.md alone.

The judge knows the true weather and what was sent down each wire. Of the box it reads only the level on
`alert`, so it shares no logic with the box.
"""

import json
import lzma
import math
import random
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from camera.aggregate import summarise
from camera.results import DirectionResult
from edge.clock import Clock, utc
from edge.config.loading import load_config
from edge.core import inputs
from edge.core.core import Core
from edge.core.history_buffer import pack_history
from edge.core.payloads import Message
from edge.nowcast.history import History
from edge.storage.model_loading import load_model
from firmware_io.instruments.drivers import DRIVERS
from firmware_io.instruments.settings import ProtocolSettings
from tests.support.box import fd12, write_site

STEP_S = 15
STEPS = 4 * 3600 // STEP_S
SWEEP_STEPS = 20
SILENCE_NOTICED_S = 90
FROZEN_NOTICED_S = 20 * 60
RANGE_ENDS_M = {2000, 10_000, 15_000, 20_000, 30_000, 50_000}  # clear air looks just like a frozen sensor
LANDMARKS_M = (150, 400, 1000, 3000, 9000)
RUNWAY = (
    '[[runway]]\nname = "17"\ntouchdown = "visibility"\nlights = [{setting_pct = 100, edge_cd = 10000}]\n'
)
SENSOR_FAULTS = ("silent", "frozen", "hardware", "garbled", "sparse", "lost digit", "maintenance")
FAULTS = {
    "visibility": SENSOR_FAULTS,
    "second": SENSOR_FAULTS,
    "cloud": ("silent", "garbled", "sparse", "maintenance"),
    "camera": ("silent", "misted", "half blind"),
}


def simulated_fog(rng, clear_m, lowest_m):
    """A fall that takes seconds or an hour, a spell with gaps in it, and perhaps a clearing."""
    onset, fall, spell = rng.randrange(100, 600), rng.choice([1, 8, 60, 240]), rng.randrange(40, 700)
    knots = np.cumsum([0, onset, fall, spell, rng.choice([1, 40, 200])])
    path = np.interp(np.arange(STEPS), knots, np.log([clear_m, clear_m, lowest_m, lowest_m, clear_m]))
    wander, series = 0, []
    for log_m in path:
        wander = 0.97 * wander + rng.gauss(0, 0.04)
        series.append(round(math.exp(log_m + wander)))
    return series


@cache
def recorded_mor(path):
    """Times and values, from a recording of FD12 frames."""
    with lzma.open(path, "rt") as file:
        lines = [line for line in map(json.loads, file) if line["sensor"] == "visibility"]
    fields = [(line["time"], line["data"].split("\x02")[1].split()[1]) for line in lines]
    return np.array(
        [(np.datetime64(time[:-1], "s").astype(int), int(mor)) for time, mor in fields if mor.isdigit()]
    ).T


def real_fog(rng, path):
    """Four hours around a real fall below 1000 m, and when they began."""
    time_s, mor_m = recorded_mor(path)
    onset_s = int(rng.choice(time_s[1:][(mor_m[1:] < 1000) & (mor_m[:-1] >= 1000)]))
    start_s = min(max(onset_s - STEP_S * rng.randrange(200, 800), time_s[0]), time_s[-1] - STEP_S * STEPS)
    return int(start_s), np.interp(start_s + STEP_S * np.arange(STEPS), time_s, mor_m).round().tolist()


def view(direction, bearing_deg, mor_m, landmarks_m):
    seen = max((m for m in landmarks_m if m <= mor_m), default=None)
    hidden = min((m for m in landmarks_m if m > mor_m), default=None)
    bound = "between" if seen and hidden else "at_least" if seen else "below" if hidden else "unknown"
    return DirectionResult(
        direction=direction, bearing_deg=bearing_deg, visibility_m=seen or hidden, bound=bound, upper_m=hidden
    )


@dataclass
class Outcome:
    violations: list = field(default_factory=list)
    steps_judged: int = 0  # at which `none` would have been false
    steps_none: int = 0


class RestartableBox:
    """The core with a store that is written each minute and at a clean stop."""

    def __init__(self, config_path, now_s):
        self.config = load_config(config_path)
        self.model = load_model(self.config)
        self.rows, self.saved, self.saved_s, self.alert = [], {}, now_s, None
        self.start(now_s)

    def start(self, now_s):
        names = {name for row in self.rows for name in row.values}
        columns = {name: np.array([row.values.get(name, np.nan) for row in self.rows]) for name in names}
        history = pack_history(History(np.array([row.time_s for row in self.rows], np.int64), columns))
        self.core = Core(self.config, inputs.Started(utc(now_s), history=history, state=self.saved), Clock())
        self.take(self.core.announce())
        self.take(self.core.use(self.model))

    def save(self, now_s):
        self.saved, self.saved_s = self.saved | self.core.state(with_skill=False), now_s

    def take(self, outputs):
        for output in outputs:
            if not isinstance(output, Message):
                self.rows += [output] if output.values else []
                self.save(output.time_s)
            elif output.topic == "alert":
                self.alert = output.payload

    def tell(self, item):
        self.take(self.core.handle(item))


class Trial:
    def __init__(self, directory, seed, recording=None):
        self.rng = rng = random.Random(seed)
        self.start_s = 1_704_067_200 + 3600 * rng.randrange(24 * 365)
        self.sources = ["visibility", *(name for name in ("second", "cloud", "camera") if rng.random() < 0.6)]
        self.truth = {}
        for name in self.sources:  # each place has weather of its own, so that each must be heard
            if name == "cloud":
                heights_m = simulated_fog(rng, 900, rng.choice([20, 45, 75, 600]))
                self.truth[name] = [round(height_m, -1) for height_m in heights_m]  # a ceilometer's steps
            else:
                lowest_m = rng.choice([60, 250, 500, 850, 6000, 6000])
                self.truth[name] = simulated_fog(rng, rng.choice([3500, 8400, 16_000]), lowest_m)
        if recording:
            name = rng.choice([name for name in ("visibility", *self.sources) if name != "cloud"])
            self.start_s, self.truth[name] = real_fog(rng, recording)
        self.faults = {name: [None] * STEPS for name in self.sources}
        for _ in range(rng.randrange(1, 7)):
            name, first = rng.choice(self.sources), rng.randrange(1, STEPS)
            kind = rng.choice(FAULTS[name])
            steps = 1 if kind == "lost digit" else rng.choice([3, 20, 120, STEPS])
            self.faults[name][first : first + steps] = [kind] * steps
        self.stops = {
            rng.randrange(1, STEPS): rng.choice([("reload", 0), ("restart", 1), ("restart", 50), ("kill", 4)])
            for _ in range(rng.randrange(4))
        }
        self.clock_steps_s = {rng.randrange(STEPS): rng.choice([0, 0, -86_400, -600, 600, 86_400])}
        drivers = {"visibility": "fd12", "second": "fd12", "cloud": "cl31"}
        sensors = [(name, drivers[name]) for name in self.sources if name in drivers]
        runway = rng.choice(["", RUNWAY, RUNWAY + 'stop_end = "second"' * ("second" in self.sources)])
        self.box = RestartableBox(write_site(directory, sensors, runway), self.start_s)
        self.sky_message = rng.choice([1, 2, 2])  # message 1 has a cloud base without a cover
        self.last_sent = {}  # by source: the step and the value of the last reading that was true
        self.told_bad_s = {}  # by source: when it first sent the bad weather that still holds
        self.down_s = 0  # since the site's sensor last sent a true reading
        self.sweep = None

    def run(self):
        outcome, step = Outcome(), 0
        while step < STEPS:
            if step in self.stops:
                step = self._stop_and_start(step, *self.stops.pop(step))
                continue
            if step_s := self.clock_steps_s.get(step):
                self._step_clock(step, step_s)
            now_s = self.start_s + STEP_S * step
            for name in self.rng.sample(self.sources, len(self.sources)):
                self._send(name, step, now_s + 1)
            self.box.take(self.box.core.advance(now_s + 2))
            level, allowed = self.box.alert.level, {"none", "watch", "warning", "active", "unknown"}
            if self.box.alert.expires.timestamp() < now_s:
                outcome.violations.append((step, "the alert expired"))
            for why, levels in self._demands(step):
                allowed &= levels
                if level not in levels:
                    outcome.violations.append((step, f"{level}, though {why}"))
            outcome.steps_judged += "none" not in allowed
            outcome.steps_none += level == "none"
            step += 1
        return outcome

    def _step_clock(self, step, step_s):
        box = self.box
        box.take(box.core.advance(self.start_s + STEP_S * step))
        self.start_s += step_s
        self.told_bad_s = {name: time_s + step_s for name, time_s in self.told_bad_s.items()}
        box.rows = [row._replace(time_s=row.time_s + step_s) for row in box.rows]
        box.saved_s += step_s
        box.tell(inputs.ClockChanged(utc(self.start_s + STEP_S * step), step_s, True))

    def _stop_and_start(self, step, kind, steps_down):
        if kind == "kill":  # what came after the last write is lost with the power
            self.told_bad_s = {name: s for name, s in self.told_bad_s.items() if s < self.box.saved_s}
        else:
            self.box.save(self.start_s + STEP_S * step)
        self.down_s += STEP_S * steps_down + 60 * (kind == "kill")
        self.box.start(self.start_s + STEP_S * (step + steps_down))
        self.sweep = None
        return step + steps_down

    def _send(self, name, step, now_s):
        fault, metres, now = self.faults[name][step], self.truth[name][step], utc(now_s)
        if not self._is_bad(name, metres):
            self.told_bad_s.pop(name, None)
        if name == "camera":
            sent = step % SWEEP_STEPS == 0 and fault != "silent"
            if sent:
                landmarks_m = {None: LANDMARKS_M, "half blind": LANDMARKS_M[:1], "misted": ()}[fault]
                views = [view("N", 0, metres, landmarks_m), view("S", 180, 20_000, LANDMARKS_M)]
                self.sweep = summarise(views, self.sweep)
                self.box.tell(inputs.SweepCompleted(now, self.sweep))
            true = sent and fault is None
        else:
            if "maintenance" in self.faults[name][max(step - 1, 0) : step + 1]:
                self.box.tell(inputs.Maintenance(now, name, 600 * (fault == "maintenance")))
            true = fault is None or (fault == "sparse" and step % 40 == 0)
            if data := self._frame(name, metres, None if true else fault):
                self.box.tell(inputs.SerialData(now, name, data))
        if true:
            self.last_sent[name] = step, metres
            self.down_s *= name != "visibility"
            if self._is_bad(name, metres):
                self.told_bad_s.setdefault(name, now_s)

    def _frame(self, name, metres, fault):
        if fault in ("silent", "sparse"):
            return ""
        if name == "cloud":
            values = {"cloud_base_m": metres, "cloud_oktas": 8}
            frame = DRIVERS["cl31"].encode(values, ProtocolSettings(message=self.sky_message)).decode()
        elif fault == "frozen":
            frame = fd12(self.last_sent.get(name, (0, 8400))[1])
        elif fault == "hardware":
            frame = fd12(None, "01")
        else:
            frame = fd12(20_000 if fault == "maintenance" else metres)
        if fault == "lost digit":
            digits = str(round(metres))
            return frame.replace(digits, digits[1:], 1)
        return frame.replace("0", "?") if fault == "garbled" else frame

    @staticmethod
    def _is_bad(name, metres):
        return metres < (90 if name == "cloud" else 1000)

    def _demands(self, step):
        """Each promise that applies now, with the levels that keep it."""
        not_none = {"watch", "warning", "active", "unknown"}
        for name in self.told_bad_s:
            yield f"{name} has sent bad weather, which still holds", not_none
        for name in set(self.sources) - {"camera"}:
            sent_step, sent_m = self.last_sent.get(name, (-1, 8400))
            silent_s, faults = STEP_S * (step - sent_step), set(self.faults[name][sent_step + 1 : step + 1])
            if name == "cloud":
                if silent_s > SILENCE_NOTICED_S:
                    yield "the ceilometer has failed", not_none
                if sent_step == step and sent_m < 60:
                    yield f"the ceiling is {sent_m} m", {"active"}
            elif sent_step == step and sent_m <= 300:
                yield f"{name} reads {sent_m} m", {"warning", "active"}
            if name == "visibility" and self.truth[name][step] < 1000:
                if "frozen" in faults:
                    frozen_s = STEP_S * self.faults[name][sent_step + 1 : step + 1].count("frozen")
                    late = frozen_s > FROZEN_NOTICED_S + self.down_s and sent_m not in RANGE_ENDS_M
                else:
                    late = silent_s > SILENCE_NOTICED_S + STEP_S * ("lost digit" in faults)
                if late and self.faults[name][step] != "lost digit":
                    yield f"there is fog, and the site's sensor has been {faults} for {silent_s} s", not_none
