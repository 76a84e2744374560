"""Accuracy of the camera's judgements on real frames, with the default settings."""

import math
from collections import Counter, defaultdict
from itertools import product

from benchmarks.camera_observers import check_observer_rows
from benchmarks.camera_scenes import FRAMES, RealScene, outcome, share
from benchmarks.camera_terrain import PHOTOGRAPHS, Survey, hindcasts, random_survey, within_icao_accuracy
from camera.analyser import Conditions

PACIFIC_STANDARD_H = -8


def main() -> None:
    for part in (
        _san_juan,
        _labelled,
        _de_bilt_estimates,
        _de_bilt_without_night_reference,
        _vancouver,
        _highway,
        _scotland,
        _twente,
        _terrain,
    ):
        part()
    for name, count in check_observer_rows(FRAMES / "poprad_airport").items():
        print(f"Poprad observers, {name}: {count}")


def _san_juan() -> None:
    for reference in ("7320", "7837", "8122", "8532", "8590", "9407"):
        scene = RealScene("sanjuan").with_references(reference)
        judge, rows = scene.judge(), scene.published()
        wrong = [
            path.stem
            for path, row in rows.items()
            if judge.measure(path.read_bytes(), Conditions()).landmarks[1].state
            != ("hidden" if row["label"] == "fog" else "visible")
        ]
        print(
            f"San Juan from {reference}: shore right {share(len(rows) - len(wrong), len(rows))}; wrong:",
            *wrong,
        )


def _labelled() -> None:
    """An unknown landmark counts as wrong."""
    pairs: dict[str, Counter[str]] = defaultdict(Counter)
    scenes = [(name, "both sites", RealScene(name)) for name in ("debilt", "poprad")]
    for seed, day in enumerate(("1009_1020", "1009_1200", "1009_1400", "1009_1500", "1115_0730"), 11):
        scene = RealScene("debilt").with_references(day, "1009_2100").with_boxes_redrawn(seed)
        scenes.append((f"debilt from {day}", "other references and boxes", scene))
    for name, whole, scene in scenes:
        judge = scene.judge()
        for path, label in scene.labelled().items():
            conditions = scene.conditions(path)
            landmarks = judge.measure(path.read_bytes(), conditions).landmarks
            found = [
                truth + mark.state[0].upper()
                for truth, mark in zip(label, landmarks, strict=True)
                if truth != "?"
            ]
            when = "sun down" if (conditions.sun_elevation_deg or 0) < 0 else "day"
            for group in (f"{name}, {when}", whole):
                pairs[group].update(found)
    for group, count in sorted(pairs.items()):
        hidden = count["HH"] + count["HV"] + count["HU"]
        print(
            f"{group}: right {share(count['VV'] + count['HH'], count.total())}, "
            f"hidden caught {share(count['HH'], hidden)}"
        )


def _de_bilt_estimates() -> None:
    for light, reference in (("sunny", "1009_1100"), ("dull", "1009_1710")):
        scene = RealScene("debilt").with_references(reference)
        judge = scene.judge()
        foggy = [
            (result.estimate_m, float(row["mor_m"]), float(row["mor_at_filename_time_m"]))
            for path, row in scene.published().items()
            if row["mor_m"] and (result := judge.measure(path.read_bytes(), Conditions())).obscured
        ]
        ratios = [estimate_m / mor_m for estimate_m, mor_m, _ in foggy if estimate_m]
        accurate = sum(within_icao_accuracy(estimate_m, mor_m) for estimate_m, mor_m, _ in foggy)
        steady = sum(within_icao_accuracy(earlier_m, mor_m) for _, mor_m, earlier_m in foggy)
        print(
            f"De Bilt fog, {light} reference: an estimate for {share(len(ratios), len(foggy))}, "
            f"{min(ratios):.2f} to {max(ratios):.2f} of the sensor's; within ICAO accuracy {accurate}, "
            f"and the sensor's own value of 10 minutes before {steady}"
        )


def _de_bilt_without_night_reference() -> None:
    scene = RealScene("debilt").with_references("1009_1100")
    judge = scene.judge()
    outcomes = Counter(
        outcome(judge.measure(path.read_bytes(), conditions))
        for path in scene.published()
        if ((conditions := scene.conditions(path)).sun_elevation_deg or 0) < 0
    )
    print(f"De Bilt with the sun down and a day reference only: {dict(outcomes)}")


def _vancouver() -> None:
    """A clear day is one on which the airport never reported under 10 km."""
    rows = RealScene("vancouver").published()
    murky = {
        row["time_in_filename"][:10] for row in rows.values() if float(row["yvr_visibility_m"] or 0) < 10_000
    }
    clear = [path for path, row in rows.items() if row["time_in_filename"][:10] not in murky]
    for name, timed in product(("vancouver", "vancouver_far"), (False, True)):
        scene = RealScene(name)
        judge = scene.judge()
        outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        for path in clear:
            conditions = scene.conditions(path, PACIFIC_STANDARD_H)
            result = judge.measure(path.read_bytes(), conditions if timed else Conditions())
            found = "hidden beyond 1 km" if 1000 < result.limits_m[1] < math.inf else outcome(result)
            outcomes["sun down" if (conditions.sun_elevation_deg or 0) < 0 else "day"][found] += 1
        for when, count in outcomes.items():
            print(
                f"{name}, {when}, {'with' if timed else 'without'} the time: {count.total()}, {dict(count)}"
            )


def _highway() -> None:
    scene = RealScene("highway")
    judge = scene.judge()
    outcomes = Counter(
        outcome(judge.measure(path.read_bytes(), Conditions()))
        for path, row in scene.published().items()
        if float(row["visibility_m"]) < 500
    )
    print(f"Highway under 500 m: {dict(outcomes)}")


def _scotland() -> None:
    scene = RealScene("scotland")
    judge = scene.judge()
    others = [path for path in scene.published() if "20161213" not in path.name]
    outcomes = Counter(outcome(judge.measure(path.read_bytes(), Conditions())) for path in others)
    print(f"Scotland, other views and a card: {dict(outcomes)}")


def _twente() -> None:
    scene = RealScene("twente")
    judge = scene.judge()
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for path, row in scene.published().items():
        condition = row["condition_model_labelled"]
        if "wet" in condition or "water" in condition:
            condition = "wet, sensor " + ("1 km or more" if float(row["mor_m"]) >= 1000 else "under 1 km")
        outcomes[condition][outcome(judge.measure(path.read_bytes(), Conditions()))] += 1
    for condition, count in outcomes.items():
        print(f"Twente, {condition}: {dict(count)}")


def _terrain() -> None:
    plans = {
        "the best boxes": [(Survey(), 100)],
        "other boxes": [(random_survey(200 + n), 10) for n in range(10)],
    }
    for (boxes, plan), (space, gamma) in product(
        plans.items(), {"linear light": 2.2, "grey levels": 1}.items()
    ):
        accurate = {
            name: [
                within_icao_accuracy(result.estimate_m, mor_m)
                for seed, (survey, count) in enumerate(plan, 2000)
                for mor_m, result in hindcasts(
                    FRAMES / "terrain_depth" / f"{name}.jpg", survey, gamma, count, seed
                )
            ]
            for name in PHOTOGRAPHS
        }
        each = ", ".join(f"{name} {sum(hits)}" for name, hits in accurate.items())
        total = share(sum(map(sum, accurate.values())), sum(map(len, accurate.values())))
        print(f"Terrain with {boxes}, fogged in {space}, within ICAO accuracy: {total}; {each}")


if __name__ == "__main__":
    main()
