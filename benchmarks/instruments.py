"""Decoding and the serial link, each beside its floor."""

import statistics
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

import serial

from firmware_io.instruments.drivers import DRIVERS
from firmware_io.serial.line import Line
from firmware_io.serial.link import SerialLink
from firmware_io.serial.pseudo_terminal import PseudoTerminal
from firmware_io.serial.settings import SensorSettings

FRAMES = 20_000
TRIPS = 1000


def frames_of(sensor: SensorSettings) -> list[bytes]:
    instrument = DRIVERS[sensor.driver].build(sensor)
    return [
        instrument.encode(
            dict.fromkeys(("mor_1min_m", "cloud_base_m", "solar_w_m2", "luminance_cd_m2"), 50 + index % 5000)
            | {"wind_speed_ms": index % 200 / 10, "wind_direction_deg": index % 360}
        )
        for index in range(FRAMES)
    ]


def cpu_us(work: Callable[[bytes], object], frames: list[bytes]) -> float:
    began_s = time.process_time()
    for frame in frames:
        work(frame)
    return (time.process_time() - began_s) / len(frames) * 1e6


def median_trip_us(terminal: PseudoTerminal, frame: bytes, arrivals: SimpleQueue[float]) -> float:
    trips = []
    for _ in range(TRIPS):
        began_s = time.perf_counter()
        terminal.write(frame)
        trips.append(arrivals.get() - began_s)
        time.sleep(0.001)
    return statistics.median(trips) * 1e6


def link_and_floor_us() -> tuple[float, float]:
    arrivals: SimpleQueue[float] = SimpleQueue()
    with PseudoTerminal() as terminal:
        sensor = SensorSettings(name="visibility", driver="fd12", port=terminal.path)
        frame = frames_of(sensor)[0]
        line, opened = Line([sensor]), threading.Event()

        def decode(data: bytes) -> None:
            if line.feed(data):
                arrivals.put(time.perf_counter())

        link = SerialLink([sensor], decode, lambda _: opened.set())
        link.start()
        opened.wait()
        link_us = median_trip_us(terminal, frame, arrivals)
        link.stop()
        with serial.Serial(terminal.path) as port:

            def relay() -> None:
                for _ in range(TRIPS):
                    port.read(len(frame))
                    arrivals.put(time.perf_counter())

            threading.Thread(target=relay, daemon=True).start()
            return link_us, median_trip_us(terminal, frame, arrivals)


def main() -> None:
    for name in DRIVERS:
        pattern = "GHI={solar_w_m2}" if name == "text" else None
        sensor = SensorSettings(name=name, driver=name, port="-", pattern=pattern)
        print(f"{name:10}{cpu_us(Line([sensor]).feed, frames_of(sensor)):6.1f} µs a frame")
    link_us, floor_us = link_and_floor_us()
    print(f"last byte to FD12 reading: {link_us:.0f} µs; bare pyserial read, undecoded: {floor_us:.0f} µs")
    print(f"ratio {link_us / floor_us:.2f}")


if __name__ == "__main__":
    main()
