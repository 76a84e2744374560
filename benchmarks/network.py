"""Alerts on a slow link, and the memory of `collect` and `notify`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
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

_SLOW_PORT = 1999
_SLOW_LINE = f"""PATH=$PATH:/usr/sbin && ip link set lo up mtu 1500 &&
tc qdisc add dev lo root handle 1: htb default 1 &&
tc class add dev lo parent 1: classid 1:1 htb rate 1gbit quantum 1500 &&
tc class add dev lo parent 1: classid 1:2 htb rate 64kbit burst 1600 cburst 1600 quantum 1500 &&
tc qdisc add dev lo parent 1:2 pfifo limit 1000 &&
tc filter add dev lo parent 1: protocol ip u32 match ip dport {_SLOW_PORT} 0xffff flowid 1:2"""


def longest_alert_delay_s(directory: Path, pictures: int) -> float:
    listener = f"allow_anonymous true\nlistener {_SLOW_PORT} 127.0.0.1"
    with Mosquitto(directory, listener) as broker, Subscriber(broker.port) as tower:
        config = load_config(write_site(directory, more=f"[mqtt]\nport = {_SLOW_PORT}"))
        publisher = Publisher(config, Clock(), partial(print, file=sys.stderr))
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
        # The slow line is made in a network namespace of its own, so that it touches nothing else.
        shaped = f'{_SLOW_LINE} && exec "$0" -m benchmarks.network "$1"'
        delays = subprocess.check_output(["unshare", "-rn", "sh", "-c", shaped, sys.executable, name])
        busy_s, idle_s = map(float, delays.split())
        yield Result("Longest delay of an alert at 64 kbit/s, beside no pictures", "s", busy_s, idle_s)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(*(longest_alert_delay_s(Path(sys.argv[1]), pictures) for pictures in (8, 0)))
    else:
        show(measure())
