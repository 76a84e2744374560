"""Kill the service at a random instant, also during another fault, and see what its store lacks."""

import math
import random
import signal
import sqlite3
import sys
import time
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from edge.config.loading import load_config
from edge.recording.files import read_recording
from edge.storage.history_reader import HistoryReader
from edge.storage.maintenance import write_maintenance
from edge.storage.record import Record
from edge.storage.store import STORE_NAME
from tests.support.box import fd12
from tests.support.rig import Rig

FAULTS = ("none", "clock", "disk", "maintenance")

_CLOCK_BEHIND = """
import edge.cli, edge.clock, edge.service.input_threads as threads, edge.system, os
now_s = edge.clock.Clock.now_s
edge.clock.Clock.now_s = lambda clock: now_s(clock) - 1200
threads.InputThreads._trusts_clock = lambda _: False
edge.system.boot_id = lambda: str(os.getpid())
edge.cli.main()
"""


def point_link(link: Path, target: str) -> None:
    link.with_name("new-link").symlink_to(target)
    link.with_name("new-link").replace(link)


def minutes_lost_by_a_kill(rig: Rig, chance: random.Random, speed: float, fault: str = "none") -> int:
    """Fails if anything on disk is corrupt, or if a minute of fog that was stored is no longer there."""
    directory = rig.directory / "card" / "simulated"
    directory.parent.mkdir(exist_ok=True)
    point_link(rig.directory / "data", "card")
    seen, foggy_before = len(rig.tower.messages), _foggy_minutes(directory)
    rig.sensor.frame = fd12(20_000 if fault == "clock" else 150).encode()
    rig.sensor.unplug()  # so that no frame of the last run waits in the port
    rig.sensor.plug_in()
    how = {"launcher": [sys.executable, "-c", _CLOCK_BEHIND]} if fault == "clock" else {}
    box = rig.start(speed=speed, **how)
    if fault != "none" or chance.random() < 0.8:  # otherwise during the start
        rig.nowcasts_go_on()
    if fault == "disk":
        point_link(rig.directory / "data", "site.toml")
        rig.problem("storage", "cannot write")
        point_link(rig.directory / "data", "card")
        rig.well("storage")
    elif fault == "maintenance":
        write_maintenance(load_config(box.config_path), "visibility", 600, "benchmark")
        rig.problem("sensor visibility", "maintenance")
    time.sleep(chance.uniform(0, 120 / speed))
    box.stop(signal.SIGKILL)
    (rig.directory / "card/maintenance-visibility.json").unlink(missing_ok=True)

    assert not list(directory.glob("damaged*"))
    for log in sorted(directory.glob("inputs/*"))[-1:]:
        list(read_recording(log))
    numbers = sorted(change.number for change in Record(directory).changes(0, math.inf))
    assert len(set(numbers)) == len(numbers)
    assert _foggy_minutes(directory) >= foggy_before
    minutes_s = {
        datetime.fromisoformat(nowcast["time"]).timestamp()
        for nowcast in rig.tower.payloads("nowcast", seen)
        if nowcast["time"].endswith(":00Z") and nowcast["forecasts"][0]["probability"] is not None
    }
    if not minutes_s:
        return 0
    with closing(sqlite3.connect(f"file:{directory}/{STORE_NAME}?mode=ro", uri=True)) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        stored_s = {time_s for (time_s,) in store.execute("SELECT time_s FROM history")}
    recorded_s = {issued.time_s for issued in Record(directory).messages(min(minutes_s), math.inf, "nowcast")}
    return len(minutes_s - (stored_s if fault == "clock" else stored_s & recorded_s))


def _foggy_minutes(directory: Path) -> set[int]:
    with suppress(FileNotFoundError), HistoryReader(directory / STORE_NAME) as reader:
        pieces = reader.between(0, math.inf)
        return {time_s for piece in pieces for time_s in piece.time_s[piece.column("mor_1min_m") == 150]}
    return set()
