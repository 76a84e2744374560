"""What two cases are compared by, and the widths from which each site's fit starts."""

from edge.met.quantities import WIND_HINTS
from edge.nowcast.outlook.library import Element

# Series, hour from time zero, and width: rounded means of fits at Santiago, Vigo, JFK and Incheon.
_WIDTHS: dict[str, dict[int, float]] = {
    "log_visibility": {0: 1, -1: 3.9, -3: 7.9, -6: 9.5, -12: 9.3},
    "log_ceiling": {0: 1.3, -1: 5, -3: 11, -6: 12, -12: 14},
    "log_cloud_base": {0: 2.5, -1: 11, -3: 12},
    "cloud_oktas": {0: 16, -2: 36},
    "log_spread": {0: 1.3, -1: 5, -3: 4.6, -6: 6.3, -12: 6.8},
    "temperature_c": {0: 25},
    "log_wind_speed": {0: 2.4, -1: 4.3, -3: 5},
    "wind_east": {0: 2.2, -1: 5.9, -3: 9.7},
    "wind_north": {0: 2, -1: 6.5, -3: 8.9},
    "wind_run_east": {0: 4.1, -6: 8.1},
    "wind_run_north": {0: 5, -6: 7.8},
    "pressure_hpa": {0: 17},
    "pressure_change_hpa": {0: 3.2, -3: 8.2},
    "dewpoint_anomaly_c": {0: 8.5},
    "precipitation": {0: 2.4, -1: 5.7, -3: 6},
    "daylight": {0: 5.2, 3: 3.4, 6: 4.5, 9: 6.1},
    "time_of_day": {0: 0.22},
    "time_of_year": {0: 0.42},
}
STARTING_ELEMENTS = tuple(
    Element(series, hour, width) for series, widths in _WIDTHS.items() for hour, width in widths.items()
)

# Not fitted: an archive holds the winds that came, and a fit would trust a forecast of them too much.
HINTS = tuple(
    Element(series, lead_h, 3)
    for series in ("log_wind_speed", "wind_east", "wind_north")
    for lead_h in WIND_HINTS
)
