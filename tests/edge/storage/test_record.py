import json
import math
import random

import pytest

from edge.clock import utc
from edge.config.tables import Storage
from edge.core.changes import Change
from edge.core.payloads import Message, Picture, Status
from edge.service.change_log import ChangeLog
from edge.storage.copies import BUNDLE, copy_path, identity, keep_copy
from edge.storage.gzip_log import append_member, pack_lines, read_members
from edge.storage.record_writer import RecordWriter
from tests.support.bench import MIDNIGHT_S
from tests.support.box import fd12, write_site
from tests.support.records import RecordingBench

EVER = -math.inf, math.inf


def say(writer, time_s, name):
    status = Status(state="online", time=utc(time_s), expires=utc(time_s + 150), name=name)
    writer.add_message(Message("status", status))
    writer.add_change(Change(utc(time_s), "model", "", name, clock_trusted=writer.clock_trusted))
    writer.hand_over()
    writer.flush()


def status_at(writer, time_s):
    return json.loads(writer.reader.payloads_at(time_s)["status"])


def test_the_record_gives_back_what_was_published(tmp_path):
    bench = RecordingBench(write_site(tmp_path), 3000)
    bench.hold(20_000, 8)
    bench.hold(150, 8)
    bench.wait(300)
    bench.flush()
    for second in (3100, 3494, 3495, 3600, 3601, 4200):
        moment = utc(MIDNIGHT_S + second).isoformat().replace("+00:00", "Z")
        published = {topic: payload for topic, payload in bench.messages if payload["time"] <= moment}
        kept = bench.record.payloads_at(MIDNIGHT_S + second)
        assert {topic: json.loads(payload) for topic, payload in kept.items()} == published

    levels = [change.state for change in bench.record.changes(*EVER) if change.subject == "fog"]
    assert (levels[:2], levels[-2:]) == (["unknown", "none"], ["active", "unknown"])
    assert bench.record.states_at(MIDNIGHT_S + 3900)["lvp", ""].state == "in_force"
    assert bench.record.states_at(MIDNIGHT_S + 4200)["sensor", "visibility"].state == "silent"

    minutes = {minute.time_s - MIDNIGHT_S: minute for minute in bench.record.minutes(*EVER)}
    assert list(minutes) == list(range(3000, 4260, 60))
    assert (minutes[3300].values["mor_1min_m"], minutes[3900].levels["fog"]) == (20_000, "active")
    assert minutes[3900].forecasts["vis_le_300"][30] > minutes[3300].forecasts["vis_le_300"][30]
    assert "mor_1min_m" not in minutes[4200].values
    bench.record.minutes_path(MIDNIGHT_S).unlink()  # a summary is only a short cut
    assert list(bench.record.minutes(*EVER)) == list(minutes.values())


def test_pictures_are_kept_hourly_and_all_around_an_alert(tmp_path):
    bench = RecordingBench(write_site(tmp_path))
    for minute in range(0, 120, 5):
        stamp = {"time": bench.time(), "expires": bench.time(), "simulated": False}
        bench.writer.add_message(Message("picture/N", Picture(direction="N", jpeg=b"%d" % minute, **stamp)))
        bench.hold(150 if minute >= 110 else 20_000, 5, every_s=60)
    bench.flush()
    kept = [int(picture.path.read_bytes()) for picture in bench.record.pictures(*EVER)]
    assert kept == [0, 60, *range(80, 120, 5)]
    assert json.loads(bench.record.payloads_at(MIDNIGHT_S + 60)["picture/N"])["jpeg"] == "MA=="
    assert "picture/N" not in bench.record.payloads_at(MIDNIGHT_S + 600)


