"""The real child process, with cameras that hang, crash it, or send nonsense."""

import itertools
import os
import signal
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from camera.synthetic import Scene
from edge.cameras.supervisor import CameraSupervisor
from edge.config.camera import CameraSettings
from tests.support.broker import wait_until
from tests.support.camera_sites import NOON_S, settings_of, view_table, write_site
from tests.support.simulators.mount import Mount
from tests.support.simulators.network import NetworkCamera
from tests.support.simulators.rtsp import RtspCamera

DIRECTIONS = ("N", "E", "S")
CLEAR_M, FOG_M = 100_000, 350
seeds = itertools.count(1)


@pytest.fixture(scope="module")
def scenes():
    return {direction: Scene(seed, size=(640, 360)) for seed, direction in enumerate(DIRECTIONS)}


@pytest.fixture(scope="module")
def views(scenes, tmp_path_factory):
    directory = tmp_path_factory.mktemp("references")
    return [view_table(scene, direction, directory) for direction, scene in scenes.items()]


@pytest.fixture
def cameras(scenes):
    """One fixed camera a direction, with fog in the north."""
    with ExitStack() as stack:
        cameras = {direction: stack.enter_context(NetworkCamera(Mount())) for direction in scenes}
        for direction, camera in cameras.items():
            camera.login = None
            camera.picture = lambda d=direction: scenes[d].render(
                FOG_M if d == "N" else CLEAR_M, seed=next(seeds)
            )
        yield cameras


@pytest.fixture
def fixed_views(views, cameras):
    return [view | {"source": f"{cameras[view['direction']].url}/snapshot"} for view in views]


@pytest.fixture
def supervise(tmp_path):
    with ExitStack() as stack:
        yield lambda **table: stack.enter_context(
            closing(CameraSupervisor(settings_of(**table), 49.07, 20.24, tmp_path))
        )


def sweep(supervisor):
    return supervisor.sweep(NOON_S, None, clock_trusted=True)


def child_of(parent="self"):
    children = " ".join(path.read_text() for path in Path(f"/proc/{parent}/task").glob("*/children")).split()
    found = [
        int(pid) for pid in children if b"edge.cameras.child" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]
    return found[0] if found else None


