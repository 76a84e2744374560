"""The verification report's figures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from edge.nowcast.alerts.reasons import duration_words
from exporter.evaluation.target_scores import TargetScores
from exporter.evaluation.verification.alerts import RANKS, AlertHindcast, AlertScores, Miss, TierScores
from exporter.evaluation.verification.importance import Importance
from exporter.reports.figures import (
    BLUE,
    FULL_WIDTH_IN,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    new_figure,
    plot,
)

NAMES = {
    "model": "Fogwatch",
    "persistence": "Persistence",
    "markov": "Markov chain",
    "climatology": "Climatology",
    "trend": "TREND",
    "model_beside_trend": "Fogwatch, same reports",
    "taf": "TAF",
    "taf_worst": "TAF with TEMPO and PROB",
    "model_beside_taf": "Fogwatch, same cases",
}
_LOOKS = {
    "model": (BLUE, "o-"),
    "persistence": (ORANGE, "s--"),
    "markov": (GREY, "x:"),
    "climatology": (GREEN, "^:"),
    "trend": (PURPLE, "D"),
    "taf": (RED, "v-."),
    "taf_worst": (RED, "v:"),
}
_LEVEL_COLOURS = {"watch": "#f7e08c", "warning": "#f2a65a", "active": "#b23c00"}
_LEAD_COLOURS = ("#0b2c54", "#9a5fd0", "#2aa7b8")
_LEAST_BIN_CASES = 10
_HOURS_BEFORE, _HOURS_AFTER = 5, 5


def _figure(height_in: float, **margins: float) -> Figure:
    """With set margins: working them out would draw each of these many panels twice."""
    figure = Figure((FULL_WIDTH_IN, height_in))
    figure.subplots_adjust(**margins)
    return figure


@plot
def event_skill(targets: list[TargetScores]) -> Figure:
    figure = _figure(7.0, left=0.06, right=0.965, bottom=0.07, top=0.96, hspace=0.24, wspace=0.17)
    (csi, brier), (reliability, performance) = figure.subplots(2, 2, height_ratios=(2, 3))
    _by_lead(csi, targets, "csi", "CSI by lead")
    csi.set_ylim(bottom=0)
    csi.legend(ncols=2, fontsize=8)
    _by_lead(brier, targets, "brier_skill", "Brier skill over the Markov chain, by lead")
    # Persistence can lie far below, and would flatten the line that matters.
    lowest = np.fmin.reduce([0, *(target.scores["model"].brier_skill.low for target in targets)])
    brier.set_ylim(bottom=max(brier.get_ylim()[0], min(lowest, -0.5)))
    shown = [targets[i] for i in sorted({len(targets) // 6, len(targets) // 2, len(targets) - 1})]
    _reliability(reliability, shown)
    _performance(performance, shown)
    return figure


def _by_lead(axes: Axes, targets: list[TargetScores], score: str, title: str) -> None:
    for name, (colour, style) in _LOOKS.items():
        points = [
            (i, getattr(target.scores[name], score))
            for i, target in enumerate(targets)
            if name in target.scores
        ]
        if points:
            x, value, low, high = np.array([(i, e.value, e.low, e.high) for i, e in points]).T
            axes.plot(x, value, style, color=colour, label=NAMES[name], zorder=3 if name == "model" else 2)
            if name == "model":
                axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set_xticks(range(len(targets)), [duration_words(target.lead_min) for target in targets])
    axes.set_title(title)


def _reliability(axes: Axes, targets: list[TargetScores]) -> None:
    axes.plot((0, 1), (0, 1), color=GREY, linewidth=0.8)
    for target, colour in zip(targets, _LEAD_COLOURS, strict=False):
        bins = [b for b in target.reliability if b.cases >= _LEAST_BIN_CASES]
        said = [b.probability for b in bins]
        axes.vlines(
            said, [b.frequency.low for b in bins], [b.frequency.high for b in bins], colour, alpha=0.4
        )
        seen = [b.frequency.value for b in bins]
        axes.plot(said, seen, color=colour, label=duration_words(target.lead_min))
        axes.scatter(said, seen, 5 * np.log10([b.cases for b in bins]) ** 2, colour, clip_on=False, zorder=3)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Forecast probability", ylabel="Observed frequency")
    axes.set_title("Reliability")
    axes.legend(loc="upper left")


def _performance(axes: Axes, targets: list[TargetScores]) -> None:
    for csi in np.arange(1, 10) / 10:
        success = np.geomspace(csi, 1, 30)
        axes.plot(success, 1 / (1 / csi + 1 - 1 / success), color=GREY, linewidth=0.5, alpha=0.5)
        axes.text(1.01, csi, f"{csi:.1f}", color=GREY, fontsize=7, va="center")
    axes.text(1.01, 0.98, "CSI", color=GREY, fontsize=7, va="center")
    for bias in (0.5, 1, 2):
        axes.plot((0, 1), (0, bias), ":", color=GREY, linewidth=0.7)
    markers = {"climatology": "^", "trend": "D", "persistence": "s", "model": "o"}
    for target, colour in zip(targets, _LEAD_COLOURS, strict=False):
        axes.plot(
            [1 - point.far for point in target.curve], [point.pod for point in target.curve], color=colour
        )
        for name, marker in markers.items():
            if scores := target.scores.get(name):
                fill = colour if name == "model" else "white"
                axes.plot(
                    1 - scores.far.value, scores.pod.value, marker, color=colour, mfc=fill, ms=7, zorder=3
                )
    for name, marker in markers.items():
        if name in targets[0].scores:
            axes.plot([], [], marker, color=INK, mfc=INK if name == "model" else "white", label=NAMES[name])
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Success ratio (1 − FAR)", ylabel="POD", title="Performance")
    axes.grid(False)
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1.05, 0.99),
        ncols=4,
        fontsize=7,
        columnspacing=0.4,
        handletextpad=0,
    )


@plot
def watch_cost(alerts: AlertScores) -> Figure:
    figure = new_figure(height_in=3.3)
    by_episodes, by_time = figure.subplots(1, 2, sharey=True)
    model = {f"{fraction:g}": tier for fraction, tier in alerts.by_watch_fraction.items()}
    rule = {f"{limit_m / 1000:g} km": tier for limit_m, tier in alerts.by_mist_limit_m.items()}

    def point(axes: Axes, tier: TierScores) -> tuple[float, float]:
        cost = tier.false_episodes_a_month.value if axes is by_episodes else 100 * tier.time_in_force_share
        return cost, 100 * tier.announced_share.value

    for axes in (by_episodes, by_time):
        for tiers, colour, style, offset, label in (
            (model, BLUE, "o-", (-18, 7), "Fogwatch, by watch_fraction"),
            (rule, ORANGE, "s--", (5, -11), "No model: visibility under a limit"),
        ):
            points = [point(axes, tier) for tier in tiers.values()]
            if points:
                axes.plot(*zip(*points, strict=True), style, color=colour, label=label)
            for text, at in zip(tiers, points, strict=True):
                axes.annotate(text, at, offset, textcoords="offset points", color=colour, fontsize=8)
        axes.plot(*point(axes, alerts.watch), "o", color=INK, mfc="none", ms=11, label="This setting")
        axes.set(xlim=(0, 1.05 * axes.get_xlim()[1]), ylim=(0, 108))
    by_episodes.set(xlabel="False episodes a month", ylabel="Onsets announced, %")
    by_time.set_xlabel("Share of the fog-free time under alert, %")
    by_time.legend(loc="lower right")
    return figure


@plot
def misses(worst: list[Miss], alerts: AlertHindcast) -> Figure:
    rows = (len(worst) + 1) // 2
    height_in = 0.4 + 2.3 * rows
    figure = _figure(
        height_in,
        left=0.055,
        right=0.945,
        bottom=0.3 / height_in,
        top=1 - 0.65 / height_in,
        hspace=0.36,
        wspace=0.28,
    )
    for index, miss in enumerate(worst):
        _miss(figure.add_subplot(rows, 2, index + 1), miss, alerts)
    lines = [line for axes in figure.axes[:2] for line in axes.lines]
    levels = [Patch(color=colour, label=level.capitalize()) for level, colour in _LEVEL_COLOURS.items()]
    figure.legend(handles=[*lines, *levels], loc="upper center", ncols=6)
    return figure


def _miss(axes: Axes, miss: Miss, alerts: AlertHindcast) -> None:
    hindcast, lead_min = alerts.hindcast, alerts.target.leads_min[-1]
    onset_s = miss.onset.timestamp()
    span_s = onset_s - 3600 * _HOURS_BEFORE, onset_s + 3600 * _HOURS_AFTER
    rows = slice(*np.searchsorted(hindcast.time_s, (span_s[0], span_s[1] + 1)))
    time_s, rank = hindcast.time_s[rows], alerts.levels.rank[rows]
    axes.plot(time_s, np.clip(alerts.metres[rows], 40, 10_000), ".-", color=INK, label="Observed")
    axes.axhline(alerts.event.threshold_m, color=RED, linewidth=0.9, linestyle="--", label="Threshold")
    widths_s = np.minimum(np.diff(time_s, append=time_s[-1] + hindcast.cadence_s), hindcast.longest_gap_s)
    for level, colour in _LEVEL_COLOURS.items():
        bars = np.column_stack((time_s, widths_s))[rank == RANKS[level]].tolist()
        axes.broken_barh(
            bars, (0.93, 0.07), color=colour, linewidth=0.5, transform=axes.get_xaxis_transform()
        )
    hours_s = np.arange(-(-span_s[0] // 7200) * 7200, span_s[1] + 1, 7200)
    axes.set(yscale="log", xlim=span_s, ylim=(35, 20_000))
    axes.set_xticks(hours_s, [f"{int(s // 3600 % 24):02}:00" for s in hours_s])
    axes.set_yticks((100, 1000, 10_000), ("100 m", "1 km", "10 km"))
    axes.minorticks_off()
    lasted = f"{miss.duration_min} min" if miss.duration_min < 120 else f"{miss.duration_min / 60:.0f} h"
    axes.set_title(f"{miss.onset:%Y-%m-%d %H:%M}: {lasted}, down to {miss.lowest_m:.0f} m")
    chance = axes.twinx()
    probability = hindcast.probability(alerts.target.event, lead_min)[rows]
    chance.plot(time_s, probability, color=BLUE, label=f"Chance of it {duration_words(lead_min)} later")
    chance.set_ylim(0, 1.12)
    chance.set_yticks((0, 0.5, 1), ("0", "50 %", "100 %"), color=BLUE)
    chance.grid(False)


@plot
def importance(groups: list[Importance]) -> Figure:
    rise = 100 * np.array([list(group.brier_rise.values()) for group in groups])
    figure = new_figure(height_in=0.5 + 0.27 * len(groups))
    axes = figure.add_subplot()
    shade = PowerNorm(0.5, 0, max(rise.max(), 1), clip=True)
    axes.pcolormesh(rise, cmap="Blues", norm=shade, edgecolors="white")
    for (row, column), value in np.ndenumerate(rise):
        colour = "white" if shade(value) > 0.5 else INK
        axes.text(column + 0.5, row + 0.5, f"{value:+z.1f} %", color=colour, ha="center", va="center")
    axes.set_xticks(np.arange(rise.shape[1]) + 0.5, map(duration_words, groups[0].brier_rise))
    axes.set_yticks(np.arange(len(groups)) + 0.5, [group.features for group in groups])
    axes.tick_params(length=0, labelcolor=INK, labeltop=True, labelbottom=False)
    axes.invert_yaxis()
    axes.grid(False)
    axes.spines[:].set_visible(False)
    return figure
