"""Training for a box: its site.toml says which events, leads and kind of visibility it will ask for."""

from collections.abc import Iterator
from dataclasses import replace

from edge.config.tables import Config
from edge.nowcast.inputs import station_key
from exporter.dataset.cases import SiteHistory
from exporter.training.trainer import TrainingOptions, default_events, lacking_subject

_SUBJECT_WORDS = {"rvr": "RVR", "ceiling": "ceilings"}


def options_for(config: Config, site: SiteHistory, options: TrainingOptions) -> TrainingOptions:
    """With each alert's lead, and its event where the archive can teach it."""
    alerts = config.alerts.values()
    taught = [alert.event for alert in alerts if not lacking_subject(alert.event, site.history)]
    return replace(
        options,
        events=(*(options.events or default_events(options.method, site.history)), *taught),
        leads_min=(
            *(options.leads_min or options.method.leads_min),
            *(alert.max_lead_min for alert in alerts),
        ),
        basis=options.basis or config.model.basis,
    )


def differences(config: Config, site: SiteHistory) -> Iterator[str]:
    """Sentences on where the archives and the box do not match."""
    for name, alert in config.alerts.items():
        if subject := lacking_subject(alert.event, site.history):
            source = "the visibility and the runway's lights" if subject == "rvr" else "persistence"
            words = _SUBJECT_WORDS[subject]
            yield f"The archive has no {words}, so the alert {name} takes that part from {source}."
    on_box = {station_key(neighbour.station): neighbour.station for neighbour in config.neighbour}
    in_archives = {station_key(neighbour.station): neighbour.station for neighbour in site.neighbours}
    for key in sorted(on_box.keys() - in_archives.keys()):
        yield f"The model will not use the neighbour {on_box[key]}: give its archive with --neighbour."
    for key in sorted(in_archives.keys() - on_box.keys()):
        yield f"The box will not receive {in_archives[key]}: add it to site.toml as a [[neighbour]]."
