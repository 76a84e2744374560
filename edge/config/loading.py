"""Reading site.toml."""

from pathlib import Path

from msgspec.structs import replace

from edge.config.errors import ConfigError
from edge.config.tables import Config
from edge.config.toml_file import read_tables


def load_config(path: Path) -> Config:
    config = read_tables(path, Config)
    if any("\0" in sensor.port for sensor in config.sensor):
        raise ConfigError(f"{path}: a port cannot hold the character NUL")
    sensors = [
        sensor if "://" in sensor.port else replace(sensor, port=str(path.absolute().parent / sensor.port))
        for sensor in config.sensor
    ]
    return replace(config, sensor=sensors)
