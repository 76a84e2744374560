"""What is wrong with the box, if anything."""

from typing import Any

from edge.clock import epoch_s
from edge.core.external_payloads import InputHealth
from edge.core.inputs import ClockChanged, SweepCompleted
from edge.core.payloads import ClockHealth, DiskHealth, Health, ModelHealth
from edge.core.quality.doubts import is_plausible_time
from edge.core.source import Source

_UNTRUSTED_CLOCK = (
    'not synchronised, so the box cannot tell day from night: set up NTP, or [clock] trust = "always"'
)
_IMPOSSIBLE_CLOCK = (
    "shows a year that is long past, so the box cannot tell day from night: set the time, or set up NTP"
)


class HealthMonitor:
    def __init__(self, sources: dict[str, Source], now_s: float, clock_trusted: bool) -> None:
        self.started_s = now_s
        self.parts: dict[str, str | None] = {}
        self.free_mb: int | None = None
        self._sources = sources
        self._clock = ClockHealth(clock_trusted and is_plausible_time(now_s), 0, None)
        self._problems: dict[str, str] = {}
        self._state: tuple[object, ...] = ()

    @property
    def clock_trusted(self) -> bool:
        return self._clock.trusted

    def clock_changed(self, change: ClockChanged) -> None:
        last_step_s = round(change.step_s, 1) or self._clock.last_step_s
        trusted = change.trusted and is_plausible_time(epoch_s(change.time))
        self._clock = ClockHealth(trusted, self._clock.steps + bool(change.step_s), last_step_s)

    def accept_sweep(self, item: SweepCompleted) -> None:
        # The keyword alone, because the explanation's figures change from sweep to sweep.
        unknown = [f"{d.direction} {d.reason.split(':')[0]}" for d in item.sweep.directions if d.reason]
        self.parts["camera"] = item.fault or (f"cannot judge: {', '.join(unknown)}" if unknown else None)

    def changed(self, now_s: float, model: ModelHealth) -> bool:
        """Whether a problem has come or gone, or a sensor has changed state, since the last call."""
        conditions = {name: source.condition(now_s) for name, source in self._sources.items()}
        state = conditions, self.parts, model.problem, self._clock.trusted
        if state == self._state:
            return False
        self._state = conditions, dict(self.parts), *state[2:]
        parts = {f"sensor {name}": problem for name, (_, problem) in conditions.items()}
        parts |= self.parts
        parts["model"] = model.problem
        parts["clock"] = None
        if not self._clock.trusted:
            parts["clock"] = _UNTRUSTED_CLOCK if is_plausible_time(now_s) else _IMPOSSIBLE_CLOCK
        self._problems = {part: text for part, text in parts.items() if text}
        return True

    def report(
        self, now_s: float, model: ModelHealth, inputs: list[InputHealth], stamp: dict[str, Any]
    ) -> Health:
        return Health(
            problems=self._problems,
            sensors=[source.health(now_s) for source in self._sources.values()],
            clock=self._clock,
            disk=DiskHealth(self.free_mb, self.parts.get("storage")),
            model=model,
            uptime_s=round(now_s - self.started_s),
            inputs=inputs,
            **stamp,
        )
