"""What counts as a change: of an alert, a category, the LVP state, a sensor's state or a health problem."""

import re
from datetime import datetime
from typing import Any

from msgspec import Struct

from edge.core.payloads import AlertPayload, Health, Message, Observation

_FIGURES = re.compile(r"[\d.,]+")


class Change(Struct, frozen=True, omit_defaults=True):
    """Something went from the state `previous` to `state`. Later releases may add kinds and details.

    kind             subject                     state
    alert            the alert's name            its level
    category         a runway, or "" for all     the category
    lvp              ""                          off, prepare, in_force or unknown
    sensor           the sensor's name           as in `health`
    problem          the part, as in `health`    problem or ok
    maintenance      a sensor, or "camera"       started or ended; details: by, reason, duration_s
    service          ""                          started, reloaded, stopped or interrupted; details: software
    configuration    ""                          its identity
    model            ""                          its name; details: bundle
    clock            ""                          stepped; details: step_s
    acknowledgement  the alert's name            the level that was acknowledged
    """

    time: datetime
    kind: str
    subject: str
    state: str
    previous: str | None = None  # None if nothing was known before, as after a start
    text: str = ""  # for people: the alert's headline, or the problem
    details: dict[str, Any] = {}
    clock_trusted: bool = True
    number: int = 0  # the box counts its changes from 1, across restarts; acknowledgements have none


class ChangeDetector:
    """Reads one site's messages in order. The first state of each thing is a change without `previous`."""

    def __init__(self) -> None:
        self._states: dict[tuple[str, str], str] = {}
        self._wording: dict[tuple[str, str], str] = {}

    def read(self, message: Message) -> list[Change]:
        topic, payload = message
        if isinstance(payload, Observation):
            return self._read_observation(payload)
        if isinstance(payload, AlertPayload) and topic.startswith("alert/"):
            return self._read_alert(topic.removeprefix("alert/"), payload)
        return self._read_health(payload) if isinstance(payload, Health) else []

    def _read_observation(self, observation: Observation) -> list[Change]:
        aviation = observation.aviation
        states: list[tuple[str, str, str]] = [("lvp", "", aviation.lvp), ("category", "", aviation.category)]
        if len(aviation.runways) > 1:
            states += [("category", runway.name, runway.category) for runway in aviation.runways]
        return [
            self._change(
                observation.time,
                *state,
                f"missing: {', '.join(aviation.missing)}" if aviation.missing else "",
                {
                    name: getattr(observation, name)
                    for name in ("mor_1min_m", "visibility_m", "rvr_m", "ceiling_m")
                },
            )
            for state in states
            if self._states.get(state[:2]) != state[2]
        ]

    def _read_alert(self, name: str, alert: AlertPayload) -> list[Change]:
        if self._states.get(("alert", name)) == alert.level:
            return []
        kept = ("event", "basis", "reasons", "probability", "lead_min", "episode_id", "last_known_level")
        details = {field: getattr(alert, field) for field in kept}
        return [self._change(alert.time, "alert", name, alert.level, alert.headline, details)]

    def _read_health(self, health: Health) -> list[Change]:
        now: dict[tuple[str, str], tuple[str, str]] = {
            key: ("ok", "") for key in self._states if key[0] == "problem"
        }
        problems = dict(health.problems)
        for sensor in health.sensors:
            now["sensor", sensor.name] = sensor.state, problems.pop(f"sensor {sensor.name}", "")
        now |= {("problem", part): ("problem", text) for part, text in problems.items()}
        changes = []
        for key, (state, text) in now.items():
            wording = _FIGURES.sub("", text)  # a count that goes up is still the same problem
            if (state, wording) != (self._states.get(key), self._wording.get(key)):
                self._wording[key] = wording
                changes.append(self._change(health.time, *key, state, text, {}))
        return changes

    def _change(
        self, time: datetime, kind: str, subject: str, state: str, text: str, details: dict[str, Any]
    ) -> Change:
        previous, self._states[kind, subject] = self._states.get((kind, subject)), state
        return Change(time, kind, subject, state, previous, text, details)
