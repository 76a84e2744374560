"""The climate report: what goes into the page, and its summary in plain text."""

import calendar
from typing import Any

import numpy as np

from edge.nowcast.alerts.reasons import duration_words
from edge.nowcast.alerts.selection import event_words
from exporter.climate import conditions, episodes, fluctuation, frequency, minima, plots, roses
from exporter.climate.record import ClimateRecord
from exporter.climate.transitions import ORDERS, count_transitions
from exporter.reports.page import number, percent, render_page
from exporter.training.summary import BASIS_WORDS

_SMOOTHING = {
    conditions.TEMPERATURE: 1,
    **dict.fromkeys(conditions.PRESSURES.values(), 1.5),
    conditions.WIND: 0.5,
    conditions.SPREAD: 0.6,
}


class Climate:
    def __init__(self, site: str, record: ClimateRecord) -> None:
        self.site = site
        self.record = record
        self.seasons = frequency.seasons(record)
        self.years = frequency.years(record)
        self.lengths_h = episodes.lengths_h(record, record.fog_events)
        self.formations = episodes.formations(record)
        self.step_h, metres = record.regular
        states = np.where(np.isnan(metres), np.nan, record.event.holds(metres))
        self.transitions = [count_transitions(states, order) for order in ORDERS]
        capped = np.minimum(metres, record.resolution.cap_m)
        self.scaling = fluctuation.analyse(
            fluctuation.joined(fluctuation.without_annual_cycle(capped, self.step_h))
        )

    def summary(self) -> list[str]:
        """A few sentences, for the top of the page and for the terminal."""
        record, seasons = self.record, self.seasons
        words = event_words(record.event)
        if not record.fog.any():
            return [f"There was no {words}. The lowest was {number(record.metres.min(), 0)} m."]
        fog_h, lengths_h = record.hours[record.fog].sum(), self.lengths_h
        amount = f"about {number(seasons.hours_a_year, 0)} hours a year"
        if np.isnan(seasons.hours_a_year):
            amount = f"{number(fog_h, 1)} of the {number(record.hours.sum(), 0)} hours observed"
        month = calendar.month_name[int(np.nanargmax(seasons.by_month)) + 1]
        hour = np.nanargmax(seasons.by_hour)
        median, longest = (number(hours, 1) for hours in (np.median(lengths_h), lengths_h.max()))
        sentences = [
            f"There was {words} for {amount}, most often in {month} and around {hour:02}:00 UTC.",
            f"The median episode lasted {median} h, and the longest {longest} h.",
        ]
        chief = max(self.formations, key=lambda kind: kind.hours, default=None)
        if chief and chief.name != "Other":
            share = percent(chief.hours / fog_h)
            sentences.append(f"The main type was {chief.name.lower()} fog, with {share} of the hours.")
        return sentences

    def page(self) -> str:
        record = self.record
        return render_page(
            "climate.html",
            climate=self,
            record=record,
            minima=minima.operating_minima(record),
            ceiling_limits_m=minima.CEILING_LIMITS_M,
            month_names=calendar.month_abbr[1:],
            words=event_words(record.event),
            basis="RVR" if record.event.subject == "rvr" else BASIS_WORDS[record.resolution.basis],
            duration_words=duration_words,
            median=np.median,
            longest_s=record.time_s[record.fog_events.first[self.lengths_h.argmax()]]
            if record.fog.any()
            else None,
            cut_short=int((~(record.fog_events.onset_seen & record.fog_events.ending_seen)).sum()),
            reported=episodes.reported_types(record),
            unknown_to_formations=self._unknown_to_formations(),
            quantities=conditions.quantities(record),
            quantile_table=conditions.quantile_table(record),
            gate=conditions.gate_candidates(record),
            fallback=conditions.chain_rows(record),
            lead_names=[f"In {duration_words(lead)}" for lead in record.cases.observed_leads_min],
            fewest_trend_years=frequency.FEWEST_TREND_YEARS,
            fewest_values=fluctuation.FEWEST_VALUES,
            figures=self._figures(),
        )

    def _unknown_to_formations(self) -> list[str]:
        record = self.record
        series = {
            "precipitation or present weather": episodes.precipitating(record),
            "ceiling": record.feature("log_ceiling"),
            "temperature": record.feature("temperature_c"),
        }
        unknown = [name for name, values in series.items() if np.isnan(values).all()]
        return unknown if record.position else [*unknown, "position, and so no sun"]

    def _figures(self) -> dict[str, Any]:
        """Each is an image, or empty where there is nothing to draw."""
        record, foggy = self.record, bool(self.record.fog.any())
        quantities = conditions.quantities(record)
        drawn = {
            name: (quantities[name], width)
            for name, width in _SMOOTHING.items()
            if name in quantities and np.isfinite(quantities[name]).any()
        }
        wind, camera = roses.wind_roses(record), roses.camera_roses(record)
        speeds = [
            *plots.class_names(roses.SPEED_LIMITS_MS, "m/s"),
            f"{roses.SPEED_LIMITS_MS[-1]} m/s or more",
        ]
        distances = plots.class_names((*roses.CAMERA_LIMITS_M, roses.CAMERA_TOP_M), "m")
        return {
            "calendar": foggy and plots.calendar_of_fog(self.seasons, record.position),
            "years": foggy and plots.fog_by_year(self.years, record.event.threshold_m),
            "lengths": foggy and plots.episode_lengths(self.lengths_h, self.formations),
            "distributions": drawn and plots.distributions(record, drawn),
            "wind": wind and plots.rose_row(wind, speeds, darkest_first=False),
            "camera": camera and plots.rose_row(camera, distances, darkest_first=True),
            "fluctuation": self.scaling and plots.fluctuation_curve(self.scaling, self.step_h),
        }
