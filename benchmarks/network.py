"""Alerts on a slow link, and the memory of `collect` and `notify`."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.results import Result, show
from edge.clock import Clock, utc
from edge.config.loading import load_config
from edge.core.payloads import Message, Picture
from edge.mqtt.publisher import Publisher
from tests.support.box import write_site
from tests.support.broker import Mosquitto, Subscriber, wait_until
from tests.support.companion import companion, peak_memory_mb
from tests.support.simulators.services import WeatherServices
from tests.support.slow_link import SlowLink


def longest_alert_delay_s(directory: Path, pictures: int) -> float:
    with Mosquitto(directory) as broker, SlowLink(broker.port) as link, Subscriber(broker.port) as tower:
        publisher = Publisher(
            load_config(write_site(directory, more=f"[mqtt]\nport = {link.port}")), Clock(), print
        )
        publisher.thread.start()
        publisher.settled.wait()
        now, later = utc(time.time()), utc(time.time() + 600)
        for view in range(pictures):
            picture = Picture(
                time=now, expires=later, simulated=False, direction=str(view), jpeg=bytes(50_000)
            )
            publisher.publish(Message(f"picture/{view}", picture))
        delays_s: list[float] = []
        while len(delays_s) < 5 or (pictures and not tower.payloads(f"picture/{pictures - 1}")):
            time.sleep(1)
            began_s = time.monotonic()
            publisher.retain("fogwatch/test/alert", b'"%s"' % (b"x" * 600))
            wait_until(lambda: len(tower.payloads("alert")) > len(delays_s))
            delays_s.append(time.monotonic() - began_s)
        publisher.stop()
    return max(delays_s)


def memory(directory: Path) -> Iterator[Result]:
    now_s, stations = int(time.time()), [f"KAA{letter}" for letter in "ABCDEFGH"]
    with Mosquitto(directory) as broker, WeatherServices() as services, Subscriber(broker.port) as tower:
        for station in stations:
            for step in range(48):
                services.add_metar(station, now_s - 1800 * step)
        services.add_taf("KSEA", now_s)
        services.runs = {now_s // 21_600 * 21_600: 90}
        (directory / "pager.url").write_text(f"json://{services.host}")
        tables = "".join(f'[[neighbour]]\nstation = "{station}"\n' for station in stations)
        tables += f"{services.settings}{services.guidance_settings}[mqtt]\nport = {broker.port}\n"
        tables += '[[notify]]\nurl_file = "pager.url"\nsilent_after_min = 0'
        config_path = write_site(
            directory, more=tables, site='latitude = 47\nlongitude = -122\nicao = "KSEA"'
        )
        with companion("collect", config_path) as process:
            tower.wait_for("input/guidance")
            yield Result("`collect`, peak memory", "MB", peak_memory_mb(process), None, "under 60 MB")
        tower.client.publish("fogwatch/test/status", '{"state": "offline"}', retain=True)
        with companion("notify", config_path) as process:
            wait_until(lambda: services.messages)
            yield Result("`notify`, peak memory", "MB", peak_memory_mb(process), None, "under 60 MB")


def measure() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        yield from memory(directory)
        busy_s, idle_s = (longest_alert_delay_s(directory, pictures) for pictures in (8, 0))
        yield Result(
            "Longest delay of an alert at 64 kbit/s, beside a line without pictures", "s", busy_s, idle_s
        )


if __name__ == "__main__":
    show(measure())
