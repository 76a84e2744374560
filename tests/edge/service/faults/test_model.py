import pytest

from edge.nowcast.bundle import STARTER_PATH, load_bundle, pack_bundle
from tests.support.bench import probability
from tests.support.faulty_bundles import FAULTS, MEMBERS

SITE_MODEL = '[model]\nbundle = "site.fogmodel"'


def assert_forecasts_by_the_chain(rig):
    nowcast = rig.nowcasts_go_on()
    assert {forecast["decided_by"] for forecast in nowcast["forecasts"]} == {"fallback"}
    assert (nowcast["model"], rig.next("alert")["level"]) == ("Markov chain", "active")
    assert probability(nowcast) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["No such file", "cut short", "has format 99", "fails its self-check"])
def test_a_bad_bundle_gives_way_to_the_chain_until_a_good_one_comes(rig, cause):
    path = rig.directory / "site.fogmodel"
    if cause in FAULTS:
        path.write_bytes(FAULTS[cause]())
    box = rig.start(SITE_MODEL)
    rig.problem("model", cause)
    assert_forecasts_by_the_chain(rig)
    assert box.log.count(cause) == 1
    path.write_bytes(STARTER_PATH.read_bytes())
    rig.next("nowcast", lambda nowcast: nowcast["model"].startswith("site "))
    rig.well("model")


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", ["import os; os.kill(os.getpid(), 4)", "raise ImportError('wrong ELF class')"]
)
def test_onnxruntime_cannot_load(rig, source):
    (rig.directory / "onnxruntime.py").write_text(source)
    rig.start(environment={"PYTHONPATH": str(rig.directory)})
    rig.problem("model", "onnxruntime does not load")
    assert_forecasts_by_the_chain(rig)


def test_a_new_bundle_is_picked_up_and_a_bad_one_leaves_the_old(rig):
    path = rig.directory / "site.fogmodel"
    path.write_bytes(STARTER_PATH.read_bytes())
    rig.start(SITE_MODEL)
    first = rig.nowcasts_go_on()["model"]
    path.write_bytes(FAULTS["fails its self-check"]())
    rig.problem("model", "self-check")
    assert rig.nowcasts_go_on()["model"] == first
    path.write_bytes(pack_bundle(load_bundle(STARTER_PATH).manifest, MEMBERS | {"note.txt": b"newer"}))
    rig.next("nowcast", lambda nowcast: nowcast["model"] == f"site {load_bundle(path).id}" != first)
    rig.well("model")
