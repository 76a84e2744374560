"""What the box would have said at every observation of an archive."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from tqdm import tqdm

from edge.config.forecasts import config_events, config_lights
from edge.config.tables import Config
from edge.errors import UserError
from edge.nowcast.bundle import STARTER_PATH, Bundle, load_bundle
from edge.nowcast.forecasts import Basis
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs, station_key
from edge.nowcast.learning.learner import Learner
from edge.nowcast.model.batches import batches
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.scores import Flags
from exporter.archives.reading import Archive
from exporter.dataset.cases import Rows
from exporter.dataset.resolution import basis_of, on_one_basis
from exporter.parallel import in_order
from exporter.training.starter_folds import unseen_starter_path
from exporter.training.summary import date_of

INPUT_WORDS = {"neighbours": "neighbouring stations", "taf": "the TAF", "guidance": "a weather model"}
_BATCH_ROWS = 2048
_DECIMALS = 6


def bundle_path(name: str) -> Path:
    return STARTER_PATH if name == "starter" else Path(name)


def open_bundle(name: str) -> Bundle:
    """A file, or the word `starter`."""
    return load_bundle(bundle_path(name))


def unseen_bundle(
    name: str, bundle: Bundle, position: tuple[float, float], tell: Callable[[str], None]
) -> Bundle:
    """For the word `starter`, the edition that has seen nothing near the position. Any other stays."""
    path = (unseen_starter_path(*position) if name == "starter" else None) or STARTER_PATH
    if path == STARTER_PATH:
        return bundle
    tell("The starter has seen this region, so an edition that has seen nothing within 100 km is used.")
    return load_bundle(path)


def position_for(
    bundle: Bundle,
    archive: Archive,
    latitude: float | None,
    longitude: float | None,
    config: Config | None = None,
) -> tuple[float, float]:
    """The user's, else the configuration's, else the archive's, else that of the bundle's site."""
    if latitude is None and longitude is None:
        if config:
            latitude, longitude = config.site.latitude, config.site.longitude
        elif archive.latitude is None:
            latitude, longitude = bundle.manifest.latitude, bundle.manifest.longitude
    return archive.position(latitude, longitude)


def rows_between(history: History, from_s: float | None, until_s: float | None) -> Rows:
    first = 0 if from_s is None else len(history.between(None, from_s))
    rows = np.arange(first, len(history.between(None, until_s)))
    if not len(rows):
        start, end = map(date_of, history.time_s[[0, -1]])
        raise UserError(f"the archive runs from {start} to {end}, and --from and --until leave none of it")
    return rows


def archive_nowcaster(
    bundle: Bundle,
    history: History,
    latitude: float,
    longitude: float,
    events: Sequence[str] = (),
    config: Config | None = None,
    basis: Basis | None = None,
) -> Nowcaster:
    """As the configured box would run the bundle, on its kind of visibility if the archive has that."""
    return Nowcaster(
        bundle,
        latitude,
        longitude,
        basis_of(history, basis or (config and config.model.basis) or bundle.manifest.basis),
        events=(*events, *(config_events(config) if config else ())),
        lights=config_lights(config) if config else None,
        threshold_model=config.visibility.threshold_model if config else "icao",
    )


def on_basis_of(nowcaster: Nowcaster, inputs: ModelInputs, latitude: float, longitude: float) -> ModelInputs:
    """An archive may hold MOR for some years and reported visibility for others. No row is to be lost."""
    return replace(inputs, site=on_one_basis(inputs.site, nowcaster.basis, latitude, longitude))


def input_notes(bundle: Bundle, inputs: ModelInputs) -> list[str]:
    """Where the inputs that were given differ from those that the bundle has learned."""
    learned = bundle.manifest.input_groups
    notes = [
        f"The model was trained with {INPUT_WORDS[group]}, and forecasts here without."
        for group in learned
        if group not in inputs.groups
    ]
    notes += [
        f"The model was trained without {INPUT_WORDS[group]}, so its forecasts do not use that input."
        for group in inputs.groups
        if group not in learned
    ]
    given = {station_key(neighbour.station): neighbour.station for neighbour in inputs.neighbours}
    known = {station_key(station): station for station in bundle.manifest.neighbours}
    if given and (missing := [known[key] for key in known if key not in given]):
        notes.append(f"The model also knows these neighbours, which were not given: {', '.join(missing)}.")
    if known and (unknown := [given[key] for key in given if key not in known]):
        notes.append(f"The model does not know these neighbours, and ignores them: {', '.join(unknown)}.")
    return notes


def forecast_batches(
    nowcaster: Nowcaster, inputs: ModelInputs, rows: Rows, learn: bool
) -> Iterator[Predictions]:
    """In time order. With `learn` they are corrected by past outcomes, as on a box installed at the start."""
    parts, learner = batches(rows, _BATCH_ROWS), Learner()
    forecasts = in_order(lambda batch: nowcaster.predict(inputs, batch), parts)
    for batch, said in zip(
        parts, tqdm(forecasts, "Forecasting", len(parts), leave=False, disable=None), strict=True
    ):
        yield learner.correct(nowcaster, inputs.site, batch, said) if learn else said


def write_hindcast(
    nowcaster: Nowcaster,
    inputs: ModelInputs,
    rows: Rows,
    file: BinaryIO,
    events: Sequence[str] = (),
    leads_min: Sequence[int] = (),
    learn: bool = True,
) -> int:
    """Write CSV, of all events and leads unless some are named, and return the number of forecasts.

    There are none while the event's subject is unknown.
    """
    wanted = np.outer(
        [not events or event in events for event in nowcaster.events],
        [not leads_min or lead_min in leads_min for lead_min in nowcaster.leads_min],
    )
    file.write(b"issue_time,event,lead_min,probability,predicted\n")
    written = 0
    for predictions in forecast_batches(nowcaster, inputs, rows, learn):
        file.write(text := _as_csv(predictions, wanted))
        written += text.count(b"\n")
    return written


def _as_csv(predictions: Predictions, wanted: Flags) -> bytes:
    """Lays the lines out as fixed-width fields, and then drops the padding.

    There are millions, and formatting each in Python takes five times as long: longer than forecasting it.
    """
    targets = np.array(
        [f"Z,{event},{lead}," for event in predictions.events for lead in predictions.leads_min], "S"
    )
    probability = predictions.probability.reshape(-1, len(targets))
    known = ~np.isnan(probability) & wanted.ravel()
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
