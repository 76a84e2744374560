"""Runs Home Assistant's core with its MQTT integration alone, and keeps its states in a file.

Start it with Home Assistant's own Python: home_assistant_main.py DIRECTORY BROKER_PORT. Its web server,
network discovery and analytics are not loaded, so it speaks to nothing but the broker.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path
from types import MappingProxyType

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.setup import async_setup_component


async def main(directory, port):
    (directory / "configuration.yaml").write_text("{}")
    hass = core.HomeAssistant(str(directory))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    for left_out in ("http", "file_upload"):
        hass.config.components.add(left_out)
    assert await async_setup_component(hass, "mqtt", {})
    await hass.async_start()
    entry = config_entries.ConfigEntry(
        domain="mqtt",
        title="broker",
        data={"broker": "127.0.0.1", "port": port, "protocol": "5"},
        options={},
        source="user",
        version=2,
        minor_version=1,
        unique_id=None,
        discovery_keys=MappingProxyType({}),
        subentries_data=None,
    )
    await hass.config_entries.async_add(entry)
    while True:
        states = {state.entity_id: state.state for state in hass.states.async_all()}
        draft = directory / "states.partial"
        draft.write_text(json.dumps({"states": states, "loaded": sorted(hass.config.components)}))
        draft.replace(directory / "states.json")
        await asyncio.sleep(0.2)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2])))
