"""Shorthand for putting bytes through a line, and one sample of every kind of message."""

from firmware_io.instruments.drivers import DRIVERS
from firmware_io.readings import Reading, Rejected
from firmware_io.serial.line import Line
from firmware_io.serial.settings import SensorSettings

WEATHER = {
    "mor_1min_m": 250,
    "mor_10min_m": 410,
    "luminance_cd_m2": 1200,
    "temperature_c": -1.5,
    "humidity_pct": 98,
    "wind_speed_ms": 2.5,
    "wind_direction_deg": 210,
    "station_pressure_hpa": 1003.4,
    "precipitation_mm_h": 0,
    "cloud_base_m": 60,
    "cloud_oktas": 8,
    "solar_w_m2": 35,
}


def sensor(driver, **settings):
    return SensorSettings(**{"name": driver, "driver": driver, "port": "unused", **settings})


def frame(settings, **values):
    return DRIVERS[settings.driver].encode(WEATHER | values, settings)


def results(settings, *chunks):
    line = Line([settings])
    return [result for chunk in chunks for _, result in line.feed(chunk)]


def readings(settings, *chunks):
    return [result for result in results(settings, *chunks) if isinstance(result, Reading)]


def read(driver, data, **settings):
    (result,) = results(sensor(driver, **settings), data)
    assert isinstance(result, Reading), result
    return result


def refusal(driver, data, **settings):
    (result,) = results(sensor(driver, **settings), data)
    assert isinstance(result, Rejected), result
    return result


VARIANTS = [
    *(
        sensor(name, message=message)
        for name, driver in DRIVERS.items()
        if name != "text"
        for message in (None, *driver.messages)
    ),
    sensor("wxt", checksum=True),
    sensor("biral", checksum=True),
    sensor("biral", address=42),
    sensor("gill", fields=("station_pressure_hpa", "humidity_pct", "-", "temperature_c")),
    sensor("text", pattern="S,{},{solar_w_m2} W"),
]


def label(settings):
    options = (
        settings.message,
        settings.address,
        settings.checksum and "checksum",
        settings.fields and "fields",
    )
    return "-".join([settings.driver, *(str(each) for each in options if each or type(each) is int)])
