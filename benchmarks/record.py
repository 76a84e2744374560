"""What the real service writes on a clear day, and how fast a month of its record is read."""

import json
import math
import random
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.process import usage
from benchmarks.soak import START_S, Soak
from edge.clock import utc
from edge.config.loading import load_config
from edge.core.external_payloads import METAR_TOPICS, TAF_TOPIC
from edge.storage.record import Record
from tests.support.broker import Subscriber, wait_until

DIRECTIONS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
SITE = "EHDL"
NEIGHBOURS = ("EHAM", "EHRD", "EHLE", "EHVK")


def _add_neighbours(soak: Soak) -> None:
    box = soak.box
    box.stop()
    text = box.config_path.read_text().replace("[site]", f'[site]\nicao = "{SITE}"')
    box.config_path.write_text(text + "".join(f'[[neighbour]]\nstation = "{code}"\n' for code in NEIGHBOURS))
    starts = box.log.count("model: site")
    box.start()
    wait_until(lambda: box.log.count("model: site") > starts)


def _reports(now_s: float, chance: random.Random) -> dict[str, str]:
    """Each neighbour reports every half hour, at a minute of its own. A TAF comes every six hours."""
    minute, now = int(now_s // 60), utc(now_s)
    reports = {}
    for place, code in enumerate(NEIGHBOURS):
        if minute % 30 == 2 * place + 1:
            wind = f"{chance.randrange(20, 25)}0{chance.randrange(6, 13):02}KT"
            air = f"FEW0{chance.randrange(30, 45)} {chance.randrange(14, 17)}/0{chance.randrange(5, 8)}"
            reports[METAR_TOPICS + code] = f"METAR {code} {now:%d%H%M}Z {wind} 9999 {air} Q1015 NOSIG"
    if minute % 360 == 10:
        start, change, changed, end = (f"{utc(now_s + 3600 * hours):%d%H}" for hours in (0, 6, 8, 30))
        reports[TAF_TOPIC] = (
            f"TAF {SITE} {now:%d%H%M}Z {start}/{end} 22009KT 9999 FEW035 BECMG {change}/{changed} 25012KT"
        )
    return reports


def _print_cpu_time(name: str, work: Callable[[], int]) -> None:
    began_s = time.process_time()
    count = work()
    print(f"{name}: {count:,} in {time.process_time() - began_s:.3f} s")


@click.command(help=__doc__)
def main() -> None:
    with tempfile.TemporaryDirectory() as directory, Soak(Path(directory), DIRECTIONS, sweep_s=240) as soak:
        _add_neighbours(soak)
        chance = random.Random(0)
        with Subscriber(load_config(soak.box.config_path).mqtt.port) as sender:
            sender.client.unsubscribe("fogwatch/#")
            for _ in range(1440):
                for topic, text in _reports(soak.now_s, chance).items():
                    sender.client.publish(f"fogwatch/test/{topic}", text, 1, retain=True).wait_for_publish()
                soak.clear_minute(DIRECTIONS)
        print(f"written in a clear day: {usage(soak.box.process.pid).written_mb:.1f} MB")
        soak.box.stop()
        record = Record(Path(directory, "card/simulated"))
        health = json.loads(record.payloads_at(soak.now_s)["health"])
        print("other inputs:", {each["name"]: each["state"] for each in health["inputs"]})
        sizes: Counter[str] = Counter()
        for path in record.directory.glob("*/**/*.*"):
            sizes[path.name.split(".")[1] if path.parent.name[0].isdigit() else path.parent.name] += (
                path.stat().st_size
            )
        print("kept, in MB:", {part: round(size / 1e6, 2) for part, size in sizes.items()})
        print("pictures kept:", len(record.pictures(0, math.inf)))
        print(
            "minutes by level:", Counter(minute.levels.get("fog") for minute in record.minutes(0, math.inf))
        )
        for day in range(3, 33):
            name = f"2024-01-{day:02}" if day < 32 else "2024-02-01"
            shutil.copytree(record.directory / "2024-01-01", record.directory / name)
        _print_cpu_time("a month's minutes", lambda: sum(1 for _ in record.minutes(0, math.inf)))
        _print_cpu_time("the payloads at one time", lambda: len(record.payloads_at(START_S + 40_000)))


if __name__ == "__main__":
    main()
