import contextlib
import random
import shutil
import signal
import subprocess

import pytest

from tests.support.box import fogwatch, stored_minutes
from tests.support.broker import wait_until
from tests.support.kills import FAULTS, minutes_lost_by_a_kill

pytestmark = pytest.mark.slow


@pytest.fixture
def card(tmp_path):
    """A small file system of its own under the box's data."""
    path = tmp_path / "data"
    path.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=60m", "card", path], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield path
    subprocess.run(["umount", "--lazy", path], check=True)


def test_a_kill_at_any_instant_loses_at_most_the_last_minute(rig):
    chance = random.Random(0)
    assert max(minutes_lost_by_a_kill(rig, chance, 30, fault) for fault in FAULTS) <= 1


def test_a_restart_restores_the_history_and_the_episode(rig):
    box = rig.start(speed=300)
    episode = rig.next("alert", lambda alert: alert["level"] == "active")["episode_id"]
    rig.next("trend", lambda trend: trend["mor_m"].count(150) >= 3)
    assert box.stop() == 0
    seen = len(rig.tower.messages)
    rig.start(speed=300)
    assert (
        rig.tower.wait_for("alert", lambda alert: alert["level"] == "active", seen)["episode_id"] == episode
    )
    assert rig.tower.wait_for("trend", lambda trend: trend["mor_m"].count(150) >= 4, seen)


def test_a_full_disk_loses_no_history_if_it_is_cleared(card, rig):
    box = rig.start()
    rig.nowcasts_go_on()
    with contextlib.suppress(OSError):
        (card / "filler").write_bytes(bytes(61 * 2**20))
    rig.problem("storage", "full")
    during = [rig.nowcasts_go_on()["time"] for _ in range(3)]
    (card / "filler").unlink()
    rig.well("storage")
    minutes = stored_minutes(box)
    assert len(minutes) == minutes[-1] - minutes[0] + 1 > len(set(during))


def test_a_read_only_disk(card, rig):
    subprocess.run(["mount", "-o", "remount,ro", card], check=True)
    box = rig.start()
    rig.problem("storage", "Read-only")
    for _ in range(3):
        rig.nowcasts_go_on()
    assert box.log.count("storage: ") == 1
    subprocess.run(["mount", "-o", "remount,rw", card], check=True)
    rig.well("storage")
    assert len(stored_minutes(box)) >= 2


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_export_and_backup_from_a_read_only_disk(card, rig, how):
    box = rig.start()
    minutes = wait_until(lambda: stored_minutes(box))
    box.stop(how)
    (card / "simulated/history.sqlite3-shm").unlink(missing_ok=True)
    for part in card.glob("simulated/history.*"):
        shutil.copy(part, card)
    subprocess.run(["mount", "-o", "remount,ro", card], check=True)
    assert set(stored_minutes(box)) >= set(minutes)
    assert fogwatch("backup", "--config", box.config_path, "--out", rig.directory / "b.zip").returncode == 0


@pytest.mark.parametrize("offset", [0, 4096], ids=["header", "table"])
def test_a_corrupt_store_is_set_aside_and_salvaged(rig, offset):
    box = rig.start()
    before = wait_until(lambda: stored_minutes(box))
    assert box.stop() == 0
    path = rig.directory / "data/simulated/history.sqlite3"
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 200)
    damaged = path.read_bytes()
    box = rig.start()
    rig.problem("storage", "set aside")
    rig.nowcasts_go_on()
    assert path.with_name("damaged-1.sqlite3").read_bytes() == damaged
    after = wait_until(lambda: stored_minutes(box))
    assert (before[0] in after) == (offset == 0)  # so small a table has only the one page
