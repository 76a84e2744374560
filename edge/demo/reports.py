"""What reaches the demo's airfield from outside: a neighbour's METARs, and the forecaster's TAF."""

from collections.abc import Iterator

from edge.clock import utc
from edge.config.network import NeighbourSettings
from edge.core.external_payloads import METAR_TOPICS, TAF_TOPIC
from edge.demo import night
from edge.met.air import dewpoint_c
from edge.met.reporting import visibility_group
from edge.met.units import KNOT_MS
from edge.recording.playback import Chunk

# No real station's code begins with X.
STATION = "XDEM"
NEIGHBOUR = NeighbourSettings("XWST", "Westfield", night.LATITUDE, night.LONGITUDE - 0.1)
TOPICS = (METAR_TOPICS + NEIGHBOUR.station, TAF_TOPIC)

_NEIGHBOUR_AHEAD_S = 5400  # it lies upwind, so the same night happens there earlier
_REPORT_INTERVAL_S = 1800
_DELIVERY_S = 120
_TAF = (
    f"TAF {STATION} 051700Z 0518/0618 27005KT CAVOK BECMG 0522/0524 27002KT 4000 BR NSC "
    "PROB40 0602/0607 0300 FG VV001 BECMG 0607/0609 27006KT 9999 NSW"
)
# Without a second TAF, the first would go stale before the night ends.
_MORNING_TAF = f"TAF {STATION} 060500Z 0605/0705 27002KT 0100 FG VV001 BECMG 0607/0609 27006KT 9999 NSW NSC"
_MORNING_TAF_S = night.START_S + 11 * 3600


def reports() -> Iterator[Chunk]:
    """In time order. Each goes by the name of its topic."""
    for time_s in range(int(night.START_S), int(night.END_S), _REPORT_INTERVAL_S):
        yield Chunk(time_s + _DELIVERY_S, TOPICS[0], neighbour_metar(time_s).encode())
        # Again and again, as a collector sends it: the service may still be starting at the first time.
        taf = _TAF if time_s < _MORNING_TAF_S else _MORNING_TAF
        yield Chunk(time_s + _DELIVERY_S, TAF_TOPIC, taf.encode())


def neighbour_metar(time_s: float) -> str:
    """The sun lifts both fogs at the same hour, so the neighbour's head start shrinks towards morning."""
    ahead_s = min(_NEIGHBOUR_AHEAD_S, max(night.SUNRISE_S - time_s, 0))
    air, mor_m = night.weather(time_s + ahead_s), night.sensor_mor_m(time_s + ahead_s)
    weather = (
        "FG VV001" if mor_m < 300 else "FG NSC" if mor_m < 1000 else "BR NSC" if mor_m <= 5000 else "NSC"
    )
    temperature_c = air["temperature_c"]
    return (
        f"METAR {NEIGHBOUR.station} {utc(time_s):%d%H%M}Z 270{air['wind_speed_ms'] / KNOT_MS:02.0f}KT "
        f"{visibility_group(mor_m)} {weather} "
        f"{temperature_c:02.0f}/{float(dewpoint_c(temperature_c, air['humidity_pct'])):02.0f} Q1024"
    )
