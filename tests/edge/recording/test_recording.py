import gzip
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.clock import epoch_s
from edge.core.inputs import SerialData, decode_input, encode_input
from edge.recording.files import open_recording, read_recording

TIME = datetime(2024, 1, 1, tzinfo=UTC)
ITEMS = [SerialData(TIME, "visibility", f"frame {number}\r\n") for number in range(500)]
LINES = b"".join(map(encode_input, ITEMS))


@given(st.datetimes(timezones=st.just(UTC)), st.text(), st.binary())
def test_any_bytes_survive(time, sensor, data):
    item = SerialData(time, sensor, data.decode("latin-1"))
    assert encode_input(item).count(b"\n") == 1
    assert decode_input(encode_input(item)) == item


@pytest.mark.parametrize("name", ["day.jsonl", "day.jsonl.gz", "day.jsonl.xz", "day.jsonl.bz2"])
def test_compression_follows_the_name(tmp_path, name):
    with open_recording(tmp_path / name, "wb") as file:
        file.write(LINES)
    assert list(read_recording(tmp_path / name)) == ITEMS


def test_an_edited_file_reads_the_same(tmp_path):
    notes = b'{"kind": "note", "text": "window cleaned"}\n\n'
    (tmp_path / "day.jsonl").write_bytes(b"\xef\xbb\xbf" + (notes + LINES).replace(b"\n", b"\r\n"))
    assert list(read_recording(tmp_path / "day.jsonl")) == ITEMS


@pytest.mark.parametrize("time", ["2024-01-01T00:00:00", "2024-01-01 00:00:00Z", "2024-01-01T08:00:00+08:00"])
def test_times_are_utc_unless_they_say_otherwise(time):
    assert (
        epoch_s(decode_input(b'{"time": "%s", "sensor": "v", "data": ""}' % time.encode()).time)
        == TIME.timestamp()
    )


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", LINES), ("a.jsonl.gz", gzip.compress(LINES))], ids=["plain", "gz"]
)
def test_a_recording_cut_by_a_power_failure_is_read_as_far_as_it_goes(tmp_path, caplog, name, content):
    (tmp_path / name).write_bytes(content[:-25])
    items = list(read_recording(tmp_path / name))
    assert 400 < len(items) < 500
    assert items == ITEMS[: len(items)]
    assert "cut short" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"time,mor_m\n", "line 501"),
        (b'{"time": "today", "sensor": "v", "data": ""}\n', "time"),
        ('{"time": "2024-01-01T00:00:00Z", "sensor": "v", "data": "€"}\n'.encode(), "latin-1"),
        (b'{"kind": "start", "time": "2024-01-01T00:00:00Z", "format": 99}\n', "newer"),
        (b" " * 2**23, "4 MB"),
        (b'{"kind": "clock", "time": "2024-01-01T00:00:00Z", "step_s": 1e300, "trusted": true}\n', "step_s"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "day.jsonl").write_bytes(LINES + line + LINES)
    with pytest.raises(ValueError, match=cause):
        list(read_recording(tmp_path / "day.jsonl"))
