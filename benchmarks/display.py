"""Fifty pages on the demo at 100 times real time, beside a bare MQTT subscriber. One is in Chromium."""

import asyncio
import json
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import aiohttp
from paho.mqtt.client import Client, MQTTMessage
from playwright.async_api import Browser, CDPSession, async_playwright

from benchmarks.process import usage
from benchmarks.results import Result, show
from edge.config.tables import Mqtt
from edge.mqtt.client import client_factory

PAGES = 50
WARM_UP_S = 30
DURATION_S = 360  # ten simulated hours

Arrivals = dict[float, float]  # by the observation's time


async def read_stream(session: aiohttp.ClientSession, url: str, arrivals: Arrivals) -> None:
    async with session.get(url + "events") as response:
        async for line in response.content:
            if line.startswith(b"data:") and (observation := json.loads(line[5:]).get("observation")):
                arrivals.setdefault(observation["time_s"], time.monotonic())


def subscribe(port: int, arrivals: Arrivals) -> Client:
    def note(_client: Client, _data: object, message: MQTTMessage) -> None:
        time_s = datetime.fromisoformat(json.loads(message.payload)["time"]).timestamp()
        arrivals[time_s] = time.monotonic()

    client = client_factory(Mqtt())()
    client.on_message = note
    client.connect("127.0.0.1", port)
    client.subscribe("fogwatch/+/observation")
    client.loop_start()
    return client


async def page_size(inspector: CDPSession) -> tuple[float, int]:
    """Heap in MB, and nodes. The least of several looks, since the page makes garbage between them."""
    heaps_mb, nodes = [], []
    for _ in range(8):
        await inspector.send("HeapProfiler.collectGarbage")
        nodes.append((await inspector.send("Memory.getDOMCounters"))["nodes"])
        heaps_mb.append((await inspector.send("Runtime.getHeapUsage"))["usedSize"] / 1e6)
    return min(heaps_mb), min(nodes)


async def opening_s(browser: Browser, url: str, with_scripts: bool) -> float:
    page = await browser.new_page(java_script_enabled=with_scripts)
    began_s = time.monotonic()
    await page.goto(url)
    await page.wait_for_selector("#mor:not(.unknown)" if with_scripts else "#state")
    took_s = time.monotonic() - began_s
    await page.close()
    return took_s


def display_pid(demo_pid: int) -> int:
    children = Path(f"/proc/{demo_pid}/task/{demo_pid}/children").read_text().split()
    return next(int(pid) for pid in children if b"\0display\0" in Path(f"/proc/{pid}/cmdline").read_bytes())


async def watch(url: str, broker_port: int, server_pid: int) -> list[Result]:
    floor: Arrivals = {}
    pages: list[Arrivals] = [{} for _ in range(PAGES - 1)]
    async with (
        async_playwright() as driver,
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as session,
    ):
        browser = await driver.chromium.launch(executable_path=shutil.which("chromium"))
        await asyncio.sleep(WARM_UP_S / 3)
        openings_s = [[await opening_s(browser, url, scripts) for scripts in (True, False)] for _ in range(3)]
        page = await browser.new_page(viewport={"width": 1920, "height": 1080})
        await page.goto(url)
        inspector = await page.context.new_cdp_session(page)
        readers = [asyncio.create_task(read_stream(session, url, arrivals)) for arrivals in pages]
        await asyncio.sleep(WARM_UP_S)
        page_before, before = await page_size(inspector), usage(server_pid)
        client = subscribe(broker_port, floor)
        await asyncio.sleep(DURATION_S)
        client.disconnect()
        after, page_after = usage(server_pid), await page_size(inspector)
        for reader in readers:
            reader.cancel()
    sent = list(floor)[1:]  # the first was retained
    delays_ms = [1000 * (arrivals[key] - floor[key]) for arrivals in pages for key in sent if key in arrivals]
    percentiles_ms = statistics.quantiles(delays_ms, n=100)
    live_s, static_s = map(statistics.median, zip(*openings_s, strict=True))
    return [
        Result(
            "Observations that reach each of 50 pages",
            "%",
            100 * len(delays_ms) / len(pages) / len(sent),
            100,
        ),
        Result("Behind a bare subscriber, median", "ms", percentiles_ms[49], None),
        Result("Behind a bare subscriber, 99th percentile", "ms", percentiles_ms[98], None),
        Result("Display server's CPU", "% of a core", 100 * (after.cpu_s - before.cpu_s) / DURATION_S, None),
        Result(
            "Its memory at the end, beside the start", "MB", after.memory_mb, before.memory_mb, "no growth"
        ),
        Result(
            "A page's heap at the end, beside the start", "MB", page_after[0], page_before[0], "no growth"
        ),
        Result("Its nodes at the end, beside the start", "nodes", page_after[1], page_before[1], "no growth"),
        Result("Opening to first numbers, beside the page without scripts", "s", live_s, static_s),
    ]


def measure() -> Iterator[Result]:
    command = [str(Path(sys.executable).with_name("fogwatch")), "demo", "--speed", "100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert demo.stdout
            told = ""
            while not (found := re.search(r"(http://\S+).* -p (\d+)", told, re.DOTALL)):
                told += next(demo.stdout)
            yield from asyncio.run(watch(found[1], int(found[2]), display_pid(demo.pid)))
        finally:
            demo.terminate()


if __name__ == "__main__":
    show(measure())
