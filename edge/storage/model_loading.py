"""Which model the box runs: the site's, the starter, or the Markov chain when those will not load."""

from pathlib import Path

from edge.config.forecasts import config_events, config_lights
from edge.config.tables import Config
from edge.core.model import LoadedModel
from edge.core.payloads import ModelHealth
from edge.nowcast.bundle import STARTER_PATH, BundleError, load_bundle
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.outlook.forecaster import load_outlook_forecaster


def bundle_path(config: Config) -> Path:
    return config.model.bundle or STARTER_PATH


def load_model(config: Config) -> LoadedModel:
    """Raises BundleError."""
    path = bundle_path(config)
    nowcaster = _nowcaster(config, path, with_graphs=True)
    name = f"{path.stem} {nowcaster.bundle.id}"
    outlook_forecaster = load_outlook_forecaster(
        nowcaster.bundle, config.site.latitude, config.site.longitude, config.outlook
    )
    return LoadedModel(
        nowcaster, load_markov_chain(config), ModelHealth("ok", name, None), outlook_forecaster
    )


def _nowcaster(config: Config, path: Path, with_graphs: bool) -> Nowcaster:
    return Nowcaster(
        load_bundle(path, with_graphs),
        config.site.latitude,
        config.site.longitude,
        config.model.basis,
        events=config_events(config),
        lights=config_lights(config),
        threshold_model=config.visibility.threshold_model,
    )


def load_markov_chain(config: Config) -> Nowcaster | None:
    for path in (bundle_path(config), STARTER_PATH):
        try:
            return _nowcaster(config, path, with_graphs=False)
        except BundleError:
            continue
    return None
