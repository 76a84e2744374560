"""The part of site.toml that `notify` reads. A centre's file needs no more than this."""

from pathlib import Path

from msgspec import Struct

from edge.config.broker import Mqtt
from edge.config.network import NotifySettings
from edge.config.toml_file import read_tables
from edge.errors import UserError


class _Site(Struct, frozen=True):
    id: str


class _Storage(Struct, frozen=True):
    directory: Path = Path("/var/lib/fogwatch")


class NotifyConfig(Struct, frozen=True):
    site: _Site
    mqtt: Mqtt = Mqtt()
    storage: _Storage = _Storage()
    notify: list[NotifySettings] = []


def load_notify_config(path: Path) -> NotifyConfig:
    config = read_tables(path, NotifyConfig)
    if not config.notify:
        raise UserError(f"{path}: there is nobody to notify; add a [[notify]] with its url_file")
    return config
