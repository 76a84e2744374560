"""An alert's headline and reasons."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from edge.met.runways import Aviation
from edge.nowcast.alerts.levels import RANKS, LevelState, LevelTracker, Measured
from edge.nowcast.alerts.reasons import (
    bounds_words,
    capitalised,
    chance_words,
    duration_words,
    height_words,
    metres_words,
    rvr_words,
    signs_of_fog,
)
from edge.nowcast.alerts.rules import FOG_M, AlertRules, Measurements
from edge.nowcast.alerts.selection import QUANTITY_WORDS, event_words, observed_column
from edge.nowcast.alerts.sightings import Sighting
from edge.nowcast.events import Event
from edge.nowcast.forecasts import Basis, Forecast
from edge.nowcast.history import History

_MOST_REASONS = 4


class Surroundings(NamedTuple):
    """What the box knows beside its history."""

    sightings: tuple[
        Sighting, ...
    ] = ()  # of the camera's views, the one that the compass calls worst is first
    aviation: Aviation | None = None
    doubt: str | None = None  # why quality control doubts the site's sensor
    at_least: bool = False  # the site's sensor is at the end of its range
    provisional: bool = False  # a sensor's fall awaits its next frame
    ceiling_m: float | None = None  # as the LVP state takes it; None: as in the history
    outside_reasons: Callable[[str, int], list[str]] | None = None  # by event and longest lead in minutes


@dataclass
class Wording:
    """The words for one alert at the history's last row."""

    rules: AlertRules
    levels: LevelTracker
    history: History
    basis: Basis
    now: Measurements
    measured: Measured
    around: Surroundings
    forecast: Forecast | None  # the strongest, if it calls for a level
    outside_reasons: list[str]  # from neighbours and the TAF

    @property
    def state(self) -> LevelState:
        return self.levels.state

    def headline(self, lead_min: int) -> str:
        level, within = self.state.level, f"within {duration_words(lead_min)}"
        if level == "unknown":
            return self._unknown()[0]
        if level == "active" and self._lvp == "in_force":
            return "LVP conditions are measured"
        if level == "active" and self._holding:
            return capitalised(" and ".join(event_words(part, self.basis, "is") for part in self._holding))
        if self.rules.follows_lvp:
            words, threatens, are = "LVP conditions", "threaten", "are"
        else:
            words = capitalised(" or ".join(event_words(part, self.basis) for part in self.rules.parts))
            threatens, are = "threatens", "is"
        if level == "active":
            when = "until a few minutes ago" if self.measured.complete else "when last measured"
            return f"{words} held {when}"
        if level == "warning":
            return f"{words} {threatens} {within}"
        if level == "none" and self._fog_measured:
            expected = " or ".join(event_words(part, self.basis) for part in self.rules.parts)
            return f"Fog is measured, but {expected} is not expected {within}"
        return f"{words} {are} {'possible' if level == 'watch' else 'not expected'} {within}"

    def reasons(self) -> list[str]:
        if self.state.level == "none":
            return list(self._measurements())[:_MOST_REASONS] if self._fog_measured else []
        if self.state.level == "unknown":
            reasons = [self._unknown()[1]]
            if RANKS[self.state.known_level] > 0:
                reasons.append(f"The level was {self.state.known_level} when the data stopped")
            return list(dict.fromkeys([*reasons, *self._measurements(), *self.outside_reasons]))[
                :_MOST_REASONS
            ]
        reasons = list(self._measurements())
        if self.forecast and self.state.level != "active":
            chance = chance_words(self.forecast.probability or 0)
            words, lead = event_words(self.forecast.event, self.basis), duration_words(self.forecast.lead_min)
            place = 0 if RANKS[self.measured.level] < RANKS[self.state.level] else len(reasons)
            reasons.insert(place, f"{chance} chance of {words} in {lead}")
        if self.levels.held:
            why = self._why_held()
            reasons = [why, *(reason for reason in reasons if not why.startswith(reason))]
        elif not self.measured.complete:
            reasons.append(self._unknown()[1])
        with_cloud = not any(reason.startswith("The ceiling") for reason in reasons)
        column = observed_column(self.rules.parts[0], self.basis)
        reasons += [*self.outside_reasons[:2], *signs_of_fog(self.history, column, with_cloud)]
        return list(dict.fromkeys(reasons))[:_MOST_REASONS]

    @property
    def doubted(self) -> bool:
        """Whether the level stands on doubted readings, and no trusted source calls for one as well."""
        doubts = [seen.doubt for seen in self._sightings(lost=False)]
        if self._site_sensor_counts:
            doubts.append(self.around.doubt)
        low_cloud = any(part.subject == "ceiling" for part in self._holding)
        return RANKS[self.state.level] > 0 and bool(doubts) and all(doubts) and not low_cloud

    @property
    def _fog_measured(self) -> bool:
        """Another alert answers for it, but this one's words must not read as clear air."""
        return self._site_sensor_counts or any(
            not seen.lost and seen.likely_m < FOG_M for seen in self.now.sightings
        )

    @property
    def _holding(self) -> list[Event]:
        return [part for part in self.rules.parts if part.holds(self.now.value_m(part))]

    @property
    def _lvp(self) -> str | None:
        return self.now.lvp if self.rules.follows_lvp else None

    @property
    def _site_sensor_counts(self) -> bool:
        now = self.now
        values_m = (m for m in (now.mor_1min_m, now.metres["vis"]) if not now.at_least or m < now.mor_1min_m)
        return self.rules.needs_visibility and any(
            metres < FOG_M or metres <= self.rules.limit_m for metres in values_m
        )

    def _sightings(self, lost: bool) -> list[Sighting]:
        """Those that call for a level: the sensors from the lowest up, then the camera."""
        near = [s for s in self.now.sightings if s.lost == lost and self.rules.sighting_level(s) != "none"]
        return sorted(near, key=lambda seen: math.inf if seen.by_camera else seen.lower_m)

    def _measurements(self) -> Iterator[str]:
        """The measurements that call for a level, the most telling first."""
        metres, mor_1min_m = self.now.metres, self.now.mor_1min_m
        lvp = self._lvp_cause()
        reached = [part.subject for part in self.rules.parts if self.now.value_m(part) <= part.threshold_m]
        own = [self._value(subject) for subject in reached]
        if lvp and self._lvp == "in_force" and not own:
            own.append(lvp)
        if not {"vis", "rvr"}.intersection(reached) and self._site_sensor_counts:
            fell = not metres["vis"] <= mor_1min_m and not math.isnan(mor_1min_m)
            own.append(f"1-minute MOR is down to {metres_words(mor_1min_m)}" if fell else self._value("vis"))
        if self.around.doubt and self._site_sensor_counts:
            own.insert(1, f"The visibility sensor is doubted: it {self.around.doubt}")
        if lvp and self._lvp == "prepare":
            own.append(lvp)
        near = self._sightings(lost=False)
        sensors = [_sensor_words(seen) for seen in near if not seen.by_camera][:1]
        sensor_leads = (
            sensors and not reached and not mor_1min_m <= near[0].lower_m and self._lvp != "in_force"
        )
        yield from [*sensors, *own] if sensor_leads else [*own, *sensors]
        yield from [_camera_words(seen) for seen in near if seen.by_camera][:1]

    def _value(self, subject: str) -> str:
        metres = self.now.metres[subject]
        if subject == "ceiling":
            return "There is no ceiling" if math.isinf(metres) else f"The ceiling is {height_words(metres)}"
        if subject == "rvr":
            return f"10-minute RVR is {rvr_words(metres)}"
        return f"10-minute {QUANTITY_WORDS[self.basis]} is {metres_words(metres)}"

    def _lvp_cause(self) -> str | None:
        aviation = self.around.aviation
        if aviation is None or self._lvp not in ("prepare", "in_force"):
            return None
        if aviation.lvp_measured != self._lvp or not aviation.lvp_set_by:
            return "The LVP state stays until the improvement has lasted"
        cause = aviation.lvp_set_by[0]
        place = f" at {cause.place.replace('_', ' ')}" if cause.place else ""
        if cause.quantity == "rvr":
            words = f"1-minute RVR{place} is {rvr_words(cause.value_m)}"
        elif cause.quantity == "visibility":
            words = f"1-minute visibility{place} is {metres_words(cause.value_m)}"
        else:
            words = f"The {cause.quantity.replace('_', ' ')} is {height_words(cause.value_m)}"
        return f"{words}, under the {'LVP limit' if self._lvp == 'in_force' else 'limit for preparing LVP'}"

    def _why_held(self) -> str:
        if not self.measured.complete or self.measured.lost_level != "none":
            return f"{self._unknown()[1]}; the level stays"
        return f"{self._value(self.rules.parts[0].subject)}; the level stays until the improvement has lasted"

    def _unknown(self) -> tuple[str, str]:
        """What is unknown, and why."""
        metres, subjects = self.now.metres, {part.subject for part in self.rules.parts}
        if self.around.doubt and self.rules.needs_visibility:
            return "Visibility is unknown", f"The visibility sensor is doubted: it {self.around.doubt}"
        if math.isnan(metres["vis"]) and self.rules.needs_visibility:
            return "Visibility is unknown", "There is no current reading from the visibility sensor"
        if self.now.at_least and any(
            math.isnan(self.now.value_m(part)) and not math.isnan(metres[part.subject])
            for part in self.rules.parts
        ):
            range_end = metres_words(self.now.mor_1min_m)
            return f"MOR is {range_end} or more", "The sensor's range ends below this alert's limit"
        if "rvr" in subjects and math.isnan(metres["rvr"]):
            return "RVR is unknown", "There is no current RVR from a runway's touchdown sensor"
        if "ceiling" in subjects and math.isnan(metres["ceiling"]):
            return "The ceiling is unknown", "There is no current report of the ceiling"
        if self._lvp == "unknown":
            missing = ", ".join(self.around.aviation.missing if self.around.aviation else ())
            return "The LVP state is unknown", f"There is no current value for {missing or 'the LVP state'}"
        if lost := self._sightings(lost=True):
            return "Fog nearby can no longer be judged", _lost_words(lost[0])
        return "The forecast is unavailable", "No model has given a forecast yet"


def _sensor_words(seen: Sighting) -> str:
    words = f"1-minute MOR at the {seen.name} sensor is {metres_words(seen.lower_m)}"
    return f"{words}, which is doubted: it {seen.doubt}" if seen.doubt else words


def _camera_words(seen: Sighting) -> str:
    fog = "fog" if (seen.upper_m or math.inf) <= FOG_M else "low visibility"
    words = f"The camera sees {fog} to the {seen.name}: {bounds_words(seen.lower_m, seen.upper_m or 0)}"
    return f"{words}; it is closing in from the {seen.closing_from}" if seen.closing_from else words


def _lost_words(seen: Sighting) -> str:
    if seen.by_camera:
        bounds = bounds_words(seen.lower_m, seen.upper_m or 0)
        return f"The camera cannot judge the view to the {seen.name}, where visibility was {bounds}"
    return f"The {seen.name} sensor read {metres_words(seen.lower_m)}, and has given no trusted value since"
