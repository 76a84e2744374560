"""The air in fog and out of it, and the gate and chain that training would make of it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edge.nowcast.history import Floats
from edge.nowcast.model.gate import Gate, GateRule
from exporter.climate.record import ClimateRecord
from exporter.training.chain_fitting import fit_chain
from exporter.training.gate_fitting import learn_rule, measure_rule

QUANTILES = (0, 0.025, 0.5, 0.975, 1)
WIND, TEMPERATURE, SPREAD = "Wind, m/s", "Temperature, °C", "Dew-point spread, °C"
PRESSURES = {"pressure_hpa": "QNH, hPa", "station_pressure_hpa": "Station pressure, hPa"}


@dataclass(frozen=True)
class GateCandidate:
    lead_min: int
    events: int
    rule: GateRule | None
    settled: float = np.nan  # the share of the cases
    lost: float = np.nan  # the share of the events


@dataclass(frozen=True)
class ChainRow:
    present: str
    cases: int
    chances: Floats  # by lead


def quantities(record: ClimateRecord) -> dict[str, Floats]:
    """By their headings, whether the archive has them or not."""
    column = record.history.column
    pressure = max(PRESSURES, key=lambda name: int(np.isfinite(column(name)).sum()))
    return {
        WIND: column("wind_speed_ms"),
        "Reported gusts, m/s": column("wind_gust_ms"),
        TEMPERATURE: column("temperature_c"),
        SPREAD: record.feature("spread_c"),
        "Humidity, %": record.feature("humidity_pct"),
        PRESSURES[pressure]: column(pressure),
        "Precipitation, mm/h": column("precipitation_mm_h"),
        "Solar radiation, W/m²": column("solar_w_m2"),
    }


def quantile_table(record: ClimateRecord) -> dict[str, Floats]:
    """[no fog and fog, quantile] of each quantity that the archive has."""

    def quantiles(values: Floats, hours: Floats) -> Floats:
        known = np.isfinite(values)
        if not known.any():
            return np.full(len(QUANTILES), np.nan)
        return np.quantile(values[known], QUANTILES, weights=hours[known], method="inverted_cdf")

    return {
        name: np.array([quantiles(values[rows], record.hours[rows]) for rows in (~record.fog, record.fog)])
        for name, values in quantities(record).items()
        if np.isfinite(values).any()
    }


def gate_candidates(record: ClimateRecord) -> list[GateCandidate]:
    cases, event = record.cases, record.event.name
    candidates = []
    for lead_min in cases.observed_leads_min:
        outcome = cases.outcomes_of([(event, lead_min)])[:, 0]
        rule, lost = learn_rule(event, cases.features, outcome), np.nan
        if rule:
            rule, lost = measure_rule(rule, cases.features, outcome)
        settled = float(Gate([rule]).settles(cases.features).mean()) if rule else np.nan
        candidates.append(GateCandidate(lead_min, int(np.nansum(outcome)), rule, settled, lost))
    return candidates


def chain_rows(record: ClimateRecord) -> list[ChainRow]:
    """The box's fallback chain, from the densest state up, at the leads that the archive supports."""
    cases, thresholds = record.cases, record.cases.thresholds
    if not cases.observed_leads_min:
        return []
    event = thresholds.names.index(record.event.name)
    chances = fit_chain(cases)[event, np.isin(cases.leads_min, cases.observed_leads_min)]
    seen = np.bincount(
        thresholds.states(thresholds.present_m(cases.features))[:, event], minlength=len(thresholds) + 1
    )
    rungs = [rung.threshold_m for rung in thresholds.events if rung.subject == record.event.subject]
    names = [f"{low} to {high} m" for low, high in pairwise((0, *rungs))] + [f"{rungs[-1]} m or more"]
    return [
        ChainRow(name, int(seen[state]), chances[:, state])
        for name, state in zip(names, range(len(rungs), -1, -1), strict=True)
        if seen[state]
    ]
