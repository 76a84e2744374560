"""Sweeps with a deadline. The work happens in a child process, which is killed when it overruns."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from camera.aggregate import summarise
from camera.results import Sweep, unknown_direction
from edge.cameras.messages import Setup, ViewReply, ViewRequest, receive, send
from edge.config.camera import CameraSettings

_REAP_S = 2  # a process stuck in a driver outlives even SIGKILL
_MOST_NAMED = 5  # landmarks in one problem
_COMPARABLE_INTERVALS = 3  # an older sweep says nothing about fog closing in


class SweepOutcome(Struct, frozen=True):
    sweep: Sweep
    pictures: dict[str, bytes]
    fault: str | None
    survey_problem: str | None = None  # the landmarks that are not believed, or suspect


class CameraSupervisor:
    """One thread sweeps; any thread may close."""

    def __init__(
        self, settings: CameraSettings, latitude: float, longitude: float, state_directory: Path | None
    ) -> None:
        self._settings = settings
        self._setup = Setup(settings, latitude, longitude, state_directory)
        self._sweeping = threading.Lock()
        self._starting = threading.Lock()
        self._closed = False
        self._child: _Child | None = None
        self._previous: Sweep | None = None
        self._previous_s = 0.0
        self._first_index = 0
        self._survey_problems: dict[str, list[str]] = {}

    def sweep(self, time_s: float, sensor_mor_m: float | None, clock_trusted: bool) -> SweepOutcome:
        """Never raises, and returns within `sweep_deadline_s`. What was not measured is unknown."""
        views = self._settings.view
        deadline_s = time.monotonic() + self._settings.sweep_deadline_s
        order = [*range(self._first_index, len(views)), *range(self._first_index)]
        replies: dict[int, ViewReply] = {}
        for index in order:
            if time.monotonic() >= deadline_s:
                self._first_index = index  # so that a slow sweep does not always miss the same views
                break
            request = ViewRequest(
                index, not replies, time_s=time_s if clock_trusted else None, sensor_mor_m=sensor_mor_m
            )
            replies[index] = self._ask(request, deadline_s)

        late = ViewReply(fault=f"the sweep ran out of its {self._settings.sweep_deadline_s:g} s")
        answers = [(view, replies.get(index, late)) for index, view in enumerate(views)]
        results = [
            answer.result or unknown_direction(view, f"camera: {answer.fault}") for view, answer in answers
        ]
        span_s = _COMPARABLE_INTERVALS * max(self._settings.interval_s, self._settings.sweep_deadline_s)
        sweep = summarise(results, self._previous if 0 <= time_s - self._previous_s <= span_s else None)
        self._previous, self._previous_s = sweep, time_s

        faults: dict[str, list[str]] = {}
        for view, answer in answers:
            if answer.fault:
                faults.setdefault(answer.fault, []).append(view.direction)
            else:
                self._survey_problems[view.direction] = answer.survey_problems
        return SweepOutcome(
            sweep,
            {view.direction: answer.picture for view, answer in answers if answer.picture},
            "; ".join(f"{', '.join(names)}: {fault}" for fault, names in faults.items()) or None,
            self._survey_problem(),
        )

    def _survey_problem(self) -> str | None:
        problems = [f"{name}: {text}" for name, texts in self._survey_problems.items() for text in texts]
        if len(problems) > _MOST_NAMED:
            problems[_MOST_NAMED:] = [f"and {len(problems) - _MOST_NAMED} more"]
        return f"{'; '.join(problems)}. Run `fogwatch camera check`" if problems else None

    def capture(self, view_index: int) -> bytes:
        """One frame of a view, unjudged. Raises OSError with the reason."""
        reply = self._ask(ViewRequest(view_index, begins_sweep=True, measure=False), float("inf"))
        if reply.fault:
            raise OSError(reply.fault)
        return reply.picture

    def close(self) -> None:
        with self._starting:
            self._closed = True
            if child := self._child:
                child.interrupt()
        with self._sweeping:
            self._discard_child()

    def _ask(self, request: ViewRequest, sweep_deadline_s: float) -> ViewReply:
        deadline_s = min(time.monotonic() + self._settings.view_deadline_s, sweep_deadline_s)
        with self._sweeping:
            try:
                if self._child and self._child.process.poll() is not None:
                    self._discard_child()  # it died between sweeps, which need cost nothing
                with self._starting:
                    if self._closed:
                        return ViewReply(fault="the camera is shut down")
                    fresh = self._child is None
                    child = self._child = self._child or _Child()
                child.channel.settimeout(max(deadline_s - time.monotonic(), 0.001))
                if fresh:
                    send(child.channel, self._setup)
                    request.begins_sweep = True
                send(child.channel, request)
                return receive(child.channel, ViewReply, deadline_s)
            except TimeoutError:
                self._discard_child()
                return ViewReply(fault="the camera process overran its deadline and was stopped")
            except (OSError, EOFError, ValueError) as failure:
                if self._child is None:
                    return ViewReply(fault=f"the camera process cannot start: {failure}")
                return ViewReply(fault=f"the camera process crashed with status {self._discard_child()}")

    def _discard_child(self) -> int | None:
        with self._starting:
            child, self._child = self._child, None
        return child.end() if child else None


class _Child:
    def __init__(self) -> None:
        self.channel, far_channel = socket.socketpair()
        environment = {
            name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
        }
        environment |= {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "OPENCV_FOR_THREADS_NUM": "1",
        }
        with far_channel:
            try:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "edge.cameras.child", str(far_channel.fileno())],
                    pass_fds=[far_channel.fileno()],
                    stdin=subprocess.PIPE,  # never written: the child dies when it closes
                    stdout=subprocess.DEVNULL,
                    env=environment,
                    process_group=0,  # Ctrl-C is for the parent
                )
            except OSError:
                self.channel.close()
                raise

    def interrupt(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.channel.shutdown(socket.SHUT_RDWR)

    def end(self) -> int | None:
        self.interrupt()
        self.channel.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=_REAP_S)
        return self.process.returncode
