"""Which alerts `verify` scores: the box's own, changed only by what the user asks for."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import ValidationError, convert, structs

from edge.config.tables import Config
from edge.errors import UserError
from edge.nowcast.alerts.settings import FOG, AlertSettings
from edge.nowcast.events import event_parts
from edge.nowcast.history import History

_NEEDS = {"rvr": ("RVR", "rvr_m"), "ceiling": ("ceiling", "ceiling_m")}


def choose_alerts(
    config: Config | None, name: str | None, given: Mapping[str, object], events: Sequence[str]
) -> dict[str, AlertSettings]:
    """The named alert comes first, and `given` applies to it. `events` are the bundle's own."""
    usual = AlertSettings()
    alerts = (
        config.alerts if config else {FOG: usual if usual.event in events else AlertSettings(event=events[0])}
    )
    name = name or FOG
    if name not in alerts:
        raise UserError(
            f"there is no alert named {name!r}: choose from {', '.join(alerts)}"
            if config
            else "--alert names an alert of site.toml: give that file with --config"
        )
    try:
        first = convert({**structs.asdict(alerts[name]), **given}, AlertSettings)
    except ValidationError as mistake:
        raise UserError(f"the alert cannot be set so: {str(mistake).replace('$.', '')}") from None
    return {name: first} | {other: settings for other, settings in alerts.items() if other != name}


def observable_alerts(
    alerts: Mapping[str, AlertSettings], history: History
) -> tuple[dict[str, AlertSettings], list[str]]:
    """Those whose event the archive observes, and a note on each of the others. The first one must be."""
    kept: dict[str, AlertSettings] = {}
    notes = []
    for name, settings in alerts.items():
        needs = [_NEEDS[part.subject] for part in event_parts(settings.event) if part.subject in _NEEDS]
        lacking = " and no ".join(words for words, column in needs if np.isnan(history.column(column)).all())
        if not lacking:
            kept[name] = settings
        elif kept:
            notes.append(f"The alert {name} was not scored, because the archive has no {lacking}.")
        else:
            raise UserError(f"the archive has no {lacking}: give one that has, or an --event on visibility")
    return kept, notes
