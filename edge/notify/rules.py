"""What one recipient is told, and when. Bad news goes at once; good news waits until it has lasted."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from edge.config.network import NotifySettings
from edge.notify.sites import Alert, Level, Site, Sites

_RANKS = {"none": 0, "watch": 1, "warning": 2, "active": 3, "never": 4}
_LONGEST_PAUSE_S = 150  # a running box speaks every minute

Kind = Literal["info", "success", "warning", "failure"]


class Notice(NamedTuple):
    kind: Kind
    title: str
    body: str


class Told(Struct):
    """What the recipient believes of one site. It is saved, so that a restart repeats nothing."""

    levels: dict[str, Level] = {}
    unknown: set[str] = set()
    faults: set[str] = set()
    silent: bool = False
    absent: set[str] = set()  # chosen alerts that the box does not have


class Memory(Struct):
    sites: dict[str, Told] = {}
    broker_lost: bool = False


class Rules:
    def __init__(self, settings: NotifySettings, own_site: str, memory: Memory) -> None:
        self._settings = settings
        self._sites = settings.sites or [own_site]
        self.memory = memory
        self._since_s: dict[tuple[str, ...], float] = {}
        self._touched: set[tuple[str, ...]] = set()
        self._faults: dict[str, dict[str, tuple[float, float]]] = {}  # first and last seen, by site and part
        self._now_s = 0.0

    def notices(self, sites: Sites, steady_s: float) -> list[Notice]:
        """Call it after each message, and every second or so."""
        self._now_s, self._touched = steady_s, set()
        notices = list(self._broker(sites.broker_problem))
        for site_id in sites.removed:
            self.memory.sites.pop(site_id, None)
        for site_id, site in sites.by_id.items() if not sites.broker_problem else ():
            if site_id in self._sites or "*" in self._sites:
                name = f"{site.name} (simulated)" if site.simulated else site.name
                told = self.memory.sites.setdefault(site_id, Told())
                notices += [n._replace(title=f"{name}: {n.title}") for n in self._site(site_id, site, told)]
        self._since_s = {key: self._since_s[key] for key in self._touched}
        return notices

    def _has_lasted(self, minutes: float, *condition: str) -> bool:
        """Its time starts again as soon as one round does not ask."""
        self._touched.add(condition)
        return self._now_s - self._since_s.setdefault(condition, self._now_s) >= 60 * minutes

    def _broker(self, problem: str | None) -> Iterator[Notice]:
        minutes = max(self._settings.silent_after_min, 0.1)
        if problem and not self.memory.broker_lost and self._has_lasted(minutes, "broker"):
            self.memory.broker_lost = True
            yield Notice("failure", "Fogwatch cannot reach its broker", f"No alert can reach you: {problem}")
        elif not problem and self.memory.broker_lost:
            self.memory.broker_lost = False
            yield Notice("success", "Fogwatch has reached its broker again", "Alerts can reach you again.")

    def _site(self, site_id: str, site: Site, told: Told) -> Iterator[Notice]:
        patience_s = max(60 * self._settings.silent_after_min, 0 if site.offline else _LONGEST_PAUSE_S)
        since_s = min(site.heard_s, site.first_stop_s) if site.offline else site.heard_s
        if self._now_s - since_s >= patience_s:
            if not told.silent:
                told.silent = True
                cause = "It stops or loses its connection again and again. " * (site.stops > 1)
                body = f"{cause}No alert can reach you until it is back."
                yield Notice("failure", "the box has gone silent", body)
            return
        if site.offline or not site.has_spoken:
            return
        if told.silent and site.stops < 2:
            told.silent = False
            yield Notice("success", "the box is back", "Alerts can reach you again.")
        for name in site.removed_alerts & told.levels.keys():
            del told.levels[name]
            yield Notice("info", f"the {name} alert was removed", "This says nothing about the weather.")
        yield from self._absent_alerts(site_id, site, told)
        for name, (alert, expires_s) in site.alerts.items():
            chosen = name in self._settings.alerts or not self._settings.alerts
            if chosen and self._settings.level != "never" and self._now_s < expires_s:
                yield from self._alert(site_id, name, alert, told)
        if self._settings.faults and self._now_s < site.health_expires_s:
            yield from self._health(site_id, site.problems, told)

    def _absent_alerts(self, site_id: str, site: Site, told: Told) -> Iterator[Notice]:
        """A misspelt name would otherwise look like good weather for ever."""
        told.absent -= site.alerts.keys()
        for name in (
            sorted({*self._settings.alerts} - site.alerts.keys() - told.absent) if site.alerts else ()
        ):
            if self._has_lasted(_LONGEST_PAUSE_S / 60, site_id, name, "absent"):
                told.absent.add(name)
                body = f"Its alerts are: {', '.join(sorted(site.alerts))}. Correct `alerts` in [[notify]]."
                yield Notice("warning", f"the box has no alert named {name}", body)

    def _alert(self, site_id: str, name: str, alert: Alert, told: Told) -> Iterator[Notice]:
        settings, level = self._settings, alert.level
        before = told.levels.get(name, "none")
        body = ". ".join(filter(None, [alert.headline, *alert.reasons[:3]])) + "."
        if level == "unknown":
            # Whoever is told of faults learns the cause, and needs this only while an alert stands.
            matters = before != "none" or not settings.faults
            minutes = min(settings.end_after_min, settings.fault_after_min)
            if matters and name not in told.unknown and self._has_lasted(minutes, site_id, name, "unknown"):
                told.unknown.add(name)
                yield Notice("failure", f"{name} UNKNOWN", f"This does not mean clear weather. {body}")
            return
        wanted = _RANKS[level] >= _RANKS[settings.level]
        if wanted and (_RANKS[level] > _RANKS[before] or (level == before and name in told.unknown)):
            notice = Notice("failure" if level == "active" else "warning", f"{name} {level.upper()}", body)
        else:
            is_news = before not in (level, "none") or name in told.unknown
            step = "lower" if wanted else "over"
            if not (is_news and self._has_lasted(settings.end_after_min, site_id, name, step)):
                return
            if level == "none" != before:
                notice = Notice("success", f"the {name} alert has ended", body)
            else:
                change = "known again" if before == "none" else f"down to {level}"
                notice = Notice("info", f"{name} is {change}", body)
        told.unknown.discard(name)
        told.levels.pop(name, None)
        if wanted:
            told.levels[name] = level
        yield notice

    def _health(self, site_id: str, problems: dict[str, str], told: Told) -> Iterator[Notice]:
        """A fault that comes and goes counts as one, from its first sign to its last."""
        now_s, settings = self._now_s, self._settings
        seen = self._faults.setdefault(site_id, {})
        for part in sorted({*problems, *seen, *told.faults}):
            first_s, last_s = seen.setdefault(part, (now_s, now_s))
            if part in problems:
                seen[part] = first_s, now_s
                if part not in told.faults and now_s - first_s >= 60 * settings.fault_after_min:
                    told.faults.add(part)
                    yield Notice("warning", f"fault in {part}", problems[part])
            elif now_s - last_s >= 60 * settings.end_after_min:
                del seen[part]
                if part in told.faults:
                    told.faults.remove(part)
                    yield Notice("success", f"{part} is well again", "The fault has ended.")
