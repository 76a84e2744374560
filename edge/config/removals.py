"""What a new site.toml lacks that the old one had. A file that is cut at a table's end is still valid."""

from edge.config.tables import Config

Parts = dict[str, str | None]  # each in words, with the part that it belongs to


def removed(before: Parts, after: Parts) -> str | None:
    """One line for the log and for `health`, or None if nothing has gone."""
    gone = [
        part
        for part, whole in before.items()
        if part not in after and (whole is None or whole in after)  # what went with its whole is not listed
    ]
    return f"it no longer has {', '.join(gone)}" if gone else None


def configured_parts(config: Config) -> Parts:
    named = [
        *(f"the sensor {sensor.name}" for sensor in config.sensor),
        *(f"the feed {feed.name}" for feed in config.feed),
        *(f"the alert {name}" for name in config.alerts),
        *(f"the neighbour {neighbour.station}" for neighbour in config.neighbour),
        *(f"notification {number + 1}" for number in range(len(config.notify))),
    ]
    usual = Config(config.site)
    tables = ("mqtt", "storage", "model", "visibility", "clock", "outlook", "operations", "collect")
    named += [f"the settings of [{name}]" for name in tables if getattr(config, name) != getattr(usual, name)]
    if any(not isinstance(value, dict) for value in config.alert.values()):
        named.append("the settings of [alert]")
    parts: Parts = dict.fromkeys(named)
    for name in config.alert.keys() & config.alerts.keys():
        parts[f"the settings of [alert.{name}]"] = f"the alert {name}"
    for runway in config.runway:
        whole = f"runway {runway.name}"
        parts[whole] = None
        parts |= {f"the {place.replace('_', ' ')} sensor of {whole}": whole for place in runway.sensors}
        parts |= {f"the lights of {whole} at {row.setting_pct:g} %": whole for row in runway.lights}
        if runway.light_setting:
            parts[f"the light setting of {whole}"] = whole
    if config.camera:
        parts["the camera"] = None
        for view in config.camera.view:
            whole = f"the view {view.direction}"
            parts[whole] = "the camera"
            parts |= {f"the landmark {landmark.name} in {whole}": whole for landmark in view.landmark}
    return parts
