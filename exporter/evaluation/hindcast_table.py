"""What the box would have said at every observation of an archive."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from tqdm import tqdm

from edge.errors import UserError
from edge.nowcast.bundle import STARTER_PATH, Bundle, load_bundle
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.batches import batches
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.nowcaster import Nowcaster
from exporter.archives.reading import Archive
from exporter.dataset.cases import Rows
from exporter.dataset.resolution import basis_of
from exporter.parallel import in_order
from exporter.training.summary import date_of

_BATCH_ROWS = 2048
_DECIMALS = 6


def bundle_path(name: str) -> Path:
    return STARTER_PATH if name == "starter" else Path(name)


def open_bundle(name: str) -> Bundle:
    """A file, or the word `starter`."""
    return load_bundle(bundle_path(name))


def position_for(
    bundle: Bundle, archive: Archive, latitude: float | None, longitude: float | None
) -> tuple[float, float]:
    """The user's, else the archive's, else that of the bundle's site."""
    if latitude is None and longitude is None and archive.latitude is None:
        latitude, longitude = bundle.manifest.latitude, bundle.manifest.longitude
    return archive.position(latitude, longitude)


def rows_between(history: History, from_s: float | None, until_s: float | None) -> Rows:
    first = 0 if from_s is None else len(history.between(None, from_s))
    rows = np.arange(first, len(history.between(None, until_s)))
    if not len(rows):
        start, end = map(date_of, history.time_s[[0, -1]])
        raise UserError(f"the archive runs from {start} to {end}, and --from and --until leave none of it")
    return rows


def archive_nowcaster(bundle: Bundle, history: History, latitude: float, longitude: float) -> Nowcaster:
    """On the bundle's own kind of visibility, if the archive has it."""
    return Nowcaster(bundle, latitude, longitude, basis_of(history, bundle.manifest.basis))


def write_hindcast(nowcaster: Nowcaster, history: History, rows: Rows, file: BinaryIO) -> int:
    """Write CSV and return the number of forecasts. There are none while the visibility is unknown."""
    file.write(b"issue_time,event,lead_min,probability,predicted\n")
    parts = batches(rows, _BATCH_ROWS)
    written = 0
    texts = in_order(lambda batch: _as_csv(nowcaster.predict(ModelInputs(history), batch)), parts)
    for text in tqdm(texts, "Hindcast", len(parts), leave=False, disable=None):
        file.write(text)
        written += text.count(b"\n")
    return written


def _as_csv(predictions: Predictions) -> bytes:
    """Lays the lines out as fixed-width fields, and then drops the padding.

    There are millions, and formatting each in Python takes five times as long: longer than forecasting it.
    """
    targets = np.array(
        [f"Z,{event},{lead}," for event in predictions.events for lead in predictions.leads_min], "S"
    )
    probability = predictions.probability.reshape(-1, len(targets))
    known = ~np.isnan(probability)
    millionths = np.rint(probability[known] * 10**_DECIMALS).astype(np.int32)
    rows, columns = known.nonzero()

    fields = [
        ("time", "S19"),
        ("target", targets.dtype),
        ("units", "u1"),
        ("point", "S1"),
        ("decimals", "u1", _DECIMALS),
    ]
    lines = np.zeros(len(rows), [*fields, ("predicted", "S3")])
    lines["time"] = predictions.time_s.astype("datetime64[s]").astype("S19")[rows]
    lines["target"] = targets[columns]
    digits = millionths[:, None] // 10 ** np.arange(_DECIMALS, -1, -1, dtype=np.int32) % 10 + ord("0")
    lines["units"], lines["point"], lines["decimals"] = digits[:, 0], b".", digits[:, 1:]
    lines["predicted"] = np.where(predictions.predicted.reshape(known.shape)[known], b",1\n", b",0\n")
    return lines.tobytes().translate(None, b"\0")
