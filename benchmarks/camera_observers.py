"""The rules for a direction and for a sweep, checked on what Poprad's observers marked."""

import csv
from collections import Counter, defaultdict
from pathlib import Path

from camera.aggregate import bounded, summarise
from camera.results import DirectionResult, LandmarkResult
from camera.vision.ranging import visibility_limits_m


def check_observer_rows(directory: Path) -> Counter[str]:
    distances_m = defaultdict(list)
    with (directory / "observer_label_distances.csv").open() as file:
        for row in csv.DictReader(file):
            distances_m[row["direction"]].append(float(row["distance_m"]))
    counts: Counter[str] = Counter()
    sweeps = defaultdict(list)
    with (directory / "observer_labels.csv").open() as file:
        for row in csv.DictReader(file):
            counts["rows"] += 1
            if len(row["arrows_code"]) != len(distances_m[row["direction"]]):
                continue
            marks = [
                LandmarkResult("", distance_m, "visible" if digit == "1" else "hidden")
                for distance_m, digit in zip(distances_m[row["direction"]], row["arrows_code"], strict=True)
            ]
            limits_m, observed_m = visibility_limits_m(marks, "farthest_visible"), float(row["visibility"])
            counts["rows with known distances"] += 1
            counts["farthest_visible agrees"] += limits_m[0] == observed_m
            counts["first_hidden agrees"] += visibility_limits_m(marks, "first_hidden")[0] == observed_m
            visibility_m, bound, upper_m = bounded(*limits_m)
            result = DirectionResult(
                direction=row["direction"],
                bearing_deg=float(row["direction"]),
                visibility_m=visibility_m,
                bound=bound,
                upper_m=upper_m,
            )
            sweeps[row["date"]].append((result, observed_m, "0" in row["arrows_code"][:1]))
    for rows in (rows for rows in sweeps.values() if len(rows) == 8):
        sweep = summarise([result for result, _, _ in rows])
        observed = sorted(observed_m for _, observed_m, _ in rows)
        # With nothing visible, the observers' 0 is published as below the nearest landmark.
        limited = [
            m or min(distances_m[result.direction]) for result, m, farthest_hidden in rows if farthest_hidden
        ]
        counts["whole sweeps"] += 1
        prevailing_m = 0 if sweep.prevailing_bound == "below" else sweep.prevailing_m
        counts["prevailing is the fourth largest"] += prevailing_m == observed[-4]
        counts["minimum is the least that a hidden landmark limits"] += sweep.minimum_m == min(
            limited or observed
        )
    return counts
