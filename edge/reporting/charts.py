"""The report's plot: values, probabilities and states over one time axis, as SVG."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from edge.clock import utc
from edge.met.units import FOOT_M
from edge.nowcast.history import Floats, Times
from edge.reporting.markup import element
from edge.reporting.series import NOT_RUNNING, MinuteSeries, States, runs

_LEFT, _WIDTH, _RIGHT = 84, 960, 26
_STRIP_HEIGHT = 18
_SHADE = "#e2d9f3"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
_DISTANCES = {
    "mor_1min_m": "MOR",
    "visibility_m": "Visibility",
    "rvr_m": "RVR",
    "camera_minimum_m": "Camera minimum",
}
# From the best to the worst, with the fill and the share of the strip's height.
_STATES = {
    "No alert, or LVP off": (("none", "off"), "#cfe3d8", 0.25),
    "Unknown, or not running": (("unknown", NOT_RUNNING), "#8d98a3", 1.0),
    "Watch, or prepare": (("watch", "prepare"), "#e9c53b", 0.5),
    "Warning": (("warning",), "#ee8a2d", 0.75),
    "Active, or LVP in force": (("active", "in_force"), "#9c2500", 1.0),
}
_TICKS_S = (
    60,
    300,
    600,
    1800,
    3600,
    7200,
    3 * 3600,
    6 * 3600,
    12 * 3600,
    *(86_400 * days for days in (1, 2, 7, 30, 91, 365)),
)


def period_chart(series: MinuteSeries, period: slice, alerts: list[str]) -> Element:
    """Where one point stands for many minutes it shows the worst of them, so that no short fog disappears."""
    chart = _Chart(series.time_s[period])
    distances = {label: series.worst(name, period) for name, label in _DISTANCES.items()}
    metre_ticks: dict[float, str] = {50: "50 m", 300: "300 m", 1000: "1 km", 5000: "5 km", 20_000: "20 km"}
    if any((metres < 50).any() for metres in distances.values()):
        metre_ticks = {10: "≤ 10 m", **metre_ticks}
    chart.add_lines(distances, metre_ticks, 190, np.log, np.fmin)
    ceiling_ft = {"Ceiling": series.worst("ceiling_m", period) / FOOT_M}
    chart.add_lines(
        ceiling_ft, {50: "≤ 50 ft", 200: "200 ft", 1000: "1000 ft", 5000: "5000 ft"}, 100, np.log, np.fmin
    )
    chances = {f"Probability for {name}": series.probabilities[name][period] for name in alerts}
    chart.add_lines(chances, {0: "0 %", 0.5: "50 %", 1: "100 %"}, 100, np.asarray, np.fmax)
    chart.add_legend({label: fill for label, (_, fill, _) in _STATES.items()})
    for name in alerts:
        chart.add_strip(name, series.levels[name][period])
    chart.add_strip("LVP state", series.lvp[period])
    chart.add_shade(
        "No connection to the broker, so the tower did not receive this", series.problems["broker"][period]
    )
    return chart.svg()


class _Chart:
    def __init__(self, time_s: Times) -> None:
        self._time_s = time_s
        self._firsts = np.unique(np.arange(_WIDTH) * len(time_s) // _WIDTH)  # of each point's minutes
        self._x = _LEFT + _WIDTH * np.append(self._firsts, len(time_s)) / len(time_s)
        self._y = 0.0
        self._foot = 24  # the height under the plot
        self._parts: list[Element] = []

    def add_legend(self, colours: dict[str, str]) -> None:
        x, self._y = _LEFT, self._y + 30
        for label, colour in colours.items():
            self._parts.append(element("rect", x=x, y=self._y - 18, width=11, height=11, fill=colour))
            self._parts.append(element("text", label, x=x + 15, y=self._y - 8))
            x += 36 + 7 * len(label)

    def add_lines(
        self,
        lines: dict[str, Floats],
        ticks: dict[float, str],
        height: int,
        scale: Callable[[Floats], Floats],
        worst: np.ufunc,
    ) -> None:
        lines = {label: values for label, values in lines.items() if np.isfinite(values).any()}
        if not lines:
            return
        colours = {label: _COLOURS[index % len(_COLOURS)] for index, label in enumerate(lines)}
        self.add_legend(colours)
        marks = np.array(list(ticks), float)
        low, high = scale(marks[[0, -1]])

        def y_of(values: Floats) -> Floats:
            share = (scale(np.clip(values, marks[0], marks[-1])) - low) / (high - low)
            return np.asarray(self._y + height * (1 - share)).round(1)

        for y, label in zip(y_of(marks), ticks.values(), strict=True):
            self._parts.append(element("path", d=f"M{_LEFT} {y}h{_WIDTH}", class_="grid"))
            self._parts.append(element("text", label, x=_LEFT - 6, y=y + 4, text_anchor="end"))
        for label, values in reversed(lines.items()):
            y = y_of(worst.reduceat(values, self._firsts))
            steps = "".join(
                f"M{self._x[first]:.1f} {y[first]}"
                + "".join(f"V{y[i]}H{self._x[i + 1]:.1f}" for i in range(first, end))
                for first, end in runs(np.isfinite(y))
                if np.isfinite(y[first])
            )
            self._parts.append(
                element("path", d=steps, stroke=colours[label], class_="line", aria_label=label)
            )
        self._y += height

    def add_strip(self, label: str, states: States) -> None:
        looks = list(_STATES.values())
        ranks = np.ones(len(states), int)
        for rank, (names, _, _) in enumerate(looks):
            for name in names:
                ranks[states == name] = rank
        worst = np.maximum.reduceat(ranks, self._firsts)
        self._y += _STRIP_HEIGHT + 4
        self._parts.append(element("text", label, x=_LEFT - 6, y=self._y - 3, text_anchor="end"))
        for first, end in runs(worst):
            _, fill, share = looks[worst[first]]
            x, height = self._x[first], _STRIP_HEIGHT * share
            box = {
                "x": f"{x:.1f}",
                "y": self._y - height,
                "width": f"{self._x[end] - x:.1f}",
                "height": height,
            }
            self._parts.append(element("rect", fill=fill, **box))

    def add_shade(self, label: str, shaded: NDArray[np.bool_]) -> None:
        """Behind all that has been added, with its legend under the time axis."""
        points = np.logical_or.reduceat(shaded, self._firsts)
        for first, end in runs(points):
            if points[first]:
                box = {"x": f"{self._x[first]:.1f}", "width": f"{self._x[end] - self._x[first]:.1f}"}
                self._parts.insert(
                    0, element("rect", y=30, height=self._y - 26, fill=_SHADE, aria_label=label, **box)
                )
        if points.any():
            axis_y, self._y = self._y, self._y + 20
            self.add_legend({label: _SHADE})
            self._y, self._foot = axis_y, 50

    def svg(self) -> Element:
        size = f"0 0 {_LEFT + _WIDTH + _RIGHT} {self._y + self._foot}"
        label = "Visibility, RVR, ceiling, probabilities and alert levels over the period"
        return element("svg", [*self._time_axis(), *self._parts], viewBox=size, role="img", aria_label=label)

    def _time_axis(self) -> Iterator[Element]:
        first_s, span_s = int(self._time_s[0]), 60 * len(self._time_s)
        step_s = next((step_s for step_s in _TICKS_S if span_s / step_s <= 16), _TICKS_S[-1])
        for time_s in range(first_s + -first_s % step_s, first_s + span_s, step_s):
            x = round(_LEFT + _WIDTH * (time_s - first_s) / span_s, 1)
            pattern = "%H:%M" if time_s % 86_400 else "%d %b" if step_s < 30 * 86_400 else "%b %Y"
            yield element("path", d=f"M{x} 30V{self._y + 4}", class_="grid")
            yield element("text", utc(time_s).strftime(pattern), x=x, y=self._y + 18, text_anchor="middle")
