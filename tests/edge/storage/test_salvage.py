"""Nothing that is stored is lost: damage, read-only disks and wrong clocks."""

import math
import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from edge import system
from edge.cli import main
from edge.clock import utc
from edge.config.loading import load_config
from edge.core.history_buffer import Row
from edge.core.inputs import SerialData
from edge.doctor.machine import check_storage
from edge.errors import UserError
from edge.met.quantities import STORED
from edge.recording.files import NewRecording, read_recording
from edge.storage.history_reader import HistoryReader
from edge.storage.history_writer import HistoryWriter
from edge.storage.input_log import InputLog
from edge.storage.salvage import salvage_into
from edge.storage.store import STORE_NAME, Store
from tests.edge.storage.writers import writer_in
from tests.support.bench import MIDNIGHT_S
from tests.support.box import write_site

ROWS = 30_000


def row(minute, mor_m):
    return Row(MIDNIGHT_S + 60 * minute, {"mor_m": mor_m}, None)


def read(path):
    with HistoryReader(path) as reader:
        pieces = list(reader.between(-math.inf, math.inf))
    minutes = (np.concatenate([piece.time_s for piece in pieces]) - MIDNIGHT_S) // 60
    return dict(zip(minutes.tolist(), np.concatenate([p.columns["mor_m"] for p in pieces]), strict=True))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / STORE_NAME
    with closing(Store(path)) as store:
        store.write([row(minute, minute + 0.5) for minute in range(ROWS)], {"alerts": b"x"}, None)
    return path.read_bytes()


