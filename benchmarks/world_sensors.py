"""The starter on sensor MOR, which is what a box has: Twente, and the two recorded fogs.

At Twente, the edition has seen no sensor at all. BSS is over the two-state Markov chain there. A recording
is too short for one, so its Brier score stands beside that of persistence.
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from benchmarks.data import DATA
from benchmarks.splits import load
from benchmarks.world import hindcast_of, score_cells
from edge.config.loading import load_config
from edge.core.payloads import NowcastPayload, Observation
from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.events import parse_event
from edge.nowcast.features.catalogue import SITE_FEATURES
from edge.nowcast.history import History
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from edge.recording.files import read_recording
from edge.recording.replay import replay_messages
from exporter.training.starter_folds import unseen_starter_path

CELLS = [(event, lead_min) for event in ("vis_le_300", "vis_lt_1000") for lead_min in (10, 30, 60, 180)]
RECORDINGS = {
    "airport_2020-03-12.lt31": ((32.0, 119.0), {"visibility": "lt31", "wind": "nmea", "ptu": "wxt"}),
    "lamont_2019-01-03.fd12p": ((36.605, -97.485), {"visibility": "fd12", "wxt": "wxt"}),
}


def at_twente(path: Path | None) -> pd.DataFrame:
    site = load("twente")
    bundle = load_bundle(path or unseen_starter_path(site.latitude, site.longitude))
    lone = hindcast_of(
        bundle, site, History(site.history.time_s, {"mor_m": site.history.column("mor_m")}), False
    )
    nowcaster = Nowcaster(bundle, site.latitude, site.longitude)
    features = nowcaster.features(ModelInputs(lone.history), np.arange(len(lone.history)))
    features[:, [index for index, feature in enumerate(SITE_FEATURES) if feature.memory_min]] = np.nan
    hindcasts = {
        "all sensors": hindcast_of(bundle, site, site.history, False),
        "with learning": hindcast_of(bundle, site, site.history, True),
        "lone sensor": lone,
        "just started": replace(lone, predictions=nowcaster.predict_features(lone.time_s, features)),
    }
    table = pd.DataFrame(
        {
            name: {row["cell"]: row["BSS"] for row in score_cells(said, CELLS)}
            for name, said in hindcasts.items()
        }
    )
    table.loc["mean"] = table.mean()
    return table


def on_recording(name: str, path: Path) -> dict[str, float]:
    """Mean Brier scores over the cells."""
    (latitude, longitude), drivers = RECORDINGS[name]
    text = f"[site]\nid='a'\nlatitude={latitude}\nlongitude={longitude}\n[model]\nbundle='{path.resolve()}'\n"
    text += "".join(f"[[sensor]]\nname='{n}'\ndriver='{d}'\nport='/dev/{n}'\n" for n, d in drivers.items())
    with TemporaryDirectory() as folder:
        Path(folder, "site.toml").write_text(text)
        config = load_config(Path(folder, "site.toml"))
    mor_m, said, latest_m = {}, {}, None
    for _, payload in replay_messages(config, read_recording(DATA / "recordings" / f"{name}.jsonl.xz")):
        if isinstance(payload, Observation):
            latest_m = payload.mor_10min_m
        elif isinstance(payload, NowcastPayload) and latest_m and not payload.time.timestamp() % 60:
            minute = int(payload.time.timestamp() // 60)
            mor_m[minute] = latest_m
            said[minute] = {(f.event, f.lead_min): f.probability for f in payload.forecasts}
    errors = []
    for event, lead_min in CELLS:
        holds = parse_event(event).holds
        cases = [
            (said[minute][event, lead_min], holds(metres), holds(mor_m[minute + lead_min]))
            for minute, metres in mor_m.items()
            if minute + lead_min in mor_m
        ]
        forecast, now, later = np.array(cases, float).T
        errors.append((np.nanmean((forecast - later) ** 2), np.mean((now - later) ** 2)))
    return dict(zip(("starter", "persistence"), np.mean(errors, 0), strict=True))


@click.command(help=__doc__)
@click.option("--bundle", "path", type=Path, help="The file for the recordings. Left out: the starter.")
@click.option("--without-twente", type=Path, help="The file for Twente. Left out: the starter's edition.")
def main(path: Path | None, without_twente: Path | None) -> None:
    print(f"Twente, BSS\n{at_twente(without_twente).round(3).to_string()}")
    scores = {name: on_recording(name, path or STARTER_PATH) for name in RECORDINGS}
    print(f"\nRecordings, Brier score\n{pd.DataFrame(scores).T.round(4).to_string()}")


if __name__ == "__main__":
    main()
