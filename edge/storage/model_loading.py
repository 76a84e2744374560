"""Which model the box runs: the site's, the starter, or the Markov chain when those will not load."""

from pathlib import Path

from edge.config.forecasts import config_events, config_lights
from edge.config.tables import Config
from edge.core.model import LoadedModel
from edge.core.payloads import ModelHealth
from edge.nowcast.bundle import STARTER_PATH, Bundle, BundleError, load_bundle
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.outlook.forecaster import load_outlook_forecaster


def bundle_path(config: Config) -> Path:
    return config.model.bundle or STARTER_PATH


def load_model(config: Config) -> LoadedModel:
    """Raises BundleError."""
    path = bundle_path(config)
    bundle = load_bundle(path)
    return LoadedModel(
        _nowcaster(config, bundle),
        _nowcaster(config, bundle.without_graphs()),
        ModelHealth("ok", f"{path.stem} {bundle.id}", None),
        load_outlook_forecaster(bundle, config.site.latitude, config.site.longitude, config.outlook),
    )


def _nowcaster(config: Config, bundle: Bundle) -> Nowcaster:
    return Nowcaster(
        bundle,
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
            return _nowcaster(config, load_bundle(path, with_graphs=False))
        except BundleError:
            continue
    return None
