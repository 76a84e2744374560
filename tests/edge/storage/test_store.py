import math
import random
import sqlite3
import threading
import time
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from edge.clock import utc
from edge.commands.export import export
from edge.config.loading import load_config
from edge.core.history_buffer import HistoryBuffer, Row, pack_history
from edge.core.inputs import SerialData
from edge.recording.files import read_recording
from edge.storage import store
from edge.storage.input_log import InputLog
from edge.storage.maintenance import MaintenancePeriod
from edge.storage.store import STORE_NAME, Store
from exporter.archives.reading import read_archives
from tests.edge.storage.writers import writer_in
from tests.support.bench import MIDNIGHT_S, Bench
from tests.support.box import fd12, fogwatch, write_site
from tests.support.broker import wait_until


def row(minute, mor_m=500.0, **values):
    return Row(MIDNIGHT_S + 60 * minute, {"mor_m": mor_m, **values}, None)


def test_a_restart_carries_on_where_the_box_left_off(tmp_path):
    config_path = write_site(tmp_path)
    before, writer = Bench(config_path), writer_in(tmp_path)
    before.hold(150, 90)
    for kept in before.rows:
        writer.save(kept, before.core.state(with_skill=True))
    writer.flush()

    history, state = writer_in(tmp_path).restore(MIDNIGHT_S + before.now_s + 20)
    after = Bench(config_path, before.now_s + 20, history=pack_history(history), state=state)
    after.send(fd12(1500))
    assert after.last("observation")["mor_10min_m"] < 200
    assert after.last("alert")["level"] == "active"
    assert after.last("alert")["episode_id"] == before.last("alert")["episode_id"]
    after.wait(60)
    assert after.last("trend")["mor_m"].count(150) >= 16
    assert after.last("skill")["overall"]


@pytest.mark.parametrize("every_s", [5, 15, 60])
def test_the_ten_minute_mean_is_the_same_across_a_restart(tmp_path, every_s):
    unbroken, buffer = Bench(write_site(tmp_path)), HistoryBuffer()
    unbroken.hold(200, 15, every_s)
    unbroken.wait(0.5)
    history = [buffer.ending_with(kept) for kept in unbroken.rows][-1]
    restarted = Bench(write_site(tmp_path), unbroken.now_s, history=pack_history(history))
    for _ in range(11):
        means_m = []
        for bench in (unbroken, restarted):
            bench.hold(5000, 1, every_s)
            means_m.append(bench.last("observation")["mor_10min_m"])
        assert means_m[1] == pytest.approx(means_m[0], rel=0.02)


def test_only_the_last_day_is_restored_and_a_repeated_minute_counts_once(tmp_path):
    with closing(Store(tmp_path / STORE_NAME)) as history:
        history.write([*map(row, range(3000)), row(2990, 80.0)], {}, 10**6)
        day = history.last_day(MIDNIGHT_S + 60 * 2995)
    assert (np.diff(day.time_s) == 60).all()
    assert (len(day), list(day.columns), day.columns["mor_m"][-5]) == (26 * 60, ["mor_m"], 80)


def test_retention_is_bounded_and_survives_a_leap_of_the_clock(tmp_path):
    with closing(Store(tmp_path / STORE_NAME)) as history:
        history.write([*map(row, range(10_000)), row(10**7)], {}, 2880)
        assert 2880 <= history.begin_reading() <= 2880 + 1440


