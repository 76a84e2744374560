"""The comparison report's figures."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge.nowcast.alerts.reasons import duration_words
from exporter.evaluation.comparison.comparing import Comparison
from exporter.evaluation.comparison.estimates import EstimateScores
from exporter.evaluation.comparison.protocols import OptimismBias
from exporter.evaluation.comparison.ranking import PERSISTENCE, RankedMethod
from exporter.methods.table import DEFAULT_METHOD
from exporter.reports.figures import BLUE, GREY, INK, ORANGE, PURPLE, RED, SKY, new_figure, plot
from exporter.reports.page import number

_COLOURS = {"default": BLUE, "method": INK, "reference": ORANGE}
_MOST_PANELS = 4
_MOST_NUMBERED_TARGETS = 24


def _rows_figure(names: Sequence[str], spare_in: float = 1.1) -> Figure:
    return new_figure(height_in=spare_in + (0.36 if max(map(len, names)) > 34 else 0.25) * len(names))


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    wrapped = [textwrap.fill(name.replace(",", ", ").replace(":", ": "), 38) for name in names]
    wrapped = [f"{name} (default)" if name == DEFAULT_METHOD else name for name in wrapped]
    axes.set_yticks(range(len(names)), wrapped, color=INK)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


@plot
def ranking(methods: Sequence[RankedMethod]) -> Figure:
    names = [method.name for method in methods]
    figure = _rows_figure(names)
    csi, brier = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    persistence = methods[names.index(PERSISTENCE)]
    for row, method in enumerate(methods):
        colour, score, margin = _COLOURS[method.role], method.csi.value, method.csi_less_persistence
        csi.hlines(
            row, *(persistence.csi.value + end for end in (margin.low, margin.high)), colour, alpha=0.5
        )
        csi.plot(score, row, "o", color=colour, markersize=6)
        if method.own:
            csi.plot(method.own.csi, row, "D", color=PURPLE, markerfacecolor="white")
        if method is persistence:  # it lies far off, and would squeeze the others together
            brier.text(0, row, f"\u00a0← {number(method.brier_skill.value)}", color=colour, va="center")
        else:
            brier.hlines(row, method.brier_skill.low, method.brier_skill.high, colour, alpha=0.5)
            brier.plot(method.brier_skill.value, row, "o", color=colour, markersize=6)
    csi.plot([], [], "o", color=INK, label="as a bundle")
    csi.plot([], [], "D", color=PURPLE, markerfacecolor="white", label="by the paper's own rule")
    csi.axvline(persistence.csi.value, color=ORANGE, linestyle="--", linewidth=1, label=PERSISTENCE)
    brier.axvline(0, color=GREY, linewidth=1)
    brier.tick_params(axis="y", length=0)
    csi.set_title("Mean CSI")
    brier.set_title("Mean Brier skill over a two-state chain")
    _name_rows(csi, names)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@plot
def targets(result: Comparison) -> Figure:
    names = [method.name for method in result.ranking]
    csi = np.array([[target.scores.csi for target in method.targets] for method in result.ranking])
    gains = np.delete(csi - csi[names.index(PERSISTENCE)], names.index(PERSISTENCE), axis=0)
    names.remove(PERSISTENCE)
    figure = _rows_figure(names, 0.9)
    panels = figure.subplots(1, len(result.events), sharey=True, squeeze=False)[0]
    for axes, event, block in zip(panels, result.events, np.split(gains, len(panels), axis=1), strict=True):
        axes.pcolormesh(
            *(np.arange(size) for size in block.shape[::-1]), block, cmap="RdBu", vmin=-0.2, vmax=0.2
        )
        for (row, lead), gain in np.ndenumerate(block) if gains.shape[1] <= _MOST_NUMBERED_TARGETS else ():
            colour = "white" if abs(gain) > 0.12 else INK
            axes.text(
                lead,
                row,
                number(100 * gain, 0, abs(gain) >= 0.005),
                color=colour,
                ha="center",
                va="center",
                size=8,
            )
        axes.set_xticks(range(block.shape[1]), result.leads_min, size=8)
        axes.set_title(event)
        axes.tick_params(length=0)
        axes.grid(False)
        axes.spines[:].set_visible(False)
    _name_rows(panels[0], names)
    figure.supxlabel("Lead, minutes", size=9)
    return figure


@plot
def optimism_bias(rows: Sequence[OptimismBias]) -> Figure:
    names = list(dict.fromkeys(row.name for row in rows))
    figure = _rows_figure(names)
    axes = figure.subplots()
    protocols = list(dict.fromkeys(row.protocol for row in rows))
    height = 0.7 / len(protocols)
    for index, (protocol, colour) in enumerate(zip(protocols, (RED, SKY), strict=False)):
        gains = [row.optimism_bias for row in rows if row.protocol == protocol]
        places = np.arange(len(names)) - 0.35 + height * index
        axes.barh(places, gains, height, align="edge", color=colour, label=protocol)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.grid(False, axis="y")
    axes.set_title("Mean CSI gained over time order, on the same rows")
    _name_rows(axes, names)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


@plot
def importance(forests: Sequence[EstimateScores]) -> Figure:
    shown = [scores for scores in forests if scores.name == forests[0].name][:_MOST_PANELS]
    names = sorted(
        {name for scores in shown for name in scores.importance},
        key=lambda name: (-sum(scores.importance.get(name, 0) for scores in shown), name),
    )
    figure = _rows_figure(names, 0.7)
    panels = figure.subplots(1, len(shown), sharey=True, sharex=True, squeeze=False)[0]
    for axes, scores in zip(panels, shown, strict=True):
        axes.barh(range(len(names)), [scores.importance.get(name, 0) for name in names], 0.7, color=BLUE)
        axes.set_title(f"{scores.name}, {duration_words(scores.lead_min)}")
        axes.tick_params(axis="y", length=0)
        axes.grid(False, axis="y")
    _name_rows(panels[0], names)
    return figure
