"""The real recordings' sites, and `fogwatch replay`."""

import json

from tests.support.box import fogwatch

AIRPORT = "latitude = 32.0\nlongitude = 119.0"
LAMONT = "latitude = 36.605\nlongitude = -97.485"
RECORDINGS = {
    "airport_2020-03-12.fd12": ([("visibility", "fd12"), ("wind", "nmea"), ("ptu", "wxt")], AIRPORT),
    "airport_2020-03-12.lt31": ([("visibility", "lt31"), ("wind", "nmea"), ("ptu", "wxt")], AIRPORT),
    "lamont_2019-01-03.fd12p": ([("visibility", "fd12"), ("wxt", "wxt")], LAMONT),
}


def replay(config_path, *recordings):
    result = fogwatch("replay", *recordings, "--config", config_path)
    assert result.returncode == 0, result.stderr
    lines = map(json.loads, result.stdout.splitlines())
    return [(line["topic"].removeprefix("fogwatch/test/"), line["payload"]) for line in lines]
