import re
from statistics import fmean

import pytest

from edge.clock import utc
from edge.core.inputs import SerialData, encode_input
from edge.recording.files import read_recording
from tests.support.bench import MIDNIGHT_S, probability
from tests.support.box import fd12, fogwatch, write_site
from tests.support.recordings import RECORDINGS, replay


@pytest.mark.slow
@pytest.mark.parametrize("name", RECORDINGS)
def test_a_real_fog_day(tmp_path, data_dir, name):
    sensors, site = RECORDINGS[name]
    path = data_dir / "recordings" / f"{name}.jsonl.xz"
    messages = replay(write_site(tmp_path, sensors, site=site), path)

    frames = [item for item in read_recording(path) if item.sensor == "visibility"]
    sent = [(f"{f.time:%FT%TZ}", float(re.search(r"\x02\w+ +([\d.]+)", f.data)[1])) for f in frames]
    observations = [payload for topic, payload in messages if topic == "observation"]
    assert [(o["time"], o["mor_1min_m"]) for o in observations if o["mor_1min_m"] is not None] == sent

    clear, dense, minutes_dense, mor_m = [], [], 0, None
    for topic, payload in messages:
        if topic == "observation":
            mor_m = payload["mor_10min_m"]
        elif topic == "nowcast" and mor_m and payload["time"].endswith(":00Z"):
            minutes_dense = minutes_dense + 1 if mor_m <= 250 else 0
            if mor_m >= 3000:
                clear.append(probability(payload))
            elif minutes_dense > 30:
                dense.append(probability(payload))
    assert fmean(clear) < 0.05
    assert fmean(dense) > 0.6


def test_a_replay_runs_through_a_gap_and_leaves_no_trace(tmp_path):
    items = [SerialData(utc(MIDNIGHT_S + second), "visibility", fd12(150)) for second in (0, 15, 600)]
    (tmp_path / "day.jsonl").write_bytes(b"".join(map(encode_input, items)))
    messages = replay(write_site(tmp_path), tmp_path / "day.jsonl")
    minutes = {payload["time"] for topic, payload in messages if topic == "health"}
    assert minutes >= {f"2024-01-01T00:{minute:02}:00Z" for minute in range(11)}
    levels = [payload["level"] for topic, payload in messages if topic == "alert"]
    assert (levels[1], levels[5], levels[-1]) == ("active", "unknown", "active")
    assert not (tmp_path / "data").exists()


def test_a_recording_of_other_sensors_is_refused(tmp_path):
    (tmp_path / "day.jsonl").write_bytes(encode_input(SerialData(utc(MIDNIGHT_S), "vis", fd12(150))))
    result = fogwatch("replay", tmp_path / "day.jsonl", "--config", write_site(tmp_path))
    assert result.returncode == 1
    assert "none of the recording's sensors: vis" in result.stderr
