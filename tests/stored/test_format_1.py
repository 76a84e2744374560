"""Files as release 0.1.0 stored them, from simulated weather. They must open for ever: never rewrite them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edge.config.tables import Storage
from edge.recording.files import read_recording
from edge.storage.history_reader import HistoryReader
from edge.storage.store import Store
from edge.storage.writer import StorageWriter
from tests.support.bench import MIDNIGHT_S, Bench, probability
from tests.support.box import write_site
from tests.support.recordings import replay

STORED = Path(__file__).with_name("format_1")


def test_the_history_with_its_alert_and_scores(tmp_path):
    shutil.copy(STORED / "history.sqlite3", tmp_path)
    writer = StorageWriter(Storage(tmp_path), False, lambda *_: None)
    history, state = writer.restore(MIDNIGHT_S + 2400)
    assert history.columns["mor_m"].tolist() == [150] * 39
    bench = Bench(write_site(tmp_path), 2400, state=state)
    bench.hold(150, 2)
    assert bench.last("alert")["episode_id"] == "20240101T0000Z"
    assert bench.last("skill")["overall"][0]["cases"] == 29


def test_every_value_is_exported_before_and_after_the_service_adds_its_columns(tmp_path):
    path = Path(shutil.copy(STORED / "history.sqlite3", tmp_path))
    with closing(sqlite3.connect(path)) as database:
        cursor = database.execute("SELECT * FROM history")
        stored = dict(zip((name for name, *_ in cursor.description), zip(*cursor, strict=True), strict=True))
    time_s, _ = stored.pop("time_s"), stored.pop("id")
    for _ in range(2):
        with HistoryReader(path) as reader:
            (history,) = reader.between(0, 2e9)
        assert tuple(history.time_s) == time_s
        assert {name: tuple(values) for name, values in history.columns.items()} == {
            name: values for name, values in stored.items() if any(value is not None for value in values)
        }
        Store(path).close()


def test_a_bundle_with_its_past_cases(tmp_path):
    bench = Bench(write_site(tmp_path, more=f'[model]\nbundle = "{STORED}/site.fogmodel"'))
    bench.hold(100, 2)
    assert bench.last("health")["model"]["state"] == "ok"
    assert probability(bench.last("nowcast"), lead_min=60) == pytest.approx(0.468539, abs=1e-4)
    assert len(bench.last("outlook")["hours"]) == 12


def test_an_input_log_with_every_kind_of_line(tmp_path):
    assert len({type(item) for item in read_recording(STORED / "inputs.jsonl")}) == 9
    config_path = write_site(tmp_path, more='[[feed]]\nname = "awos"\ntopic = "awos"')
    last = dict(replay(config_path, STORED / "inputs.jsonl"))
    assert (last["camera"]["minimum_m"], last["observation"]["temperature_c"]) == (170, 4.5)
    assert last["health"]["problems"] == {"sensor visibility": "in maintenance", "broker": "lost"}
    assert last["trend"]["mor_m"].count(150) == 8