def test_an_untrusted_clock_hides_nothing_and_is_corrected_when_it_is_set(tmp_path):
    writer = RecordWriter(tmp_path, Storage())
    say(writer, MIDNIGHT_S, "before the cut")
    writer.clock_set(0, trusted=False)
    say(writer, MIDNIGHT_S + 1, "after the boot")
    assert status_at(writer, MIDNIGHT_S + 30)["name"] == "before the cut"
    writer.clock_set(600, trusted=False)
    writer.clock_set(7200, trusted=True)
    writer.flush()
    assert status_at(writer, MIDNIGHT_S + 700)["name"] == "before the cut"
    assert status_at(writer, MIDNIGHT_S + 7801)["time"] == "2024-01-01T02:10:01Z"
    changes = [(c.time.timestamp() - MIDNIGHT_S, c.clock_trusted) for c in writer.reader.changes(*EVER)]
    assert changes == [(0, True), (7801, True)]


def test_retention_counts_days_and_keeps_the_changes_longer(tmp_path):
    writer = RecordWriter(tmp_path, Storage(record_days=3))
    for day in [*range(10), 10_000]:
        say(writer, MIDNIGHT_S + 86_400 * day, str(day))
    assert [issued.fields()["name"] for issued in writer.reader.messages(*EVER)] == ["7", "8", "9", "10000"]
    assert len(writer.reader.changes(*EVER)) == 11


def test_the_record_stays_within_its_size(tmp_path):
    writer, chance = RecordWriter(tmp_path, Storage(record_mb=10)), random.Random(0)
    for day in range(15):
        say(writer, MIDNIGHT_S + 86_400 * day, chance.randbytes(10**6).hex())
    assert 6 * 10**6 < sum(file.stat().st_size for file in tmp_path.glob("record/20*/*")) < 8 * 10**6


def test_what_a_dead_disk_refused_is_written_later(tmp_path):
    (tmp_path / "record").touch()
    writer = RecordWriter(tmp_path, Storage())
    with pytest.raises(OSError, match="directory"):
        say(writer, MIDNIGHT_S, "first")
    (tmp_path / "record").unlink()
    say(writer, MIDNIGHT_S + 60, "second")
    assert [issued.fields()["name"] for issued in writer.reader.messages(*EVER)] == ["first", "second"]


def test_numbers_go_on_after_a_kill_which_is_noted(tmp_path):
    bench = RecordingBench(write_site(tmp_path))
    bench.hold(20_000, 3)
    bench.flush()
    sent = []
    ChangeLog(RecordWriter(tmp_path / "data", Storage()), sent.append).resume(MIDNIGHT_S + 9000, 0)
    (change,) = sent
    assert (change.state, change.number) == ("interrupted", bench.changes.number + 1)
    assert change.time == utc(MIDNIGHT_S + 180)
    assert [c.number for c in bench.record.changes_after(2, most=1000)] == list(range(3, change.number))


@pytest.mark.parametrize("seed", range(30))
def test_damage_costs_only_the_lines_that_it_touches(tmp_path, seed):
    chance, path = random.Random(seed), tmp_path / "log.gz"
    lines = [chance.randbytes(chance.choice([30, 3000, 20_000])).hex() for _ in range(8)]
    for line in lines:
        append_member(path, pack_lines([line]))
    content = bytearray(path.read_bytes())
    place = chance.randrange(len(content))
    content[place : place + chance.randrange(30)] = chance.randbytes(chance.randrange(30))
    path.write_bytes(content)
    read = [json.loads(text) for text in read_members(path)]
    assert len(read) >= 6
    assert read == [line for line in lines if line in read]


