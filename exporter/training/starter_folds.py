"""The regional folds. Every place on earth has an edition of the starter that has seen nothing near it.

The UTM zones, which are 6° of longitude wide, are dealt out to the folds in turn. An edition leaves out its
fold's zones and a margin around them. So it lacks a place's own region, but not its whole climate.
"""

import math
from pathlib import Path

from edge.errors import UserError
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.model.manifest import Source

# The starter again, built without each regional fold in turn.
STARTERS_FOLDER = Path(__file__).with_name("starters")

FOLDS = 5
_ZONE_DEG = 6
_MARGIN_RAD = 101 / 6371  # a little more than `Source.is_near` reaches


def fold_of(longitude: float) -> int:
    """From 1 to FOLDS. The first holds UTM zones 1, 6, 11 and so on."""
    return int((longitude + 180) // _ZONE_DEG % FOLDS) + 1


def folds_near(source: Source) -> set[int]:
    """The folds that hold any place near this source."""
    sine = math.sin(_MARGIN_RAD) / math.cos(math.radians(source.latitude))
    reach_deg = math.degrees(math.asin(min(sine, 1)))
    steps = math.ceil(reach_deg / _ZONE_DEG)
    return {fold_of(source.longitude + reach_deg * step / steps) for step in range(-steps, steps + 1)}


def edition_name(fold: int) -> str:
    return f"without_fold_{fold}"


def unseen_starter_path(latitude: float, longitude: float) -> Path:
    """The starter or, if it has seen anything within 100 km at any time, the edition that has not.

    Even earlier years are ruled out, since they may be the years that the site's folds are scored on.
    """
    for path in (STARTER_PATH, STARTERS_FOLDER / f"{edition_name(fold_of(longitude))}.fogmodel"):
        sources = load_bundle(path, with_graphs=False).manifest.sources
        if not any(source.is_near(latitude, longitude) for source in sources):
            return path
    raise UserError("every edition of the starter has seen this place: install Fogwatch again")
