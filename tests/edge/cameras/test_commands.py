import itertools
import json

import pytest

from camera.synthetic import Scene
from edge.config.loading import load_config
from tests.support.camera_sites import run_camera, view_table, write_site
from tests.support.simulators.mount import pan_shown


@pytest.mark.slow
def test_capture_makes_the_views_and_never_overwrites_a_reference(camera, login, tmp_path):
    rotator = {"protocol": "isapi", "url": camera.url, "north_pan_deg": 20, "settle_s": 0}
    site = write_site(tmp_path, rotator=rotator, login=login)
    assert run_camera("capture", site, "--around", 2).exit_code == 0
    frames = {view.direction: view.reference[0].read_bytes() for view in load_config(site).camera.view}
    assert {name: pan_shown(frame) for name, frame in frames.items()} == pytest.approx(
        {"N": 20, "S": 200}, abs=2
    )

    assert run_camera("capture", site).stdout.count("has its reference") == 2
    assert run_camera("capture", site, "--direction", "s", "--add").exit_code == 0
    north, south = load_config(site).camera.view
    assert [north.reference[0].read_bytes(), south.reference[0].read_bytes()] == list(frames.values())
    assert len(north.reference) == 1
    assert pan_shown(south.reference[1].read_bytes()) == pytest.approx(200, abs=2)


@pytest.mark.slow
def test_capture_goes_on_after_a_failure(camera, login, tmp_path):
    views = [
        {"direction": name, "reference": [f"{name}.jpg"], "source": camera.url + path}
        for name, path in (("N", "/wrong"), ("S", "/snapshot"))
    ]
    result = run_camera("capture", write_site(tmp_path, view=views, login=login))
    assert result.exit_code == 1 and "N: " in result.stderr and "HTTP 404" in result.stderr
    assert [path.name for path in tmp_path.glob("*.jpg")] == ["S.jpg"]


@pytest.mark.parametrize("named", [{}, {"reference": []}], ids=["left out", "empty"])
def test_capture_makes_the_reference_of_a_view_that_names_none(camera, login, tmp_path, named):
    site = write_site(
        tmp_path, source=f"{camera.url}/snapshot", login=login, view=[{"direction": "N"} | named]
    )
    assert run_camera("capture", site).exit_code == 0
    (reference,) = load_config(site).camera.view[0].reference
    assert reference == tmp_path / "references/N.jpg" and reference.read_bytes().startswith(b"\xff\xd8")


def test_a_sweep_for_the_technician(camera, login, tmp_path):
    scene, seeds = Scene(1, size=(640, 360)), itertools.count(1)
    camera.picture = lambda: scene.render(350, seed=next(seeds))
    site = write_site(
        tmp_path, source=f"{camera.url}/snapshot", login=login, view=[view_table(scene, "NE", tmp_path)]
    )
    result = run_camera("sweep", site, "--pictures", tmp_path / "seen")
    assert result.exit_code == 0
    assert "hidden" in result.stdout and "towards NE" in result.stdout
    assert (tmp_path / "seen" / "NE-annotated.jpg").exists() and not (tmp_path / "state").exists()

    camera.trouble = "shows a page"
    result = run_camera("sweep", site, "--json")
    assert (result.exit_code, json.loads(result.stdout)["unknown_directions"]) == (1, ["NE"])


@pytest.mark.parametrize(
    ("command", "camera", "complaint"),
    [
        (["sweep"], {}, "no camera to use"),
        (["capture", "--around", 8], {"source": "/dev/video0"}, "left as it was"),
        (["capture", "--around", 8], {}, "no view was added"),
        (["edit"], {}, "has no views"),
        (
            ["sweep", "--direction", "W"],
            {"folder": ".", "view": [{"direction": "N", "reference": ["n"]}]},
            "no view W",
        ),
    ],
)
def test_mistakes_take_one_line(tmp_path, command, camera, complaint):
    result = run_camera(command[0], write_site(tmp_path, **camera), *command[1:])
    assert result.exit_code == 1 and complaint in result.stderr and result.stderr.count("\n") == 1
