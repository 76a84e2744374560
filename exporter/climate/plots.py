"""The climate report's figures."""

import calendar
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter1d

from edge.met import sun
from edge.nowcast.history import Floats
from exporter.climate.conditions import SPREAD, WIND
from exporter.climate.episodes import FogType
from exporter.climate.fluctuation import Scaling
from exporter.climate.frequency import Seasons, Years
from exporter.climate.record import ClimateRecord
from exporter.climate.roses import Rose
from exporter.reports.figures import (
    BLUE,
    FULL_WIDTH_IN,
    GREEN,
    GREY,
    HALF_WIDTH_IN,
    INK,
    ORANGE,
    PURPLE,
    SKY,
    new_figure,
    plot,
)

_FORMATION_COLOURS = {
    "Precipitation": GREEN,
    "Stratus-lowering": PURPLE,
    "Radiation": ORANGE,
    "Advection": BLUE,
    "Other": "#aab3bc",
}
_DARK_TO_LIGHT = ("#0b2c54", BLUE, SKY, "#b9def5", "#dcecf7")
_LENGTH_LIMITS_H = (1, 2, 3, 6, 12, 24)


def class_names(limits: Sequence[float], unit: str) -> list[str]:
    """Of the classes up to each limit."""
    return [f"under {limits[0]} {unit}", *(f"{low} to {high} {unit}" for low, high in pairwise(limits))]


