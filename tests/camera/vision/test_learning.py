import msgspec
import pytest
from msgspec.structs import replace

from camera.analyser import Conditions, ViewAnalyser
from camera.settings import VisionSettings
from camera.vision.learning import Learned
from tests.support.drawn import SCENE, altered, make_judge

START_S = 1_700_000_000
STEP_S = 900


def watch(judge, air_m, sensor_m, start_s=START_S, sun_deg=30, change=None):
    for step, (mor_m, sensor_mor_m) in enumerate(zip(air_m, sensor_m, strict=True)):
        frame = SCENE.render(mor_m, sun_deg, seed=step)
        conditions = Conditions(start_s + step * STEP_S, sun_deg, 170, sensor_mor_m)
        result = judge.measure(altered(frame, change) if change else frame, conditions)
    return result


def test_a_clear_hour_is_learned_once_and_serves_after_a_restart(tmp_path):
    def dull(pixels):
        return 0.6 * pixels + 60

    store = tmp_path / "learned"
    before = watch(make_judge(tmp_path), [1e5], [None], change=dull)
    judge = make_judge(tmp_path, store)
    watch(judge, [1e5] * 5, [2e4] * 5, change=dull)
    (path,) = store.iterdir()
    written = path.read_bytes()
    watch(judge, [1e5] * 6, [2e4] * 6, START_S + 86_400)
    assert path.read_bytes() == written

    after = watch(make_judge(tmp_path, store), [1e5], [None], START_S + 2 * 86_400, change=dull)
    assert before.landmarks[0].contrast < 0.8 < 0.9 < after.landmarks[0].contrast


@pytest.mark.parametrize(
    ("air_m", "sensor_m"),
    [
        ([1e5] * 6, [None] * 6),
        ([1e5] * 6, [4000] * 6),
        ([3000] * 6, [2e4] * 6),
        ([15_000] * 6, [2e4] * 6),
        ([1e5, 1e5, 6e4, 4e4, 9000, 2000], [2e4] * 6),
        ([1e5] * 6, [2e4, 2e4, 2e4, 2e4, 5000, 2e4]),
    ],
    ids=["no sensor", "sensor in mist", "camera in mist", "haze", "slow fog", "interrupted"],
)
def test_nothing_is_learned_without_lasting_agreement(tmp_path, air_m, sensor_m):
    watch(make_judge(tmp_path, tmp_path / "learned"), air_m, sensor_m)
    assert not list(tmp_path.glob("learned/*.reference"))


def test_references_cannot_grow_hazier_step_by_step(tmp_path):
    judge = make_judge(tmp_path, tmp_path / "learned")
    watch(judge, [7e4] * 5, [2e4] * 5)
    (path,) = (tmp_path / "learned").iterdir()
    written = path.read_bytes()
    # Against the learned reference this haze would pass.
    assert watch(judge, [28_000] * 5, [2e4] * 5, START_S + 15 * 86_400).landmarks[-1].contrast > 0.3
    assert path.read_bytes() == written


def test_night_is_learned_apart_from_day(tmp_path):
    judge = make_judge(tmp_path, tmp_path / "learned")
    watch(judge, [1e5] * 5, [2e4] * 5, sun_deg=-20)
    assert [path.name for path in (tmp_path / "learned").iterdir()] == ["N-3-night.reference"]
    assert watch(judge, [300], [300], START_S + 86_400, sun_deg=-20).obscured


def test_damaged_and_outdated_files_are_ignored(tmp_path, caplog):
    store = tmp_path / "learned"
    watch(make_judge(tmp_path, store), [1e5] * 5, [2e4] * 5)
    (path,) = store.iterdir()
    first = msgspec.msgpack.decode(path.read_bytes(), type=Learned)
    resurveyed = replace(SCENE.view("N", tmp_path), landmark=SCENE.landmarks[1:])
    watch(ViewAnalyser(resurveyed, VisionSettings(), store), [1e5] * 5, [2e4] * 5, START_S + 86_400)
    assert msgspec.msgpack.decode(path.read_bytes(), type=Learned).time_s == first.time_s + 86_400

    path.write_bytes(path.read_bytes()[:500])
    assert watch(make_judge(tmp_path, store), [1e5], [2e4]).bound == "at_least"
    assert "ignoring the learned reference" in caplog.text


def test_an_unwritable_directory_costs_no_result(tmp_path, caplog):
    (tmp_path / "file").touch()
    assert (
        watch(make_judge(tmp_path, tmp_path / "file" / "learned"), [1e5] * 5, [2e4] * 5).bound == "at_least"
    )
    assert "in memory only" in caplog.text
