"""Kill the service at a random instant, and see what its store lacks."""

import random
import signal
import sqlite3
import time
from contextlib import closing
from datetime import datetime

from edge.recording.files import read_recording
from tests.support.rig import Rig


def minutes_lost_by_a_kill(rig: Rig, chance: random.Random, speed: float) -> int:
    """Fails if anything on disk is corrupt."""
    seen = len(rig.tower.messages)
    box = rig.start(speed=speed)
    if chance.random() < 0.8:  # otherwise during the start
        rig.nowcasts_go_on()
    time.sleep(chance.uniform(0, 120 / speed))
    box.stop(signal.SIGKILL)
    minutes_s = {
        datetime.fromisoformat(nowcast["time"]).timestamp()
        for nowcast in rig.tower.payloads("nowcast", seen)
        if nowcast["time"].endswith(":00Z") and nowcast["forecasts"][0]["probability"] is not None
    }
    directory = rig.directory / "data" / "simulated"
    assert not list(directory.glob("damaged*"))
    for log in sorted(directory.glob("inputs/*"))[-1:]:
        list(read_recording(log))
    if not minutes_s:
        return 0
    with closing(sqlite3.connect(f"file:{directory}/history.sqlite3?mode=ro", uri=True)) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return len(minutes_s - {time_s for (time_s,) in store.execute("SELECT time_s FROM history")})
