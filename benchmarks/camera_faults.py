"""What the camera says of real frames that have been spoiled."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

from benchmarks import camera_held_out as held_out
from benchmarks.camera_scenes import RealScene, outcome
from benchmarks.camera_spoiling import FAULTS, HARMLESS, SHAPED_COVERS, Change, spoiled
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
    score("Tuned", ORIGINALS, HARMLESS | FAULTS, 1000)
    known = HARMLESS | FAULTS | SHAPED_COVERS
    score("Held-out frames", held_out.ORIGINALS, known, held_out.FIRST_SEED)
    score("Held-out frames and kinds", held_out.ORIGINALS, held_out.FAULTS, held_out.FIRST_SEED + 1000)


def score(
    title: str,
    originals: Mapping[tuple[str, str], Sequence[str]],
    changes: dict[str, Change],
    first_seed: int,
) -> None:
    outcomes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    seeds = count(first_seed)
    print(title)
    for (name, weather), parts_of_names in originals.items():
        scene = RealScene(name)
        judge = scene.judge()
        conditions = Conditions(sun_elevation_deg=-20) if "night" in weather else Conditions()
        for part in parts_of_names:
            frame = next(scene.directory.glob(f"*{part}*")).read_bytes()
            for kind, change in changes.items():
                result = judge.measure(spoiled(frame, change, next(seeds)), conditions)
                found = outcome(result) if result.reason is None else "unknown"
                outcomes[weather, "harmless changes" if kind in HARMLESS else "faults"][found] += 1
                if found == ("clear" if weather == "fog" else "fog"):
                    print(f"  wrong: {name} {part}, {kind}: {result.bound} {result.visibility_m:g} m")
    for (weather, group), found_counts in sorted(outcomes.items()):
        print(f"  {weather}, {group}: {dict(found_counts)}")


if __name__ == "__main__":
    main()
