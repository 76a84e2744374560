"""The whole path: pseudo-terminals, the real process, a real Mosquitto."""

import csv
import signal
import subprocess
from contextlib import contextmanager

import pytest
import tomlkit

from camera.synthetic import Scene
from edge.nowcast.bundle import STARTER_PATH
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from tests.support.bench import probability
from tests.support.box import EXPORTER, FOGWATCH, Box, fd12, fogwatch, write_site
from tests.support.broker import Mosquitto, Subscriber
from tests.support.camera_sites import view_table
from tests.support.recordings import AIRPORT, RECORDINGS, replay


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def tower(broker):
    with Subscriber(broker.port) as tower:
        yield tower


@contextmanager
def playing(config_path, recording, *options):
    """A box that keeps step with `fogwatch play`."""
    command = [
        FOGWATCH,
        "play",
        recording,
        "--config",
        config_path,
        "--speed",
        "200",
        "--delay",
        "8",
        *options,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as player:
        with Box(config_path, *player.stdout.readline().split()) as box:
            yield box
        player.terminate()


def forecasts_by_minute(messages):
    return {
        payload["time"]: {(f["event"], f["lead_min"]): f["probability"] for f in payload["forecasts"]}
        for topic, payload in messages
        if topic == "nowcast" and payload["time"].endswith(":00Z") and probability(payload) is not None
    }


@pytest.mark.slow
def test_a_real_fog_onset_with_a_model_of_santiago(tmp_path, data_dir, broker, tower):
    bundle, position = tmp_path / "lest.fogmodel", ["--latitude", 42.896, "--longitude", -8.415]
    archive = data_dir / "archives/lest_2018-2021.metar.txt.xz"
    training = fogwatch(
        "train", archive, *position, "--until", "2019-01-01", "--out", bundle, command=EXPORTER
    )
    assert training.returncode == 0, training.stderr
    name = "airport_2020-03-12.lt31"
    more = f'[mqtt]\nport = {broker.port}\n[model]\nbundle = "lest.fogmodel"'
    config_path = write_site(tmp_path, RECORDINGS[name][0], more, AIRPORT)
    period = ["--from", "2020-03-12T16:00", "--until", "2020-03-12T17:00"]

    with playing(config_path, data_dir / "recordings" / f"{name}.jsonl.xz", *period) as box:
        tower.wait_for("status", lambda status: status["state"] == "online")
        assert 1000 < tower.wait_for("observation", lambda o: o["mor_1min_m"])["mor_1min_m"] < 1300
        assert tower.wait_for("observation", lambda o: (o["mor_1min_m"] or 999) < 150)["humidity_pct"] > 90
        assert tower.wait_for("alert", lambda alert: alert["level"] == "active")["simulated"]
        nowcast = tower.wait_for("nowcast", lambda nowcast: (probability(nowcast) or 0) > 0.4)
        assert nowcast["model"].startswith("lest")
        assert "model" in {forecast["decided_by"] for forecast in nowcast["forecasts"]}
        box.stop(signal.SIGKILL)
        assert tower.wait_for("status", lambda status: status["state"] == "offline") == {"state": "offline"}
    assert not (tmp_path / "data/history.sqlite3").exists()  # simulated time stays out of the real history


@pytest.mark.slow
def test_the_box_its_replay_and_the_hindcast_of_its_history_agree(tmp_path, broker, tower):
    config_path = write_site(tmp_path, more=f"[mqtt]\nport = {broker.port}")
    clock = ["--clock-start", "2024-01-01T04:00", "--clock-speed", 240]
    with PseudoTerminal(tmp_path / "visibility") as sensor, Box(config_path, *clock) as box:
        tower.wait_for("health", lambda health: health["model"]["state"] == "ok")
        for step in range(30):
            seen = len(tower.messages)
            sensor.write(fd12(6000 * 0.87**step).encode())
            tower.wait_for("status", after=seen)  # which comes every minute
        assert box.stop() == 0
    assert tower.wait_for("status", lambda status: status["state"] == "offline")["simulated"]
    live = forecasts_by_minute(tower.messages)

    replayed = forecasts_by_minute(replay(config_path, *sorted(tmp_path.glob("data/simulated/inputs/*"))))
    # A frame that the scheduler holds up past the end of a minute counts later than it does in a replay.
    assert sum(replayed.get(time) == forecasts for time, forecasts in live.items()) >= 0.5 * len(live) > 10

    table, hindcast = tmp_path / "table.csv", tmp_path / "hindcast.csv"
    assert fogwatch("export", "--config", config_path, "--simulated", "--out", table).returncode == 0
    # The word starter would choose an edition that has not seen this region.
    assert fogwatch("hindcast", STARTER_PATH, table, "--out", hindcast, command=EXPORTER).returncode == 0
    rows = list(csv.DictReader(hindcast.read_text().splitlines()))
    assert {row["issue_time"] for row in rows} == set(live)
    for row in rows:
        published = live[row["issue_time"]][row["event"], int(row["lead_min"])]
        assert float(row["probability"]) == pytest.approx(published, abs=1e-4)


def test_a_folder_of_frames_is_swept(tmp_path, broker, tower):
    (tmp_path / "frames").mkdir()
    views = []
    for seed, (direction, mor_m) in enumerate({"N": 30_000, "W": 400}.items()):
        views.append(view_table(Scene(seed), direction, tmp_path))
        (tmp_path / f"frames/{direction}.jpg").write_bytes(Scene(seed).render(mor_m, seed=1))
    camera = tomlkit.dumps({"camera": {"folder": "frames", "view": views}})
    config_path = write_site(tmp_path, more=f"[mqtt]\nport = {broker.port}\n{camera}")
    with Box(config_path, "--clock-start", "2024-06-01T12:00") as box:
        sweep = tower.wait_for("camera")
        assert (sweep["minimum_direction"], sweep["unknown_directions"]) == ("W", [])
        assert 150 < sweep["minimum_m"] < 500
        assert tower.wait_for("picture/W")["jpeg"].startswith("/9j/")
        tower.wait_for("health", lambda health: health["model"]["state"] == "ok")
        with open(f"/proc/{box.process.pid}/maps") as maps:  # noqa: PTH123
            libraries = maps.read()
    assert "onnxruntime" in libraries
    assert not [name for name in ("cv2", "sklearn", "pandas", "scipy") if f"/{name}/" in libraries]


def test_a_sensor_that_has_gone_from_the_file_is_named_after_a_restart(tmp_path, broker, tower):
    more, sensors = f"[mqtt]\nport = {broker.port}", [("visibility", "fd12"), ("cloud", "cl31")]
    with Box(write_site(tmp_path, sensors, more)) as box:
        assert "configuration" not in tower.wait_for("health")["problems"]
        assert box.stop() == 0
    with Box(write_site(tmp_path, sensors[:1], more)) as box:
        health = tower.wait_for("health", lambda health: "configuration" in health["problems"])
        assert "it no longer has the sensor cloud" in health["problems"]["configuration"]
        box.process.send_signal(signal.SIGHUP)
        tower.wait_for(
            "health",
            lambda later: later["time"] > health["time"] and "configuration" not in later["problems"],
        )
