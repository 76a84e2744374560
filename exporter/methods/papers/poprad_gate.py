"""The limits of Poprad's rule gate."""

from edge.nowcast.model.gate import GateRule

# Bartok et al. (2022), whose pressure range holds only at their 718 m, and whose gate overrules even fog.
POPRAD_GATE = GateRule(
    5000,
    None,
    None,
    outside=(
        ("wind_speed_ms", 0.2, 3),
        ("temperature_c", -14, 16),
        ("humidity_pct", 86, 100),
        ("log_precipitation", 0, 0),
        ("solar_w_m2", 0, 300),
    ),
)
