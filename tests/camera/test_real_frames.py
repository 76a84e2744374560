import pytest
from msgspec.structs import replace

from benchmarks.camera_observers import check_observer_rows
from benchmarks.camera_scenes import RealScene
from benchmarks.camera_terrain import Survey, hindcasts, within_icao_accuracy
from camera.analyser import Conditions


def test_de_bilt_tower_through_a_fog_morning(data_dir):
    scene = RealScene("debilt", data_dir / "frames")
    scene.view = replace(scene.view, reference=scene.view.reference[:1], landmark=scene.view.landmark[-1:])
    judge = scene.judge()
    tower = {
        path.stem[-4:]: judge.measure(path.read_bytes(), Conditions()).landmarks[0].state
        for path in scene.directory.glob("*20151009*")
    }
    assert {state for time, state in tower.items() if "0640" <= time <= "0840"} == {"hidden"}
    assert {state for time, state in tower.items() if "0910" <= time <= "1600"} == {"visible"}
    assert "hidden" not in {state for time, state in tower.items() if not "0630" < time < "0900"}


def test_san_juan_shore(data_dir):
    scene = RealScene("sanjuan", data_dir / "frames")
    judge = scene.judge()
    expected = {"fog": "hidden", "no_fog": "visible"}
    right = [
        judge.measure(path.read_bytes(), Conditions()).landmarks[1].state == expected[row["label"]]
        for path, row in scene.published().items()
    ]
    assert sum(right) >= 48


def test_lamps_hidden_by_real_fog(data_dir):
    scene = RealScene("vancouver_far", data_dir / "frames")
    frame = (scene.directory / "katkam-20161230070000.jpg").read_bytes()
    assert scene.judge().measure(frame, Conditions()).obscured


@pytest.mark.parametrize("nearest", [0, 3], ids=["all boxes", "far boxes only"])
def test_a_wet_window_under_a_clear_sensor_is_not_fog(data_dir, nearest):
    scene = RealScene("twente", data_dir / "frames")
    scene.view = replace(scene.view, landmark=scene.view.landmark[nearest:])
    judge = scene.judge()
    clear = [path for path, row in scene.published().items() if float(row["mor_m"] or 0) >= 1000]
    assert len(clear) > 10
    assert [path.name for path in clear if judge.measure(path.read_bytes(), Conditions()).obscured] == []


def test_rendered_fog_is_estimated(data_dir):
    results = hindcasts(data_dir / "frames/terrain_depth/town_alps_1.jpg", Survey(), 2.2, 30, seed=2)
    assert sum(within_icao_accuracy(result.estimate_m, mor_m) for mor_m, result in results) >= 27


def test_poprad_observers(data_dir):
    counts = check_observer_rows(data_dir / "frames/poprad_airport")
    assert counts["farthest_visible agrees"] == counts["rows with known distances"] == 12_853
    assert counts["prevailing is the fourth largest"] == counts["whole sweeps"] > 1000
    assert counts["minimum is the least that a hidden landmark limits"] == counts["whole sweeps"]
