"""The service's log: one line for each change of state, and nothing while all stays as it is."""

import logging

from edge.core.payloads import AlertPayload, Health, Observation, Payload
from edge.met.runways import Aviation

log = logging.getLogger("fogwatch")


class Journal:
    def __init__(self) -> None:
        self._problems: dict[str, str] = {}
        self._model: str | None = None
        self._clock_steps = 0
        self._levels: dict[str, str] = {}
        self._notes: dict[str, str | None] = {}
        self._lvp = self._category = "unknown"

    def read(self, payload: Payload) -> None:
        if isinstance(payload, Observation):
            self._read_aviation(payload.aviation)
        elif isinstance(payload, Health):
            self._read_health(payload)
        elif isinstance(payload, AlertPayload):
            self._read_alert(payload)

    def _read_alert(self, alert: AlertPayload) -> None:
        """The most urgent alert comes twice, and is logged once."""
        if alert.level != self._levels.get(alert.name, "unknown"):
            log.info("alert %s: %s: %s", alert.name, alert.level, "; ".join([alert.headline, *alert.reasons]))
        if alert.note and alert.note != self._notes.get(alert.name):
            log.warning("alert %s: %s", alert.name, alert.note)
        self._levels[alert.name], self._notes[alert.name] = alert.level, alert.note

    def _read_aviation(self, aviation: Aviation) -> None:
        if (aviation.lvp, aviation.category) == (self._lvp, self._category):
            return
        missing = f"; missing: {', '.join(aviation.missing)}" if aviation.missing else ""
        if aviation.lvp != self._lvp:
            causes = "".join(
                f"; {cause.quantity}{f' at {cause.place}' if cause.place else ''} {cause.value_m:.0f} m"
                for cause in aviation.lvp_set_by
            )
            log.info("LVP: %s, was %s (%s%s%s)", aviation.lvp, self._lvp, aviation.groups, causes, missing)
        if aviation.category != self._category:
            log.info("category: %s, was %s", aviation.category, self._category)
        self._lvp, self._category = aviation.lvp, aviation.category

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
