"""The mechanics behind every simulated protocol: a head that takes time to turn, and what it then sees."""

import itertools
import time

import cv2
import numpy as np

_noise_seeds = itertools.count()


class Mount:
    """Pan is clockwise and tilt upwards. Preset n is at pan 90 * (n - 1)."""

    def __init__(self, pan=0.0, travel_s=0.6):
        self.presets = {number: (90.0 * (number - 1), 0.0) for number in range(1, 5)}
        self.travel_s = travel_s
        self.stuck = False
        self.zoom = None
        self._from = self._to = (pan, 0.0)
        self._since_s = self._skipped_s = 0

    def now_s(self):
        return time.monotonic() + self._skipped_s

    def skip(self, duration_s):
        """Stands in for `time.sleep`: the head turns on as if that time had passed."""
        self._skipped_s += duration_s

    @property
    def angles(self):
        share = min((self.now_s() - self._since_s) / self.travel_s, 1)
        return tuple(start + (end - start) * share for start, end in zip(self._from, self._to, strict=True))

    def turn(self, pan=None, tilt=None):
        if not self.stuck:
            goal = self._to[0] if pan is None else pan % 360, self._to[1] if tilt is None else tilt
            self._from, self._since_s, self._to = self.angles, self.now_s(), goal

    def recall(self, number):
        if number in self.presets:
            self.turn(*self.presets[number])

    def picture(self):
        """A JPEG whose brightness tells the pan."""
        noise = np.random.default_rng(next(_noise_seeds)).normal(0, 2, (96, 128, 1))
        pixels = np.repeat(30 + self.angles[0] / 2 + noise, 3, axis=2).round().astype(np.uint8)
        return cv2.imencode(".jpg", pixels)[1].tobytes()


def pan_shown(frame):
    return (cv2.imdecode(np.frombuffer(frame, np.uint8), cv2.IMREAD_GRAYSCALE).mean() - 30) * 2