def has_ended(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def test_a_folder_shows_fog_closing_in_and_never_repeats_itself(supervise, views, scenes, tmp_path):
    supervisor = supervise(folder=str(tmp_path), view=views, capture_timeout_s=0.1)
    for east_m in CLEAR_M, FOG_M:
        for direction, scene in scenes.items():
            frame = scene.render(east_m if direction == "E" else CLEAR_M, seed=next(seeds))
            (tmp_path / f"{direction}.jpg").write_bytes(frame)
        outcome = sweep(supervisor)
    assert (outcome.sweep.minimum_direction, outcome.sweep.closing_from, outcome.fault) == ("E", "E", None)
    assert 100 <= outcome.sweep.minimum_m <= 650
    assert [picture[:2] for picture in outcome.pictures.values()] == [b"\xff\xd8"] * 3

    outcome = sweep(supervisor)
    assert (outcome.sweep.minimum_bound, outcome.pictures) == ("unknown", {})
    assert outcome.fault == "N, E, S: no new picture has arrived since the last sweep"


@pytest.mark.slow
def test_a_rotator_files_each_frame_under_its_bearing(supervise, views, scenes, camera, mount, login):
    def picture():
        direction = DIRECTIONS[round(mount.angles[0] - 30) // 90]
        return scenes[direction].render(FOG_M if direction == "S" else CLEAR_M, seed=next(seeds))

    camera.picture = picture
    rotator = {"protocol": "onvif", "url": camera.url, "north_pan_deg": 30, "settle_s": 0}
    result = sweep(supervise(rotator=rotator, view=views, login=login)).sweep
    assert (result.minimum_direction, result.unknown_directions) == ("S", [])


@pytest.mark.slow
def test_a_head_that_silently_never_turns_is_caught_by_the_references(
    supervise, views, scenes, camera, login
):
    camera.picture = lambda: scenes["N"].render(CLEAR_M, seed=next(seeds))
    rotator = {"protocol": "vapix", "url": camera.url, "north_pan_deg": 0, "read_back": False}
    result = sweep(supervise(rotator=rotator | {"travel_s": 0, "settle_s": 0}, view=views, login=login)).sweep
    assert (result.minimum_bound, result.unknown_directions) == ("unknown", ["E", "S"])


@pytest.mark.slow
@pytest.mark.parametrize("fate", [signal.SIGSEGV, signal.SIGSTOP], ids=["crash", "hang"])
def test_a_lost_process_costs_one_direction_of_one_sweep(supervise, fixed_views, cameras, fate, monkeypatch):
    if fate == signal.SIGSTOP:  # short for the second view alone, so that a busy machine fails no other
        deadlines_s = iter([120, 2])
        monkeypatch.setattr(CameraSettings, "view_deadline_s", property(lambda _: next(deadlines_s, 120)))
    supervisor = supervise(view=fixed_views, sweep_timeout_s=600)
    working = cameras["E"].picture
    cameras["E"].picture = lambda: os.kill(child_of(), fate) or b""
    outcome = sweep(supervisor)
    assert outcome.sweep.minimum_direction == "N"
    assert outcome.sweep.unknown_directions == ["E"]
    assert ("crashed with status -11" if fate == signal.SIGSEGV else "overran") in outcome.fault
    cameras["E"].picture = working
    assert sweep(supervisor).fault is None


def test_a_process_that_died_between_sweeps_costs_nothing(supervise, fixed_views):
    supervisor = supervise(view=fixed_views)
    sweep(supervisor)
    child = child_of()
    os.kill(child, signal.SIGKILL)
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    assert sweep(supervisor).fault is None


def test_huge_and_broken_pictures_and_a_missing_reference(supervise, fixed_views, cameras):
    whole = cameras["N"].picture()
    size_at = whole.index(b"\xff\xc0") + 5
    cameras["N"].picture = lambda: whole[:size_at] + struct.pack(">HH", 60_000, 60_000) + whole[size_at + 4 :]
    cameras["E"].picture = lambda: b"\xff\xd8 nonsense \xff\xda\xff\xd9"
    fixed_views[2]["reference"] = ["/no/such/reference.jpg"]
    outcome = sweep(supervise(view=fixed_views))
    reasons = [result.reason for result in outcome.sweep.directions]
    assert outcome.sweep.unknown_directions == list(DIRECTIONS)
    assert "60000x60000" in reasons[0] and "unreadable" in reasons[1] and "reference.jpg" in reasons[2]


@pytest.mark.slow
def test_a_sweep_that_runs_out_of_time_goes_on_next_time_where_it_stopped(supervise, fixed_views, cameras):
    cameras["E"].trouble = "hangs"
    supervisor = supervise(view=fixed_views, sweep_timeout_s=5, capture_timeout_s=300)
    supervisor.capture(0)
    assert sweep(supervisor).sweep.unknown_directions == ["E", "S"]
    supervisor.capture(0)
    assert sweep(supervisor).sweep.unknown_directions == ["E"]


@pytest.mark.slow
def test_closing_ends_a_sweep_and_the_process(supervise, fixed_views, cameras):
    cameras["N"].trouble = "hangs"
    supervisor = supervise(view=fixed_views, capture_timeout_s=300)
    with ThreadPoolExecutor() as pool:
        sweeping = pool.submit(sweep, supervisor)
        wait_until(lambda: cameras["N"].requests)
        child = child_of()
        assert os.getpriority(os.PRIO_PROCESS, child) == min(os.nice(0) + 10, 19)
        supervisor.close()
        assert sweeping.result(60).sweep.unknown_directions == list(DIRECTIONS)
    assert has_ended(child) and child_of() is None


@pytest.mark.slow
def test_the_process_outlives_the_thread_that_started_it(supervise, fixed_views):
    supervisor = supervise(view=fixed_views)
    thread = threading.Thread(target=sweep, args=[supervisor])
    thread.start()
    thread.join()
    child = wait_until(child_of)  # /proc can miss it while the ended thread hands it over
    assert sweep(supervisor).fault is None and child_of() == child


def test_the_process_dies_with_its_parent_even_while_it_hangs(fixed_views, cameras, tmp_path):
    cameras["N"].trouble = "hangs"
    site = write_site(tmp_path, view=fixed_views, capture_timeout_s=300)
    command = [sys.executable, "-c", "from edge.cli import main; main()", "camera", "sweep", "--config", site]
    with subprocess.Popen(command) as parent:
        try:
            wait_until(lambda: cameras["N"].requests)
            child = child_of(parent.pid)
            assert "cv2" not in Path(f"/proc/{parent.pid}/maps").read_text()
        finally:
            parent.kill()
    wait_until(lambda: has_ended(child))


def test_without_opencv_the_sweep_says_so(supervise, fixed_views, tmp_path, monkeypatch, capfd):
    (tmp_path / "cv2.py").write_text("raise ImportError('libz.so.1 is missing')")
    monkeypatch.syspath_prepend(tmp_path)
    assert "libz.so.1 is missing" in sweep(supervise(view=fixed_views)).fault
    assert capfd.readouterr().err == ""


def test_a_password_shows_nowhere(supervise, views, login, tmp_path, capfd, monkeypatch):
    for name, level in {
        "FOGWATCH_DEBUG": "1",
        "OPENCV_FFMPEG_DEBUG": "1",
        "OPENCV_FFMPEG_LOGLEVEL": "56",
    }.items():
        monkeypatch.setenv(name, level)
    (tmp_path / "password").write_text("hunter2")
    with RtspCamera(Mount()) as stream, NetworkCamera(Mount()) as camera:
        sources = stream.url, camera.url + "/snapshot?password={password}", f"onvif://{camera.host}"
        own = [view | {"source": source} for view, source in zip(views, sources, strict=True)]
        outcome = sweep(supervise(view=own, login=login))
        process = b"".join(Path(f"/proc/{child_of()}/{part}").read_bytes() for part in ("cmdline", "environ"))
    assert stream.failed_logins and outcome.fault.count("login") == 3
    assert "hunter2" not in f"{outcome} {process} {capfd.readouterr()}"


def test_a_landmark_seen_through_fog_is_reported_also_after_a_restart(supervise, views, scenes, tmp_path):
    marks = views[0]["landmark"]
    misplaced = [mark | {"distance_m": 9000} for mark in marks[:2]]
    table = {"folder": str(tmp_path), "view": [views[0] | {"landmark": [*marks[2:8], *misplaced]}]}

    def foggy_sweep(supervisor, step):
        (tmp_path / "N.jpg").write_bytes(scenes["N"].render(500, seed=next(seeds)))
        return supervisor.sweep(NOON_S + 600 * step, 500, clock_trusted=True)

    supervisor = supervise(**table)
    problems = [foggy_sweep(supervisor, step).survey_problem for step in range(6)]
    assert problems[:5] == [None] * 5
    assert problems[5].startswith("N: building at 50 m is not believed by day")
    supervisor.close()
    assert foggy_sweep(supervise(**table), 6).survey_problem == problems[5]
