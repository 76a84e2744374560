import numpy as np
import pytest
from click.testing import CliRunner

from edge.nowcast.bundle import STARTER_PATH, load_bundle
from edge.nowcast.events import DEFAULT_EVENTS, DEFAULT_LEADS_MIN, LVP_EVENTS
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.model.manifest import Source
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.table import write_table
from exporter.cli import main
from exporter.methods.blend.network_fitting import Schedule
from exporter.training import starter
from exporter.training.starter_folds import (
    FOLDS,
    STARTERS_FOLDER,
    edition_name,
    fold_of,
    folds_near,
    unseen_starter_path,
)
from exporter.training.starter_pool import PooledSite
from tests.support.training_sites import site_of
from tests.support.weather import LATITUDE, LONGITUDE, simulated_history, steady_history

DAMP = {"temperature_c": 4, "dewpoint_c": 3.7, "wind_speed_ms": 1}


@pytest.fixture(scope="module")
def shipped():
    return Nowcaster(load_bundle(STARTER_PATH), LATITUDE, LONGITUDE)


def chance(nowcaster, event, lead_min, **values):
    forecasts = nowcaster.issue(ModelInputs(steady_history(120, **values))).forecasts
    return next(f.probability for f in forecasts if (f.event, f.lead_min) == (event, lead_min))


def build(folder, listing):
    (folder / "sites.toml").write_text(listing)
    arguments = ["starter", folder, "--sites", folder / "sites.toml", "--out", folder / "built"]
    return CliRunner().invoke(main, [*map(str, arguments)], env={"FOGWATCH_DEBUG": None})


def test_a_source_is_left_out_of_the_fold_of_every_place_near_it():
    rng, near = np.random.default_rng(0), 0
    for latitude, longitude, north, east in rng.uniform(-1, 1, (5000, 4)) * [89, 180, 1, 4]:
        source = Source("a", latitude, longitude, 0, 0, 0)
        if source.is_near(latitude + north, longitude + east):
            near += 1
            assert fold_of(longitude + east) in folds_near(source)
    assert near > 1000


def test_no_shipped_edition_has_seen_anything_near_its_fold():
    every = load_bundle(STARTER_PATH, with_graphs=False).manifest.sources
    for fold in range(1, FOLDS + 1):
        sources = load_bundle(STARTERS_FOLDER / f"{edition_name(fold)}.fogmodel").manifest.sources
        assert sources == tuple(source for source in every if fold not in folds_near(source))
    assert sum(path.stat().st_size for path in (STARTER_PATH, *STARTERS_FOLDER.iterdir())) < 10e6


def test_the_starter_itself_serves_only_far_from_its_sites():
    assert unseen_starter_path(-33.9, 151.2) == STARTER_PATH
    assert unseen_starter_path(48.35, 11.79).stem == edition_name(fold_of(11.79))


def test_the_starter_has_learned_the_default_and_lvp_events_to_12_hours(shipped):
    assert set(shipped.events) == {*DEFAULT_EVENTS, *LVP_EVENTS}
    assert shipped.leads_min == DEFAULT_LEADS_MIN
    assert {target.source for target in shipped.bundle.manifest.targets} == {"starter"}


def test_a_low_ceiling_is_expected_to_last_in_good_visibility(shipped):
    low, high = (
        chance(shipped, LVP_EVENTS[0], 30, mor_m=6000, ceiling_m=metres, cloud_oktas=8, **DAMP)
        for metres in (30, 900)
    )
    assert low > 0.5 and high < 0.05


def test_a_low_minimum_visibility_raises_the_chance_of_fog(shipped):
    alone = chance(shipped, "vis_lt_1000", 30, mor_m=4000, **DAMP)
    assert chance(shipped, "vis_lt_1000", 30, mor_m=4000, minimum_visibility_m=500, **DAMP) > 1.5 * alone


def test_a_long_archive_does_not_drown_a_short_one():
    short, long = (PooledSite.of(site_of(simulated_history(days, 30))) for days in (30, 480))
    assert 1 < long.weights.sum() / short.weights.sum() < 4


@pytest.mark.slow
def test_the_command_builds_the_starter_and_its_editions(tmp_path, monkeypatch):
    monkeypatch.setattr(starter, "_SCHEDULES", [Schedule(40, 4e-3, 1, 0.3, 0.6)])
    listing = ""
    for seed, (name, longitude, step_min) in enumerate([("a", 3, 10), ("border", 5.9, 60), ("b", 15, 60)]):
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            write_table(simulated_history(9, step_min, seed), file)
        listing += f'[[site]]\nname="{name}"\narchive="{name}.csv"\nlatitude=47\nlongitude={longitude}\n'
    result = build(tmp_path, listing)
    assert result.exit_code == 0, result.output
    built = {path.stem: load_bundle(path).manifest for path in (tmp_path / "built").iterdir()}
    assert {name: [source.name for source in manifest.sources] for name, manifest in built.items()} == {
        "starter": ["a", "border", "b"],
        "without_fold_1": ["b"],
        "without_fold_2": ["a", "b"],
        "without_fold_3": ["a", "border"],
    }
    assert {target.source for target in built["without_fold_1"].targets if target.lead_min == 10} == {"chain"}


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        ("", "lists no site"),
        ("[[site]]\nname = 3", "not a list of sites"),
        ('[[collection]]\nfolder = "."\nfiles = "*.xz"', "no files like *.xz"),
        ('[[collection]]\nfolder = "."\nfiles = "*.csv"', "names no known airport"),
    ],
)
def test_a_wrong_list_of_sites_is_named(tmp_path, listing, cause):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        write_table(simulated_history(1), file)
    result = build(tmp_path, listing)
    assert result.exit_code == 1
    assert cause in result.stderr.splitlines()[-1]
