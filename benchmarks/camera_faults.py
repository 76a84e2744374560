"""What the camera says of real frames that have been spoiled."""

from collections import Counter, defaultdict
from itertools import count

from benchmarks.camera_scenes import RealScene, outcome
from benchmarks.camera_spoiling import FAULTS, HARMLESS, spoiled
from camera.analyser import Conditions

# Model-labelled, except where the publisher gives a label.
ORIGINALS = {
    ("debilt", "clear"): ("1009_1010", "1009_1430", "1010_1040"),
    ("debilt", "fog"): ("1009_0700", "1009_0810", "0219_0940"),
    ("debilt", "clear night"): ("1009_1900", "1009_2250"),
    ("sanjuan", "clear"): ("7837", "8590", "9559"),
    ("sanjuan", "fog"): ("7358", "8731"),
    ("vancouver", "clear"): ("2016060510", "2016060514", "2016060517"),
    ("vancouver_far", "clear night"): ("2016112006", "2016111206"),
    ("twente", "clear"): ("08231800", "09170700"),
    ("poprad", "fog"): ("00400m",),
    ("highway", "fog"): ("02-22-09-16",),
}


def main() -> None:
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    seeds = count(1000)
    for (name, weather), parts_of_names in ORIGINALS.items():
        scene = RealScene(name)
        judge = scene.judge()
        conditions = Conditions(sun_elevation_deg=-20) if "night" in weather else Conditions()
        for part in parts_of_names:
            frame = next(scene.directory.glob(f"*{part}*")).read_bytes()
            for title, change in (HARMLESS | FAULTS).items():
                found = outcome(judge.measure(spoiled(frame, change, next(seeds)), conditions))
                groups = ["harmless changes"] if title in HARMLESS else ["all faults", title]
                for group in groups:
                    outcomes[weather, group][found if found in ("fog", "clear") else "unknown"] += 1
    for (weather, group), found_counts in sorted(outcomes.items()):
        print(f"{weather}, {group}: {dict(found_counts)}")


if __name__ == "__main__":
    main()
