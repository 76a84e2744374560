"""TAFs in the form of guidance: a run for each TAF, with a row at each time at which anything changes.

A row holds until the next row of its run. The last row is all NaN, at the end of the validity.
"""

import math
from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from edge.met.taf import Period, Taf
from edge.met.taf_conditions import Conditions
from edge.nowcast.inputs import Guidance

COLUMNS = (
    "visibility_m",
    "ceiling_m",
    "worst_visibility_m",  # with the TEMPO, PROB and BECMG groups that are in progress
    "worst_ceiling_m",
    "worst_probability",  # of the group that is worst; 1 if none is worse than the prevailing conditions
    "wind_speed_ms",
    "wind_direction_deg",
    "fog",
)
Row = tuple[float, ...]
_UNKNOWN: Row = (math.nan,) * len(COLUMNS)


def taf_guidance(tafs: Iterable[tuple[float, Taf]]) -> Guidance:
    """From pairs of the time at which a TAF became available, and the TAF. They may be in any order."""
    runs, sizes, valid_s, values = [], [], array("q"), array("d")
    for available_s, taf in _replacing_each_other(tafs):
        rows = taf_rows(taf)
        runs.append((taf.issued_s, available_s))
        sizes.append(len(rows))
        for time_s, row in rows:
            valid_s.append(time_s)
            values.extend(row)
    run_s, known_s = np.array(runs, np.int64).reshape(-1, 2).T
    table = np.array(values, np.float64).reshape(-1, len(COLUMNS)).T.copy()
    columns = dict(zip(COLUMNS, table, strict=True))
    return Guidance(run_s.repeat(sizes), known_s.repeat(sizes), np.array(valid_s, np.int64), columns)


def _replacing_each_other(tafs: Iterable[tuple[float, Taf]]) -> Iterator[tuple[int, Taf]]:
    """Without NIL reports, repeats, and TAFs that arrived after a newer one."""
    timed = [(math.ceil(available_s), taf) for available_s, taf in tafs if not taf.nil]
    timed.sort(key=lambda pair: (pair[0], _precedence(pair[1])))
    latest = None
    for available_s, taf in dict(timed).items():
        if latest is None or (_precedence(taf) >= _precedence(latest) and taf != latest):
            latest = taf
            yield available_s, taf


def _precedence(taf: Taf) -> tuple[int, bool, int]:
    return taf.issued_s, taf.amended, taf.correction


def taf_rows(taf: Taf) -> list[tuple[int, Row]]:
    """Each time at which the forecast changes, with the values of COLUMNS from then on."""
    if not taf.periods:
        return [(taf.issued_s, _UNKNOWN)]
    passing = [period for period in taf.periods if period.kind != "FM"]
    # The change of a BECMG group is certain only at the end of its period.
    lasting = [(period.until_s, period) for period in passing if period.kind == "BECMG"]
    lasting += [(period.from_s, period) for period in taf.periods if period.kind == "FM"]
    lasting.sort(key=lambda change: change[0])
    times_s = {period.from_s for period in taf.periods}.union([period.until_s for period in passing])
    rows: list[tuple[int, Row]] = []
    prevailing, replaced_s, done = Conditions(), taf.from_s, 0
    for time_s in sorted(times_s - {taf.until_s}):
        while done < len(lasting) and lasting[done][0] <= time_s:
            period = lasting[done][1]
            done += 1
            if period.kind == "FM":
                prevailing, replaced_s = period.conditions, time_s
            elif period.until_s > replaced_s or period.from_s == period.until_s:
                prevailing = prevailing.changed_by(period.conditions)
        row = _row(prevailing, [period for period in passing if period.from_s <= time_s < period.until_s])
        if not rows or row != rows[-1][1]:
            rows.append((time_s, row))
    return [*rows, (taf.until_s, _UNKNOWN)]


def _row(prevailing: Conditions, passing: list[Period]) -> Row:
    visibility_m = math.nan if prevailing.visibility_m is None else prevailing.visibility_m
    ceiling_m = math.nan if prevailing.ceiling_m is None else prevailing.ceiling_m
    direction_deg, speed_ms, _ = prevailing.wind or (None, None, None)
    worst_visibility_m, worst_ceiling_m, fog = visibility_m, ceiling_m, prevailing.has_fog
    visibility_probability = ceiling_probability = None
    for period in sorted(passing, key=lambda period: -period.probability) if passing else ():
        change = period.conditions
        if change.visibility_m is not None and change.visibility_m < worst_visibility_m:
            worst_visibility_m, visibility_probability = change.visibility_m, period.probability
        if change.ceiling_m is not None and (
            change.ceiling_m < worst_ceiling_m or math.isnan(change.ceiling_m)
        ):
            worst_ceiling_m, ceiling_probability = change.ceiling_m, period.probability
        fog = fog or change.has_fog
    return (
        visibility_m,
        ceiling_m,
        worst_visibility_m,
        worst_ceiling_m,
        visibility_probability or ceiling_probability or 1.0,
        math.nan if speed_ms is None else speed_ms,
        math.nan if direction_deg is None else direction_deg,
        float(fog),
    )
