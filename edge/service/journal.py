"""The service's log: one line for each change of state, and nothing while all stays as it is."""

import logging

from edge.core.payloads import AlertPayload, Health, Payload

log = logging.getLogger("fogwatch")


class Journal:
    def __init__(self) -> None:
        self._problems: dict[str, str] = {}
        self._model: str | None = None
        self._clock_steps = 0
        self._level = "unknown"
        self._note: str | None = None

    def read(self, payload: Payload) -> None:
        if isinstance(payload, Health):
            self._read_health(payload)
        elif isinstance(payload, AlertPayload):
            if payload.level != self._level:
                log.info("alert %s: %s", payload.level, "; ".join([payload.headline, *payload.reasons]))
            if payload.note and payload.note != self._note:
                log.warning("alert: %s", payload.note)
            self._level, self._note = payload.level, payload.note

    def _read_health(self, health: Health) -> None:
        for part, problem in health.problems.items():
            if problem != self._problems.get(part):
                log.warning("%s: %s", part, problem)
        for part in self._problems.keys() - health.problems.keys():
            log.info("%s: well again", part)
        if health.model.name != self._model:
            log.info("model: %s", health.model.name)
        if health.clock.steps != self._clock_steps:
            log.warning("clock: stepped by %+.0f s", health.clock.last_step_s)
        self._problems, self._model, self._clock_steps = (
            health.problems,
            health.model.name,
            health.clock.steps,
        )