def test_rows_from_before_the_clock_was_set_get_their_true_times(tmp_path):
    writer = writer_in(tmp_path)
    writer.save(row(0), {})
    writer.clock_changed(0, trusted=False)
    writer.save(row(1), {})
    writer.flush()
    writer.save(row(2), {})
    writer.clock_changed(3605, trusted=True)
    writer.flush()
    history, _ = writer.restore(MIDNIGHT_S + 7200)
    assert ((history.time_s - MIDNIGHT_S) // 60).tolist() == [0, 61, 62]


def test_a_damaged_store_is_set_aside_whole(tmp_path):
    (tmp_path / STORE_NAME).write_bytes(b"not a database" * 500)
    problems = []
    writer = writer_in(tmp_path, problems)
    assert len(writer.restore(MIDNIGHT_S)[0]) == 0
    writer.save(row(0), {})
    writer.flush()
    assert "set aside as damaged-1.sqlite3" in problems[-1]
    assert (tmp_path / "damaged-1.sqlite3").read_bytes() == b"not a database" * 500
    assert len(writer.restore(MIDNIGHT_S + 60)[0]) == 1


def test_rows_wait_in_memory_until_the_disk_is_mended(tmp_path):
    (tmp_path / "data").touch()
    problems = []
    writer = writer_in(tmp_path / "data", problems)
    for minute in range(3):
        writer.save(row(minute), {})
        writer.flush()
    assert "cannot write" in problems[-1]
    (tmp_path / "data").unlink()
    writer.flush()
    assert problems[-1] is None
    assert len(writer.restore(MIDNIGHT_S + 600)[0]) == 3


def test_a_migration_keeps_every_row_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    path, first = tmp_path / STORE_NAME, store.MIGRATIONS
    with closing(Store(path)) as history:
        history.write(map(row, range(5)), {"alert": b"x"}, 100)
    step = "ALTER TABLE history ADD COLUMN snow_cm REAL"
    monkeypatch.setattr(store, "MIGRATIONS", [*first, f"{step}; DELETE FROM history; nonsense"])
    with pytest.raises(sqlite3.Error):
        Store(path)
    monkeypatch.setattr(store, "MIGRATIONS", [*first, step])
    with closing(Store(path)) as history:
        assert (len(history.last_day(MIDNIGHT_S + 600)), history.state()) == (5, {"alert": b"x"})

    monkeypatch.setattr(store, "MIGRATIONS", first)
    content, problems = path.read_bytes(), []
    writer_in(tmp_path, problems).restore(MIDNIGHT_S)
    assert "newer Fogwatch" in problems[-1]
    assert path.read_bytes() == content


def test_the_export_is_a_table_that_the_exporter_reads(tmp_path):
    config_path = write_site(tmp_path)
    writer = writer_in(load_config(config_path).storage.directory)
    writer.save(row(0, 120.5, ceiling_m=60.0, cloud_oktas=8.0)._replace(weather="-DZ FG"), {})
    writer.save(row(1, 9000.0, ceiling_m=math.inf, cloud_oktas=1.0), {})
    writer.flush()
    assert fogwatch("export", "--config", config_path, "--out", tmp_path / "table.csv").returncode == 0
    archive = read_archives([tmp_path / "table.csv"])
    assert archive.history.columns["mor_m"].tolist() == [120.5, 9000]
    assert archive.history.columns["ceiling_m"].tolist() == [60, math.inf]
    assert (archive.history.weather.tolist(), archive.latitude) == (["-DZ FG", "//"], 52)


def test_the_history_buffer_holds_a_day_for_ever():
    buffer = HistoryBuffer()
    for minute in range(4000):
        buffer.ending_with(row(minute - 1)._replace(time_s=MIDNIGHT_S + 60 * minute - 20))
        history = buffer.ending_with(row(minute, float(minute)))
    assert history.columns["mor_m"].tolist() == list(range(3999 - 26 * 60, 4000))


def test_a_babbling_sensor_costs_the_input_log_only_itself(tmp_path):
    noise = SerialData(utc(MIDNIGHT_S), "wind", random.Random(0).randbytes(60_000).decode("latin-1"))
    frame = SerialData(utc(MIDNIGHT_S), "visibility", fd12(500))
    InputLog(tmp_path, 1).append([noise, frame])
    assert list(read_recording(next(tmp_path.glob("inputs/*")))) == [frame]


def test_the_input_log_drops_its_oldest_days(tmp_path):
    log, noise = InputLog(tmp_path, 1), random.Random(0).randbytes(5000).decode("latin-1")
    for day in range(200):
        log.append([SerialData(utc(MIDNIGHT_S + 86_400 * day), "wind", noise)])
    files = sorted(tmp_path.glob("inputs/*"))
    assert 900_000 < sum(file.stat().st_size for file in files) < 1_020_000
    assert files[-1].name == "0000200_2024-07-18.jsonl.gz"


def test_a_disk_that_hangs_is_reported_and_holds_nothing_up(tmp_path, monkeypatch):
    mended, problems = threading.Event(), []
    monkeypatch.setattr("edge.storage.writer._HUNG_S", 0.1)
    monkeypatch.setattr(Store, "write", lambda *_: mended.wait(60))
    writer = writer_in(tmp_path, problems)
    writer.thread.start()
    wait_until(lambda: writer.save(row(0), {}) or problems)
    assert "does not answer" in problems[0]
    mended.set()
    writer.stop()
    assert problems[-1] is None


def test_a_cell_whose_type_is_damaged_is_unknown(tmp_path):
    with closing(Store(tmp_path / STORE_NAME)) as history:
        history.write([row(0, rvr_m=700.0)], {"skill": b"x"}, 100)
    with closing(sqlite3.connect(tmp_path / STORE_NAME)) as database:
        database.executescript(
            "UPDATE history SET mor_m = x'ff', weather = x'ff'; UPDATE state SET value = 7"
        )
    history, state = writer_in(tmp_path).restore(MIDNIGHT_S + 60)
    assert (history.columns, history.weather, state) == ({"rvr_m": [700]}, None, {})


def test_a_failed_export_leaves_the_earlier_table(tmp_path, monkeypatch):
    def fill_the_disk(_piece, file, **_):
        file.write("time")
        raise OSError("no space left")

    config_path, out = write_site(tmp_path), tmp_path / "table.csv"
    writer = writer_in(tmp_path / "data")
    writer.save(row(0), {})
    writer.flush()
    out.write_text("last year")
    monkeypatch.setattr("edge.nowcast.table.write_table", fill_the_disk)
    result = CliRunner().invoke(export, ["--config", str(config_path), "--out", str(out)])
    assert (str(result.exception), out.read_text()) == ("no space left", "last year")
    result = CliRunner().invoke(
        export, ["--config", str(config_path), "--out", str(tmp_path / "data" / f"{STORE_NAME}-wal")]
    )
    assert "would overwrite" in str(result.exception)


@pytest.mark.parametrize(("ahead_s", "left_s"), [(-3600, 0), (600, 1800), (14 * 86_400, 0)])
def test_an_old_maintenance_period_is_not_revived_by_a_clock_far_behind(ahead_s, left_s):
    assert MaintenancePeriod(time.time() + ahead_s, 1800).left_s() == left_s


def test_a_long_state_comes_back_whole_and_costs_a_commit_no_further_page(tmp_path):
    log = tmp_path / f"{STORE_NAME}-wal"
    with closing(Store(tmp_path / STORE_NAME)) as history:
        for minute in range(3):
            before_bytes, state = log.stat().st_size, {"observer": bytes([minute]) * 3000}
            history.write([row(minute)], state, 100)
        assert (history.state(), (log.stat().st_size - before_bytes) // 4096) == (state, 2)
