"""Episodes of fog: how long they last, how they form, and what the observers called them."""

import re
from dataclasses import dataclass

import numpy as np

from edge.nowcast.fog_events import FogEvents, find_fog_events
from edge.nowcast.history import Floats
from edge.nowcast.scores import Flags
from exporter.climate.frequency import fog_hours_a_year
from exporter.climate.record import HOUR_S, ClimateRecord
from exporter.dataset.cases import Rows

FORMATIONS = {
    "Precipitation": "rain, drizzle or snow at the onset or just before",
    "Stratus-lowering": "a ceiling under 1000 m three hours earlier, and lower just before the onset",
    "Radiation": "wind under 2.5 m/s, the sun under 10°, and no warming in three hours",
    "Advection": "wind of 2.5 m/s or more",
    "Other": "none of these, or no observation just before",
}
CODES = {
    "FG": "fog",
    "FZFG": "freezing fog",
    "BCFG": "patches",
    "MIFG": "shallow fog",
    "PRFG": "fog over part of the airfield",
    "VCFG": "fog in the vicinity",
    "BR": "mist",
}
_BEFORE_ONSET_S = 1800


@dataclass(frozen=True)
class FogType:
    name: str
    meaning: str
    lengths_h: Floats
    hours: float
    hours_a_year: float


def lengths_h(record: ClimateRecord, fog_events: FogEvents) -> Floats:
    first, last = fog_events.first, fog_events.last
    return (record.time_s[last] - record.time_s[first]) / HOUR_S + record.hours[last]


def onset_rows(record: ClimateRecord) -> tuple[Rows, Rows]:
    """For each onset that was seen: the latest row at least half an hour before it, and its own."""
    at = record.fog_events.first[record.fog_events.onset_seen]
    before = np.searchsorted(record.time_s, record.time_s[at] - _BEFORE_ONSET_S, "right") - 1
    near = (before >= 0) & (record.time_s[at] - record.time_s[before] <= record.longest_gap_s)
    return before[near], at[near]


def precipitating(record: ClimateRecord) -> Floats:
    """1, 0 or NaN."""
    reported = [record.feature(f"weather_{kind}") for kind in ("drizzle", "rain", "snow")]
    return np.asarray(np.fmax.reduce([*reported, np.sign(record.feature("log_precipitation"))]))


def formations(record: ClimateRecord) -> list[FogType]:
    """Each episode goes to the first rule that fits. Without wind they cannot be told apart."""
    at = record.fog_events.first
    wind_ms = record.feature("wind_speed_ms")[at]
    if np.isnan(wind_ms).all():
        return []
    before, wet, log_ceiling = at - 1, precipitating(record) == 1, record.feature("log_ceiling")
    log_ceiling_earlier = (log_ceiling - record.feature("log_ceiling_change_180min"))[at]
    sunny = (record.feature("sun_elevation_deg")[at] >= 10) & (record.position is not None)
    warming = record.feature("temperature_c_change_180min")[at] > 0.05
    rules = [
        wet[at] | wet[before],
        (log_ceiling_earlier < np.log(1000)) & (log_ceiling[before] < log_ceiling_earlier - 0.05),
        (wind_ms < 2.5) & ~sunny & ~warming,
        wind_ms >= 2.5,
    ]
    formation = np.select(
        [rule & record.fog_events.onset_seen for rule in rules], [*range(len(rules))], len(rules)
    )
    of_row = formation[np.searchsorted(at, np.arange(len(record.fog)), "right") - 1]
    lengths = lengths_h(record, record.fog_events)
    return [
        _fog_type(record, name, meaning, lengths[formation == index], record.fog & (of_row == index))
        for index, (name, meaning) in enumerate(FORMATIONS.items())
        if (formation == index).any()
    ]


def reported_types(record: ClimateRecord) -> list[FogType]:
    """By the present-weather code, whatever the visibility was."""
    if record.history.weather is None:
        return []
    texts, text_of_row = np.unique([text or "" for text in record.history.weather], return_inverse=True)
    kinds = []
    for code, meaning in CODES.items():
        pattern = r"(?<!FZ|BC|MI|PR|VC)FG" if code == "FG" else code
        reported = np.array([bool(re.search(pattern, text)) for text in texts])[text_of_row]
        if reported.any():
            fog_events = find_fog_events(record.time_s, reported, np.ones_like(reported))
            kinds.append(_fog_type(record, code, meaning, lengths_h(record, fog_events), reported))
    return kinds


def _fog_type(record: ClimateRecord, name: str, meaning: str, lengths: Floats, rows: Flags) -> FogType:
    return FogType(name, meaning, lengths, float(record.hours[rows].sum()), fog_hours_a_year(record, rows))
