"""One stop of a sweep: face the view, capture a frame there, and measure it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from camera.analyser import Conditions, ViewAnalyser
from camera.results import DirectionResult
from camera.settings import View, VisionSettings


class SweepStop:
    """`facing` holds the camera on the view, and raises OSError if it never arrives or does not stay."""

    def __init__(
        self,
        view: View,
        settings: VisionSettings,
        learned_directory: Path | None,
        capture: Callable[[], bytes],
        facing: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._view = view
        self._settings = settings
        self._learned_directory = learned_directory
        self._capture = capture
        self._facing = facing
        self._analyser: ViewAnalyser | None = None

    def capture(self) -> bytes:
        with self._facing():
            return self._capture()

    def survey_problems(self) -> list[str]:
        return self._analyser.survey_problems() if self._analyser else []

    def measure(self, frame: bytes, conditions: Conditions) -> tuple[DirectionResult, bytes]:
        """The result and its annotated picture."""
        if self._analyser is None:  # late, so that a bad reference costs only its view, until it is mended
            self._analyser = ViewAnalyser(self._view, self._settings, self._learned_directory)
        return self._analyser.measure_and_annotate(frame, conditions)