@pytest.mark.parametrize("seed", range(4))
def test_the_pages_give_what_sqlite_gives(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("edge.storage.history_reader._PAGES_IN_A_PIECE", 5)
    chance, path = random.Random(seed), tmp_path / STORE_NAME
    numbers = [0.0, 1.0, -1.0, 127.0, -129.0, 70_000.0, 2.0**31, -(2.0**40), 2.0**50, 0.1, math.inf]
    rows = [
        Row(
            60 * (minute - 500 * (minute > 4000)),  # the clock runs twice through some hours
            {name: chance.choice(numbers) for name in chance.sample(STORED, chance.randrange(len(STORED)))},
            chance.choice([None, "", "FG", "é" * 90]),
        )
        for minute in range(5000)
    ]
    with closing(Store(path)) as store, closing(sqlite3.connect(path)) as database:
        store._database.execute("PRAGMA secure_delete=OFF")
        store.write(rows[:4900], {"skill": chance.randbytes(50_000)}, 2000)
        store.write(rows[4900:], {}, 2000)  # these stay in the write-ahead log
        (first_id,) = database.execute("SELECT min(id) FROM history").fetchone()
        with HistoryReader(path) as reader:
            pieces = list(reader.between(-math.inf, math.inf))
    expected = sorted({kept.time_s: kept for kept in rows[first_id - 1 :]}.items())
    assert (reader.damage, len(pieces) > 3) == (None, True)
    assert [time_s for piece in pieces for time_s in piece.time_s] == [time_s for time_s, _ in expected]
    weather = ["//" if kept.weather is None else kept.weather for _, kept in expected]
    assert [text for piece in pieces for text in piece.weather] == weather
    for name in STORED:
        values = np.concatenate([piece.columns[name] for piece in pieces])
        np.testing.assert_array_equal(values, [kept.values.get(name, np.nan) for _, kept in expected])


@pytest.mark.parametrize("page", [1, 2, 3, 100], ids=["schema", "root", "state", "rows"])
def test_one_bad_page_costs_only_its_own_rows(tmp_path, whole, page):
    config_path, path = write_site(tmp_path), tmp_path / "data" / STORE_NAME
    path.parent.mkdir()
    path.write_bytes(whole[: 4096 * (page - 1)] + random.Random(0).randbytes(4096) + whole[4096 * page :])
    least = ROWS - 120 * (page == 100)
    result = CliRunner().invoke(main, ["export", "--config", str(config_path)])
    assert (result.exit_code, "is damaged" in result.stderr) == (0, page != 3)
    assert result.stdout.count("\n") > least
    assert next(check_storage(load_config(config_path), "root")).level == "fault"

    writer = HistoryWriter(path.parent, 10**6)
    history, _ = writer.read(MIDNIGHT_S + 60 * ROWS)
    assert len(history) == 26 * 60
    writer.maintain(lambda: False)
    writer.close()  # a restart in the middle of the salvage
    writer = HistoryWriter(path.parent, 10**6)
    writer.add(row(ROWS, ROWS + 0.5), {})
    writer.write()
    while writer.maintain(lambda: False):
        pass
    assert ("alerts" in writer.read(0)[1]) == (page in (2, 100))
    writer.close()
    kept = read(path)
    assert len(kept) > least
    assert all(mor_m == minute + 0.5 for minute, mor_m in kept.items())
    assert [found.level for found in check_storage(load_config(config_path), "root")] == ["ok", "warning"]


@pytest.mark.parametrize("seed", range(20))
def test_random_damage_never_crashes_the_reader(tmp_path, whole, seed):
    chance, content = random.Random(seed), bytearray(whole[: 40 * 4096 - seed])
    for _ in range(200):
        content[chance.randrange(100, len(content))] = chance.choice([0, 13, 255, chance.randrange(256)])
    (tmp_path / STORE_NAME).write_bytes(content)
    assert sum(mor_m == minute + 0.5 for minute, mor_m in read(tmp_path / STORE_NAME).items()) > 2500


def test_a_damaged_row_id_does_not_make_the_history_look_old(tmp_path, whole):
    (tmp_path / STORE_NAME).write_bytes(whole)
    with closing(sqlite3.connect(tmp_path / STORE_NAME)) as database, database:
        database.execute("UPDATE history SET id = 200000000 WHERE id = 5")
    salvage_into(tmp_path / "new", tmp_path / STORE_NAME)
    with closing(Store(tmp_path / "new")) as store:
        store.write([], {}, 10**6)
        assert store.begin_reading() == ROWS - 1


def test_a_store_cut_to_nothing_is_reported_and_its_log_is_salvaged(tmp_path):
    first = writer_in(tmp_path / "old")
    first.save(row(0, 150.0), {})
    first.flush()
    shutil.copy(tmp_path / "old" / f"{STORE_NAME}-wal", tmp_path)
    (tmp_path / STORE_NAME).touch()
    problems = []
    history, _ = writer_in(tmp_path, problems).restore(MIDNIGHT_S + 60)
    assert history.columns["mor_m"].tolist() == [150]
    assert "its file was empty" in problems[-1]


@pytest.mark.parametrize("same_boot", [True, False])
def test_rows_of_a_clock_that_is_behind_displace_nothing(tmp_path, monkeypatch, same_boot):
    def run(trusted, boot_id, boot_time_s, *rows):
        monkeypatch.setattr(system, "boot_id", lambda: boot_id)
        monkeypatch.setattr(system, "boot_time_s", lambda: boot_time_s)
        writer = writer_in(tmp_path)
        history, _ = writer.restore(MIDNIGHT_S + 120, trusted)
        writer.thread.start()
        for new in rows:
            writer.save(new, {})
        writer.stop()
        writer._lock.release()
        return history.column("mor_m").tolist()

    run(True, "first", 0, row(0, 150.0))
    run(False, "second", 0, row(0, 9000.0))
    assert run(False, "second", 0, row(1, 9001.0)) == [150]
    assert read(tmp_path / STORE_NAME) == {0: 150, 1: 9001}
    run(True, "second" if same_boot else "third", 3600)  # the clock was set while the service was stopped
    assert read(tmp_path / STORE_NAME) == ({0: 150, 60: 9000, 61: 9001} if same_boot else {0: 150, 1: 9001})


def test_rows_that_are_dropped_at_a_stop_are_counted(tmp_path, caplog):
    (tmp_path / "data").touch()
    writer = writer_in(tmp_path / "data")
    writer.thread.start()
    for minute in range(3):
        writer.save(row(minute, 150.0), {})
    writer.stop()
    writer.tell_of_loss()
    assert "3 rows of history are dropped" in caplog.text


def test_a_directory_has_one_writer(tmp_path):
    first = writer_in(tmp_path)
    first.claim()
    with pytest.raises(UserError, match="already running"):
        writer_in(tmp_path).claim()
    writer_in(tmp_path).claim(first)


def test_the_input_log_keeps_the_main_sensor_however_much_is_sent(tmp_path):
    log, chance = InputLog(tmp_path, 1, {"visibility"}), random.Random(0)
    frames = [SerialData(utc(MIDNIGHT_S), "visibility", chance.randbytes(50).hex()) for _ in range(600)]
    for frame in frames:
        log.add(frame)
        for _ in range(50):
            log.add(SerialData(frame.time, "wind", chance.randbytes(2).hex()))
    log.append(log.take_waiting())
    assert list(read_recording(next(tmp_path.glob("inputs/*")))) == frames


@pytest.mark.parametrize("suffix", [".xz", ".gz", ".bz2", ".jsonl"])
def test_a_recording_is_whole_at_every_instant(tmp_path, suffix):
    path = tmp_path / f"night{suffix}"
    with NewRecording(path) as recording:
        for count in range(1, 20):
            recording.write(b'{"time": "2024-01-01T00:00:00Z", "sensor": "a", "data": "b"}\n')
            assert len(list(read_recording(path))) == count
    assert len(list(read_recording(path))) == 19
    assert suffix == ".jsonl" or path.stat().st_size < 200
