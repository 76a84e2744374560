"""`fogwatch report` for a night, a month and ten months, beside only unpacking the same files."""

import argparse
import gzip
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace

from benchmarks.data import DATA
from edge.cli import main as fogwatch
from edge.clock import utc
from edge.config.loading import load_config
from edge.core.changes import ChangeDetector
from edge.recording.files import read_recording
from edge.recording.replay import replay_messages
from edge.storage.gzip_log import append_member, pack_lines
from edge.storage.record import Record
from edge.storage.record_writer import RecordWriter

_SITE = '[site]\nid = "x"\nlatitude = 32\nlongitude = 119\n[storage]\ndirectory = "data"\n' + "".join(
    f'[[sensor]]\nname = "{name}"\ndriver = "{driver}"\nport = "{name}"\n'
    for name, driver in (("visibility", "lt31"), ("wind", "nmea"), ("ptu", "wxt"))
)


def write_record(config_path: Path, days: int) -> float:
    """The real fog day, and as many copies of its minutes and changes before it. Returns where it ends."""
    config = load_config(config_path)
    writer, detector = RecordWriter(config.storage.directory, config.storage), ChangeDetector()
    for message in replay_messages(
        config, read_recording(DATA / "recordings/airport_2020-03-12.lt31.jsonl.xz")
    ):
        writer.add_message(message)
        for change in detector.read(message):
            writer.add_change(change)
        if message.topic == "status":
            writer.hand_over()
            writer.flush()
    record = Record.of(config)
    first_s, last_s = record.span() or (0, 0)
    changes = record.changes(first_s, last_s)
    hours = {hour_s: list(record.minutes(hour_s, hour_s + 3600)) for hour_s in record.hours_s()[-24:]}
    for back_s in range(86_400, days * 86_400, 86_400):
        for hour_s, minutes in hours.items():
            shifted = [replace(minute, time_s=minute.time_s - back_s) for minute in minutes]
            append_member(record.minutes_path(hour_s - back_s), pack_lines(shifted))
            issued = next(record.messages(hour_s, hour_s + 3600)) if back_s == (days - 1) * 86_400 else None
            lines = [replace(issued, time_s=issued.time_s - back_s)] if issued else []
            append_member(record.messages_path(hour_s - back_s, True), pack_lines(lines))
        earlier = [replace(change, time=change.time - timedelta(seconds=back_s)) for change in changes]
        append_member(record.changes_path(first_s - back_s, True), pack_lines(earlier))
    return last_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, nargs="+", default=[1, 31, 310])
    lengths = parser.parse_args().days
    with tempfile.TemporaryDirectory() as folder:
        config_path, out = Path(folder, "site.toml"), Path(folder, "report.html")
        config_path.write_text(_SITE)
        end_s = write_record(config_path, max(lengths))
        for days in lengths:
            period = ["--from", utc(end_s - days * 86_400).isoformat(), "--until", utc(end_s).isoformat()]
            started_s = time.process_time()
            fogwatch(
                ["report", "--config", str(config_path), *period, "--out", str(out)], standalone_mode=False
            )
            report_s = time.process_time() - started_s
            for path in sorted(Path(folder).rglob("*.minutes.*"))[-24 * days :]:
                gzip.decompress(path.read_bytes())
            floor_s = time.process_time() - started_s - report_s
            print(f"{days} days: {report_s:.2f} s of CPU, {report_s / floor_s:.0f}x unpacking")


if __name__ == "__main__":
    main()
