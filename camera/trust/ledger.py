"""Which landmarks of a view are no longer believed, from their trials over days. It outlasts a restart."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from camera.files import write_state_file
from camera.results import Light, State
from camera.settings import Landmark
from camera.trust.trials import Trial, Weather, trials

FORMAT_VERSION = 1
FINDINGS: dict[Weather, str] = {"fog": "seen in fog that should hide it", "clear": "hidden in clear air"}
_STEP_S = 600  # trials count once in this time, however often the camera sweeps
_STEPS_AN_HOUR = 3600 // _STEP_S
_RESTORING_STEPS: dict[Weather, int] = {"fog": _STEPS_AN_HOUR, "clear": 3 * _STEPS_AN_HOUR}
_LIGHTS = ("day", "night")

log = logging.getLogger(__name__)


class _Tally(msgspec.Struct):
    """Of one landmark, in one light and one weather."""

    failures: int = 0
    confirmed: int = 0  # of the failures
    days: int = 0  # on which it failed
    passes: int = 0  # since it last failed
    failed_step: int = 0
    passed_step: int = 0
    distrusted: bool = False

    def fail(self, trial: Trial, step: int) -> None:
        self.passes = 0
        if self.distrusted or step == self.failed_step:
            return
        self.days += step * _STEP_S // 86_400 != self.failed_step * _STEP_S // 86_400
        self.failed_step = step
        self.failures += 1
        self.confirmed += trial.confirmed
        if trial.weather == "fog":
            self.distrusted = self.confirmed >= _STEPS_AN_HOUR or self._lasted(hours=2, days=3)
        else:  # unconfirmed, it may be a fog bank, but none stands for two weeks without a break
            confirmed = self.confirmed >= 6 * _STEPS_AN_HOUR and self.suspect
            self.distrusted = confirmed or self._lasted(hours=24, days=14)

    def succeed(self, trial: Trial, step: int) -> bool:
        """Whether nothing is held against the landmark any more."""
        if trial.weather == "clear" and not self.distrusted:
            return True  # what comes and goes in clear air is what the camera is there to find
        if step != self.passed_step:
            self.passed_step = step
            self.passes += 1
            self.failures, self.confirmed = max(self.failures - 2, 0), max(self.confirmed - 2, 0)
        return self.passes >= _RESTORING_STEPS[trial.weather] if self.distrusted else not self.failures

    @property
    def suspect(self) -> bool:
        return self._lasted(hours=6, days=3)

    def _lasted(self, hours: int, days: int) -> bool:
        return self.failures >= hours * _STEPS_AN_HOUR and self.days >= days


class _Stored(msgspec.Struct):
    version: int
    tallies: dict[str, _Tally]


class Ledger:
    def __init__(self, path: Path | None, landmarks: Sequence[Landmark], references_checksum: int) -> None:
        """A landmark starts afresh when its box or distance, or the view's references, have changed."""
        self._path = path
        self._landmarks = landmarks
        surveys = [
            zlib.crc32(
                msgspec.json.encode(list(map(float, (*mark.box, mark.distance_m)))), references_checksum
            )
            for mark in landmarks
        ]
        self._names = (
            {
                (index, light, weather): f"{survey:08x} {light} {weather}"
                for index, survey in enumerate(surveys)
                for light in _LIGHTS
                for weather in FINDINGS
            }
            if path
            else {}
        )
        stored = self._load()
        self._tallies = {key: stored[name] for key, name in self._names.items() if name in stored}
        self._saved = self._encoded()

    def distrusted(self, light: Light) -> dict[int, Weather]:
        """The weather that each failed in. In twilight, a failure by day or by night counts."""
        return {
            index: weather
            for (index, its_light, weather), tally in sorted(self._tallies.items(), reverse=True)
            if tally.distrusted and light in (its_light, "twilight")
        }

    def problems(self) -> list[str]:
        return [
            f"{self._landmarks[index].name} is {'not believed' if tally.distrusted else 'suspect'} "
            f"by {light}, as it was {FINDINGS[weather]}"
            for (index, light, weather), tally in sorted(self._tallies.items())
            if tally.distrusted or tally.suspect
        ]

    def record(self, states: Sequence[State], light: Light, mor_m: float, time_s: float) -> None:
        """`states` are as found, before any distrust. Without a file, nothing is learned."""
        if self._path is None:
            return
        step = int(time_s // _STEP_S)
        found = [(mark.distance_m, state) for mark, state in zip(self._landmarks, states, strict=True)]
        for trial in trials(found, light, mor_m):
            key = trial.landmark, light, trial.weather
            if not trial.failed:
                if key in self._tallies and self._tallies[key].succeed(trial, step):
                    del self._tallies[key]
            # Several landmarks seen, and none hidden: the sensor is dirty, or stands in a patch of fog.
            elif trial.weather == "clear" or trial.confirmed or trial.alone:
                self._tallies.setdefault(key, _Tally()).fail(trial, step)
        if (encoded := self._encoded()) != self._saved:
            try:
                write_state_file(self._path, encoded)
                self._saved = encoded
            except OSError as failure:
                log.warning("the landmarks' trials are kept in memory only: %s", failure)

    def _encoded(self) -> bytes:
        tallies = {self._names[key]: tally for key, tally in self._tallies.items()}
        return msgspec.json.encode(_Stored(FORMAT_VERSION, tallies))

    def _load(self) -> dict[str, _Tally]:
        if self._path is None:
            return {}
        try:
            stored = msgspec.json.decode(self._path.read_bytes(), type=_Stored)
        except FileNotFoundError:
            return {}
        except (OSError, UnicodeDecodeError, msgspec.DecodeError) as damage:
            log.warning("ignoring the landmarks' trials in %s: %s", self._path, damage)
            return {}
        return stored.tallies if stored.version == FORMAT_VERSION else {}
