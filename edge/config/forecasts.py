"""What a site's configuration asks of its model. The box and the exporter both read it here."""

from edge.config.tables import Config
from edge.met.rvr import Lights, lights_at
from edge.nowcast.events import event_parts
from edge.nowcast.model.thresholds import Thresholds


def config_events(config: Config) -> tuple[str, ...]:
    """The alerts' events and their parts, which still speak when another part is unknown."""
    events = [alert.event for alert in config.alerts.values()]
    return Thresholds((*events, *(part.name for event in events for part in event_parts(event)))).names


def config_lights(config: Config) -> Lights | None:
    """Those behind the history's RVR: the first runway that has lights, at their maximum."""
    return next((lights_at(runway.lights, 100) for runway in config.runway if runway.lights), None)
