"""`fogwatch camera check`: the landmarks' trials in chosen frames or in the record, counted and worded."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from camera.appraisal import appraise
from camera.results import Light, State
from camera.settings import View
from camera.trust.ledger import FINDINGS
from camera.trust.trials import Weather, trials

_ADVICE: dict[Weather, str] = {
    "fog": "Look for dirt or something nearer in its box, and check its distance.",
    "clear": "Check that it is still there and that its box fits it.",
}
_OTHER_CAUSE: dict[Weather, str] = {
    "fog": "No nearer landmark was hidden, so the sensor may have been dirty or in a patch of fog.",
    "clear": "No farther landmark was seen, so this may have been fog that the sensor missed.",
}


class Look(NamedTuple):
    """One view at one moment."""

    label: str  # the frame's name, or the sweep's time
    direction: dict[str, Any]  # as in the `camera` payload
    mor_m: float | None


@dataclass
class _Count:
    tried: int = 0
    failed: int = 0
    confirmed: int = 0
    last_failure: str = ""


class SurveyCheck:
    def __init__(self, views: Sequence[View]) -> None:
        self._views = {view.direction: view for view in views}
        self._counts: dict[tuple[str, str, float], dict[tuple[Light, Weather], _Count]] = {
            (view.direction, mark.name, mark.distance_m): defaultdict(_Count)
            for view in views
            for mark in view.landmark
        }
        self._distrusted: dict[tuple[str, str, float], str] = {}
        self.looks: Counter[str] = Counter()

    def add(self, look: Look) -> None:
        """A landmark that has since been renamed, removed or given another distance is passed over."""
        direction, light = look.direction["direction"], look.direction["light"]
        if direction not in self._views:
            return
        self.looks["no sensor" if look.mor_m is None else "used" if light else "not judged"] += 1
        marks = look.direction["landmarks"]
        keys = [(direction, mark["name"], mark["distance_m"]) for mark in marks]
        for key, mark in zip(keys, marks, strict=True):
            if (mark.get("reason") or "").startswith("distrusted"):
                self._distrusted[key] = look.label
        if look.mor_m is None:
            return
        found: list[tuple[float, State]] = [(mark["distance_m"], mark["state"]) for mark in marks]
        for trial in trials(found, light, look.mor_m):
            if keys[trial.landmark] in self._counts:
                count = self._counts[keys[trial.landmark]][light, trial.weather]
                count.tried += 1
                if trial.failed:
                    count.failed += 1
                    count.confirmed += trial.confirmed
                    count.last_failure = look.label

    def findings(self) -> Iterator[tuple[bool, str]]:
        """Sentences, each with whether it calls for a change to the survey."""
        for direction, view in self._views.items():
            for mark, box in zip(view.landmark, appraise(view).boxes, strict=True):
                key = direction, mark.name, mark.distance_m
                title = f"{direction}, {mark.name} ({mark.distance_m:g} m):"
                if mark.night and box.night_problem:
                    yield True, f"{title} it is of no use by night. {box.night_problem}"
                if mark.day and box.day_problem:
                    yield True, f"{title} it is of no use by day. {box.day_problem}"
                if key in self._distrusted:
                    yield True, f"{title} the service did not believe it, last at {self._distrusted[key]}."
                for (light, weather), count in sorted(self._counts[key].items()):
                    if count.failed:
                        yield _finding(title, light, weather, count)

    def summary(self) -> str:
        tried = Counter(
            weather for counts in self._counts.values() for weather in {weather for _, weather in counts}
        )
        text = (
            f"Pictures compared with the sensor: {self.looks['used']}. "
            f"Landmarks tried in fog: {tried['fog']} of {len(self._counts)}. "
            f"Landmarks tried in clear air: {tried['clear']}."
        )
        if self.looks["no sensor"]:
            text += f" Left out, as the sensor was silent or doubted: {self.looks['no sensor']}."
        if self.looks["not judged"]:
            text += f" Left out, as the camera could not judge them: {self.looks['not judged']}."
        return text


def _finding(title: str, light: Light, weather: Weather, count: _Count) -> tuple[bool, str]:
    text = (
        f"{title} by {light} it was {FINDINGS[weather]} in {count.failed} of {count.tried} pictures, "
        f"last in {count.last_failure}."
    )
    if 2 * count.failed < count.tried:
        return False, f"{text} Patchy fog can explain so few."
    return True, f"{text} {_ADVICE[weather]}" + ("" if count.confirmed else f" {_OTHER_CAUSE[weather]}")