def _percent_axis(axis: Any, most_steps: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(most_steps, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}\u00a0%")


@plot
def calendar_of_fog(seasons: Seasons, position: tuple[float, float] | None) -> Figure:
    figure = new_figure(height_in=5.2)
    (hours, key), (grid, months) = figure.subplots(2, 2, width_ratios=(5, 1.2), height_ratios=(1, 3.2))
    colours = colormaps["Blues"].with_extremes(bad="#c9ced3")
    image = grid.pcolormesh(
        np.arange(25) - 0.5, np.arange(13) - 0.5, seasons.by_month_and_hour, cmap=colours, vmin=0
    )
    grid.set(xticks=range(0, 24, 2), xlabel="Hour, UTC", xlim=(-0.5, 23.5), ylim=(11.5, -0.5))
    grid.set_yticks(range(12), calendar.month_abbr[1:])
    grid.grid(False)
    if position:
        month, hour = np.meshgrid(np.linspace(-0.5, 11.5, 49), np.linspace(-0.5, 23.5, 97), indexing="ij")
        elevation = sun.elevation_deg(np.floor((month + 0.5) * 30.44) * 86_400 + hour * 3600, *position)
        grid.contour(hour, month, elevation, [0], colors=ORANGE, linewidths=1.6)

    hours.bar(range(24), seasons.by_hour, color=BLUE)
    hours.set(xlim=grid.get_xlim(), xticks=[])
    _percent_axis(hours.yaxis)
    months.barh(range(12), seasons.by_month, color=BLUE)
    months.set(ylim=grid.get_ylim(), yticks=[])
    _percent_axis(months.xaxis, 3)
    key.set_axis_off()
    scale = figure.colorbar(image, cax=key.inset_axes((0, 0.45, 1, 0.16)), orientation="horizontal")
    scale.ax.set_title("Time in fog")
    _percent_axis(scale.ax.xaxis, 4)
    return figure


@plot
def fog_by_year(years: Years, threshold_m: int) -> Figure:
    figure = new_figure(height_in=3.2)
    axes = figure.subplots()
    names = class_names((*years.limits_m, threshold_m), "m")
    bottoms = years.hours.cumsum(axis=1) - years.hours
    for density, colour in enumerate(_DARK_TO_LIGHT[: len(names)]):
        bars = axes.bar(years.years, years.hours[:, density], 0.7, bottoms[:, density], color=colour)
        for bar in np.array(bars, object)[~years.whole]:
            bar.set(hatch="///", edgecolor="white", linewidth=0, alpha=0.55)
    handles = [Patch(color=colour, label=name) for name, colour in zip(names, _DARK_TO_LIGHT, strict=False)]
    if not years.whole.all():
        handles.append(
            Patch(facecolor=GREY, edgecolor="white", hatch="///", alpha=0.55, label="incomplete year")
        )
    if years.trend:
        numbers, slope = years.years[years.whole], years.trend[0] / 10
        level = np.median(years.hours[years.whole].sum(axis=1) - slope * numbers)
        axes.plot(numbers, level + slope * numbers, "--", color=ORANGE, linewidth=2)
    margin = max(0.7, (8 - len(years.years)) / 2)
    axes.set(ylabel="Hours of fog", xlim=(years.years[0] - margin, years.years[-1] + margin), ylim=(0, None))
    axes.set_xticks(years.years[:: len(years.years) // 24 + 1])
    axes.grid(False, axis="x")
    figure.legend(handles=handles, loc="outside upper right", ncols=len(handles))
    return figure


@plot
def episode_lengths(lengths_h: Floats, formations: list[FogType]) -> Figure:
    figure = new_figure(height_in=3.3)
    counts, lasting = figure.subplots(1, 2)
    limits = _LENGTH_LIMITS_H
    names = [f"up to {limits[0]}", *(f"{a} to {b}" for a, b in pairwise(limits))]
    names.append(f"over {limits[-1]}")
    stacked = np.zeros(len(names))
    for name, lengths in {kind.name: kind.lengths_h for kind in formations}.items() or [("", lengths_h)]:
        episodes = np.bincount(np.searchsorted(limits, lengths - 1e-6), minlength=len(names))
        counts.bar(names, episodes, bottom=stacked, color=_FORMATION_COLOURS.get(name, BLUE), label=name)
        stacked += episodes
    counts.set(title="Episodes by length", xlabel="Hours", ylim=(0, 1.05 * stacked.max()))
    counts.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    counts.grid(False, axis="x")
    if formations:
        counts.legend()
    lasting.ecdf(lengths_h, complementary=True, color=BLUE, linewidth=2)
    lasting.set(title="Episodes that last longer", xlabel="Hours since onset", ylim=(0, 1.02))
    lasting.set_xlim(0, 1.05 * np.quantile(lengths_h, 0.99))
    _percent_axis(lasting.yaxis)
    return figure


@plot
def distributions(record: ClimateRecord, quantities: dict[str, tuple[Floats, float]]) -> Figure:
    """Each quantity comes with the width over which to smooth it: bins would beat against reporting steps."""
    rows = (len(quantities) + 1) // 2
    figure = new_figure(height_in=2.4 * rows + 0.2)
    for index, (name, (values, width)) in enumerate(quantities.items()):
        axes, known = figure.add_subplot(rows, 2, index + 1), np.isfinite(values)
        groups = {"Fog": known & record.fog, "No fog": known & ~record.fog}
        ends = [np.quantile(values[chosen], (0.002, 0.995)) for chosen in groups.values() if chosen.any()]
        low = 0 if name in (WIND, SPREAD) else np.min(ends) - 2 * width
        edges = np.linspace(low, np.max(ends) + 2 * width, 161)
        centres, step = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
        for (label, chosen), colour in zip(groups.items(), (BLUE, INK), strict=True):
            if chosen.any():
                shares = np.histogram(values[chosen], edges, weights=record.hours[chosen])[0]
                density = gaussian_filter1d(shares / record.hours[chosen].sum() / step, width / step)
                axes.plot(centres, density, color=colour, linewidth=1.5, label=label)
                axes.fill_between(centres, density, color=colour, alpha=0.35 if label == "Fog" else 0.05)
        axes.set(title=name, xlim=(edges[0], edges[-1]), ylim=(0, None), yticks=[])
        axes.spines["left"].set_visible(False)
    figure.axes[0].legend()
    return figure


@plot
def rose_row(roses: list[Rose], classes: list[str], darkest_first: bool) -> Figure:
    figure = Figure((FULL_WIDTH_IN, 3.4))
    figure.subplots_adjust(left=0.03, right=0.97, bottom=0.27, top=0.85, wspace=0.3)
    colours = _DARK_TO_LIGHT[: len(classes)][:: 1 if darkest_first else -1]
    for index, rose in enumerate(roses):
        _rose(figure.add_subplot(1, len(roses), index + 1, projection="polar"), rose, colours)
    handles = [Patch(color=colour, label=name) for name, colour in zip(classes, colours, strict=True)]
    figure.legend(handles=handles, loc="lower center", ncols=len(classes))
    return figure


def _rose(axes: Any, rose: Rose, colours: Sequence[str]) -> None:
    top = max(rose.shares.sum(axis=1).max(), 0.01)
    axes.set(theta_zero_location="N", theta_direction=-1, ylim=(0, 1.02 * top))
    sector = 2 * np.pi / len(rose.shares)
    bottoms = rose.shares.cumsum(axis=1) - rose.shares
    for shares, bottom, colour in zip(rose.shares.T, bottoms.T, colours, strict=True):
        axes.bar(sector * np.arange(len(shares)), shares, 0.88 * sector, bottom, color=colour)
    axes.set_xticks(np.radians([0, 90, 180, 270]), ["N", "E", "S", "W"])
    axes.tick_params(axis="x", pad=-2)
    axes.tick_params(axis="y", labelsize=7)
    _percent_axis(axes.yaxis, 4)
    emptiest = (rose.shares.sum(axis=1) + np.roll(rose.shares.sum(axis=1), -1)).argmin()
    axes.set_rlabel_position(np.degrees(sector * (emptiest + 0.5)))
    axes.spines["polar"].set_visible(False)
    axes.set_title(rose.title, loc="center", y=1.12)
    note = f"{rose.observations:,} observations".replace(",", "\u202f")
    if not np.isnan(rose.mean):
        note += f", mean {rose.mean:.1f} m/s\n{100 * rose.undirected:.0f} % calm or variable"
    axes.text(0.5, -0.14, note, transform=axes.transAxes, ha="center", va="top", color=GREY, fontsize=8)


@plot
def fluctuation_curve(scaling: Scaling, step_h: int) -> Figure:
    figure = new_figure(HALF_WIDTH_IN, 3.7)
    axes: Axes = figure.subplots()
    hours = step_h * scaling.scales
    axes.loglog(hours, scaling.fluctuation, "o", color=INK, markersize=3.5, zorder=3)
    if scaling.crossover is None:
        axes.plot(hours, scaling.fitted, color=BLUE, label=f"exponent {scaling.short_exponent:.2f}")
    else:
        crossover = round(scaling.crossover)
        for side, exponent, colour in (
            (scaling.scales <= crossover, scaling.short_exponent, ORANGE),
            (scaling.scales >= crossover, scaling.long_exponent, BLUE),
        ):
            axes.plot(
                hours[side],
                scaling.fitted[side],
                color=colour,
                linewidth=2.5,
                label=f"exponent {exponent:.2f}",
            )
        axes.axvline(step_h * crossover, color=GREY, linewidth=1, label=f"crossover, {step_h * crossover} h")
    no_memory = scaling.fluctuation[0] * np.sqrt(hours / hours[0])
    axes.plot(hours, no_memory, ":", color=GREY, label="no memory, exponent 0.5")
    axes.set(xlabel="Window, hours", ylabel="Fluctuation")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    axes.legend()
    return figure