def test_copies_are_private_and_bounded(tmp_path):
    contents = [bytes([number]) * 5000 for number in range(5)]
    for content in contents:
        keep_copy(tmp_path, content, BUNDLE, most_bytes=12_000)
    path = copy_path(tmp_path, identity(contents[-1]), BUNDLE)
    assert (path.read_bytes(), len(list(path.parent.iterdir()))) == (contents[-1], 2)
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_a_short_drop_of_a_fast_sensor_is_kept_and_steady_weather_is_thinned(tmp_path):
    bench = RecordingBench(write_site(tmp_path))
    for second in range(1, 181):
        bench.wait(1)
        bench.send(fd12(120 if second in (91, 92) else 200))
    bench.wait(1)
    bench.flush()
    shown = [json.loads(bench.record.payloads_at(MIDNIGHT_S + s)["observation"]) for s in range(90, 95)]
    assert [observation["mor_1min_m"] for observation in shown] == [200, 120, 120, 200, 200]
    assert len(list(bench.record.messages(*EVER, "observation"))) < 50
    lowest_m = {m.time_s - MIDNIGHT_S: m.lowest.get("mor_1min_m") for m in bench.record.minutes(*EVER)}
    assert lowest_m == {0: None, 60: None, 120: 120, 180: None}


def show_picture(bench):
    stamp = {"time": bench.time(), "expires": bench.time(), "simulated": False}
    bench.writer.add_message(Message("picture/N", Picture(direction="N", jpeg=b"jpeg", **stamp)))


def test_pictures_go_on_when_the_sensor_dies_in_fog(tmp_path):
    bench = RecordingBench(write_site(tmp_path))
    bench.hold(150, 5, every_s=60)
    for _ in range(12):
        show_picture(bench)
        bench.wait(300)
    bench.flush()
    assert bench.last("alert")["level"] == "unknown"
    assert len(bench.record.pictures(*EVER)) == 12


def test_the_pictures_that_wait_for_an_alert_are_written_at_a_stop(tmp_path):
    bench = RecordingBench(write_site(tmp_path))
    for _ in range(4):
        show_picture(bench)
        bench.hold(20_000, 5, every_s=60)
    assert len(bench.record.pictures(*EVER)) == 1
    bench.writer.keep_held_pictures()
    bench.flush()
    assert len(bench.record.pictures(*EVER)) == 4


def test_one_bad_file_holds_up_nothing_else(tmp_path):
    writer = RecordWriter(tmp_path, Storage())
    (bad := writer.reader.messages_path(MIDNIGHT_S, True)).mkdir(parents=True)
    for second in (0, 60, 3600):
        with pytest.raises(OSError, match="directory"):
            say(writer, MIDNIGHT_S + second, str(second))
    assert [change.state for change in writer.reader.changes(*EVER)] == ["0", "60", "3600"]
    assert writer.reader.messages_path(MIDNIGHT_S + 3600, True).exists()
    bad.rmdir()
    writer.flush()
    assert [issued.fields()["name"] for issued in writer.reader.messages(*EVER)] == ["0", "60", "3600"]


def test_after_a_kill_the_past_shows_the_last_will(tmp_path):
    bench = RecordingBench(write_site(tmp_path))
    bench.hold(20_000, 3)
    bench.flush()
    bench.changes.resume(MIDNIGHT_S + 9000, 0)
    bench.flush()
    states = [status_at(bench.writer, MIDNIGHT_S + second)["state"] for second in (170, 190)]
    assert states == ["online", "offline"]


def test_a_run_ends_where_its_messages_end_though_the_clock_was_once_ahead(tmp_path):
    writer = RecordWriter(tmp_path, Storage())
    for second in (10**8, 0, 3000, 6000):
        say(writer, MIDNIGHT_S + second, "box")
    assert writer.reader.last_heard_s(MIDNIGHT_S) == MIDNIGHT_S + 6000


def test_a_power_cut_keeps_its_time_though_the_clock_comes_up_behind(tmp_path):
    bench = RecordingBench(write_site(tmp_path), 3000)
    bench.hold(20_000, 3)
    bench.flush()
    writer = RecordWriter(tmp_path / "data", Storage())
    writer.clock_trusted = False
    ChangeLog(writer, lambda change: None).resume(MIDNIGHT_S, 0)
    writer.clock_set(9000, trusted=True)
    writer.flush()
    last = writer.reader.last_change()
    assert (last.state, last.time) == ("interrupted", utc(MIDNIGHT_S + 3180))
