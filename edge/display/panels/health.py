"""How far the box can be trusted, from `health` and `skill`."""

from msgspec import Struct

from edge.core.payloads import Health, SkillPayload
from edge.display.words import CeilingUnit, limit_words, span_words
from edge.nowcast.alerts.reasons import duration_words
from edge.nowcast.skill import TargetSkill

_HEADLINE_LEAD_MIN = 30


class HealthPanel(Struct):
    well: bool
    summary: str
    parts: list[tuple[str, str, str]]  # name, state and detail


class EventScores(Struct):
    summary: str
    leads: list[list[str]]  # lead, then hits, false alarms and CSI, each of the forecast and of persistence


def health_panel(health: Health) -> HealthPanel:
    problems = dict(health.problems)
    summary = "; ".join(f"{part}: {problem}" for part, problem in problems.items())
    parts: list[tuple[str, str, str]] = []
    for sensor in health.sensors:
        problems.pop(f"sensor {sensor.name}", None)
        counts = f"{sensor.frames} frames, {sum(sensor.errors.values())} rejected"
        parts.append((sensor.name, sensor.state, sensor.problem or counts))
    parts.append(("model", health.model.state, problems.pop("model", "") or health.model.name or ""))
    parts += [(part, "problem", problem) for part, problem in problems.items()]
    parts.append(("service", "ok", f"running for {span_words(health.uptime_s)}"))
    working = sum(sensor.state == "ok" for sensor in health.sensors)
    return HealthPanel(
        well=not summary and working == len(health.sensors),
        summary=summary or _working_words(working, len(health.sensors)),
        parts=parts,
    )


def _working_words(working: int, count: int) -> str:
    if working == count > 0:
        return {1: "The sensor is", 2: "Both sensors are"}.get(
            count, f"All {count} sensors are"
        ) + " working."
    return f"{working} of {count} sensors are working."


def scores_panel(skill: SkillPayload, unit: CeilingUnit = "ft") -> dict[str, EventScores]:
    by_event: dict[str, list[TargetSkill]] = {}
    for target in sorted(skill.recent, key=lambda target: target.lead_min):
        by_event.setdefault(target.event, []).append(target)
    return {
        event: EventScores(_summary(targets, skill.window_days, unit), [_row(target) for target in targets])
        for event, targets in by_event.items()
    }


def _summary(targets: list[TargetSkill], window_days: int, unit: CeilingUnit) -> str:
    target = min(targets, key=lambda target: abs(target.lead_min - _HEADLINE_LEAD_MIN))
    limit = limit_words(target.event, unit=unit)
    if not target.events:
        return f"There was no case of {limit} to score in the last {window_days} days."
    return (
        f"In the last {window_days} days, the forecast of {limit} in {duration_words(target.lead_min)} "
        f"had a CSI of {_percent(target.forecast.csi)}. Persistence had {_percent(target.persistence.csi)}."
    )


def _row(target: TargetSkill) -> list[str]:
    ours, theirs = target.forecast, target.persistence
    scores = (ours.pod, theirs.pod, ours.far, theirs.far, ours.csi, theirs.csi)
    return [duration_words(target.lead_min), *map(_percent, scores)]


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.0f} %"
