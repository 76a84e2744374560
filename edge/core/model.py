"""The model as the core is handed it."""

import math
from typing import NamedTuple

from edge.config.tables import Config
from edge.core.payloads import ModelHealth
from edge.nowcast.alerts.selection import choose_target
from edge.nowcast.events import event_parts
from edge.nowcast.inputs import station_key
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.outlook.forecaster import OutlookForecaster

_DEGREE_KM = 111.2
_SAME_PLACE_KM = 25  # leaves room for a position that was typed to a tenth of a degree


class LoadedModel(NamedTuple):
    nowcaster: Nowcaster | None
    chain: Nowcaster | None  # takes over if the graphs fail while running
    health: ModelHealth
    outlook_forecaster: OutlookForecaster | None = None


STILL_LOADING = LoadedModel(None, None, ModelHealth("loading", None, None))


def fallback_model(chain: Nowcaster | None, problem: str) -> LoadedModel:
    outcome = "forecasting by the Markov chain" if chain else "no forecasts"
    return LoadedModel(
        chain, None, ModelHealth("fallback", "Markov chain" if chain else None, f"{problem}; {outcome}")
    )


def objections(config: Config, nowcaster: Nowcaster) -> list[str]:
    """Why a bundle that loads is still the wrong one for this site and its alerts."""
    manifest, site, found = nowcaster.bundle.manifest, config.site, []
    if manifest.latitude is not None and manifest.longitude is not None:
        east_deg = (manifest.longitude - site.longitude + 180) % 360 - 180
        north_deg = manifest.latitude - site.latitude
        distance_km = _DEGREE_KM * math.hypot(north_deg, east_deg * math.cos(math.radians(site.latitude)))
        if distance_km > _SAME_PLACE_KM:
            found.append(
                f"the bundle was trained for another place ({manifest.latitude:.2f}, "
                f"{manifest.longitude:.2f}): train one for this site, or correct the position in [site]"
            )
    listed = {station_key(neighbour.station) for neighbour in config.neighbour}
    if missing := [station for station in nowcaster.neighbours if station_key(station) not in listed]:
        found.append(f"the bundle forecasts better with {', '.join(missing)}: add each as a [[neighbour]]")
    if "neighbours" in nowcaster.input_groups and not nowcaster.neighbours:  # it takes any, by position
        found += [
            f"the neighbour {each.station} has no position, so the forecast cannot use it: "
            "add its latitude and longitude"
            for each in config.neighbour
            if each.latitude is None
        ]
    modelled = {(target.event, target.lead_min) for target in manifest.targets if target.source != "chain"}
    for name, alert in config.alerts.items():
        target = choose_target(alert.event, alert.max_lead_min, nowcaster.events, nowcaster.leads_min)
        events = [alert.event]
        if alert.event not in manifest.events:  # it is worked out from the bundle's events of its kind
            kinds = {part.subject == "ceiling" for part in event_parts(alert.event)}
            events = [e for e in manifest.events if (event_parts(e)[0].subject == "ceiling") in kinds]
        if not any((event, lead_min) in modelled for event in events for lead_min in target.leads_min):
            found.append(
                f"only the fallback serves the alert {name} within {target.leads_min[-1]} min, so it warns "
                "late: raise its max_lead_min, or train a bundle with --config"
            )
    return found
