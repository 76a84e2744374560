"""What a box may have to do without, so that models can be trained to expect it."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from edge.nowcast.features.catalogue import FEATURE_INDEX, FEATURES, input_group
from edge.nowcast.inputs import MAX_NEIGHBOURS, InputGroup

# The chance that an instrument is missing on a box that lacks something. Few have all that a METAR has.
_MISSING = {
    "rvr": 0.6,
    "camera": 0.5,
    "minimum": 0.3,
    "humidity": 0.25,
    "wind": 0.25,
    "vane": 0.2,
    "altimeter": 0.3,
    "barometer": 0.3,
    "cloud": 0.6,
    "precipitation": 0.5,
    "solar": 0.5,
    "weather": 0.6,
    "sounding": 1.0,
    "clock": 0.1,
}
_DEPENDS_ON = {"vane": "wind", "altimeter": "barometer"}
_LONE_SENSOR = 0.12
_JUST_STARTED = 0.3
_COARSE_FEED = 0.2
# Others' reports and forecasts come over a network, so they fail by themselves, in any row.
_NO_GROUP = 0.12
_NO_STATION = 0.06


def outage_masks(
    names: Sequence[str], count: int, share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """[count, feature]: which features remain. `share` of the rows lack instruments or history."""
    features = [FEATURES[FEATURE_INDEX[name]] for name in names]
    lone = rng.random(count) < _LONE_SENSOR
    works = {name: rng.random(count) >= chance for name, chance in _MISSING.items()}
    works = {name: up & (~lone | (name == "clock")) for name, up in works.items()}
    for name, needed in _DEPENDS_ON.items():
        works[name] &= works[needed]
    works["visibility"] = np.ones(count, bool)
    history_min = np.where(rng.random(count) < _JUST_STARTED, 1440 ** rng.uniform(0.2, 1, count), np.inf)
    fine = rng.random(count) >= _COARSE_FEED
    masks = np.array(
        [
            works.get(f.instrument, True) & (history_min >= f.memory_min) & (fine | (not f.fine))
            for f in features
        ]
    ).T
    masks[round(share * count) :] = True
    if others := [index for index, f in enumerate(features) if input_group(f) != "site"]:
        groups = {name: rng.random(count) >= _NO_GROUP for name in get_args(InputGroup)}
        stations = {f"neighbour_{n + 1}": rng.random(count) >= _NO_STATION for n in range(MAX_NEIGHBOURS)}
        for index in others:
            feature = features[index]
            masks[:, index] = groups[input_group(feature)] & stations.get(feature.instrument, True)
    return masks
