"""What sounds until it is acknowledged: each rise to a warning or beyond, and going blind during one."""

from datetime import datetime
from typing import NamedTuple

from edge.core.payloads import AlertPayload
from edge.display.banner import Banner
from edge.display.site import Snapshot
from edge.nowcast.alerts.levels import Level
from edge.nowcast.alerts.settings import LVP

_SOUNDING = ("warning", "active")


class Alarm(NamedTuple):
    name: str  # of the alert
    level: Level  # `unknown` is the loss of data
    raised_since: datetime  # when the level last rose, or the data was lost

    @property
    def id(self) -> str:
        return alarm_id(self.name, self.level, self.raised_since.isoformat())


def alarm_id(name: str, level: str, raised_since: str) -> str:
    """It is the same after a fall from `active` to `warning`, and new after every rise."""
    return f"{name} {'lost' if level == 'unknown' else 'raised'} {raised_since}"


def alarms(site: Snapshot, state: Banner) -> list[Alarm]:
    last = site.last_alert
    if last and (site.outage or "alert" not in site.current):
        was_sounding = site.lvp_since or (last.last_known_level or last.level) in _SOUNDING
        lost = last.since if last.level == "unknown" else last.time
        return [Alarm(last.name, "unknown", lost)] if was_sounding else []
    found = [alarm for alert in site.alerts if (alarm := _alarm(alert))]
    if site.lvp_since and state.measured and state.level == "active":
        found.append(Alarm(LVP, "active", site.lvp_since))
    elif site.lvp_since and last and state.level == "unknown" and not found:
        found.append(Alarm(LVP, "unknown", last.since if last.level == "unknown" else site.lvp_since))
    return found


def _alarm(alert: AlertPayload) -> Alarm | None:
    if alert.level in _SOUNDING:
        return Alarm(alert.name, alert.level, alert.raised_since or alert.since)
    if alert.level == "unknown" and alert.last_known_level in _SOUNDING:
        return Alarm(alert.name, "unknown", alert.since)
    return None
