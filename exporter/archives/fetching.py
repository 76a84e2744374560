"""What `fetch` writes: a file for the site, and one for each neighbour, for the TAFs and for the guidance."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from edge.clock import utc
from edge.errors import UserError
from edge.files import atomic_output
from edge.met.airports import Airport, nearest_airports
from exporter.archives.mesonet import Mesonet, yearly_periods
from exporter.archives.past_runs import PastRuns, run_times, write_guidance
from exporter.archives.reading import Archive, read_archives
from exporter.output import open_compressed

MAX_NEIGHBOUR_KM = 200
_MOST_CANDIDATES = 24
_LAST_DAYS_S = 30 * 86_400

Period = tuple[int, int]
Step = TypeVar("Step")


def beside(out: Path, label: str) -> Path:
    """LEST.csv.xz and `taf` give LEST.taf.csv.xz."""
    stem, dot, endings = out.name.partition(".")
    return out.with_name(f"{stem}.{label}{dot}{endings}")


def fetch_reports(service: Mesonet, station: str, period: Period, out: Path) -> Archive:
    with atomic_output(out) as draft:
        with open_compressed(draft) as file:
            has_reports = False
            for year in _progress(yearly_periods(*period), station, "year"):
                header, _, rows = service.reports(station, *year).decode(errors="replace").partition("\n")
                if rows.strip():
                    file.write(rows if has_reports else f"{header}\n{rows}")
                    has_reports = True
        if not has_reports:
            raise UserError(
                f"the Mesonet has no reports of {station} in that period: check the ICAO code and dates"
            )
        return read_archives([draft])


def reporting_neighbours(service: Mesonet, site: Archive) -> Iterator[Airport]:
    """The airports nearby that still reported in the site's last month, the nearest first."""
    until_s = int(site.history.time_s[-1]) + 60
    from_s = max(until_s - _LAST_DAYS_S, int(site.history.time_s[0]))
    for airport in nearest_airports(*site.position(), _MOST_CANDIDATES, site.station or ""):
        # An airport of another code at the same place is the site itself.
        near = 1 < airport.distance_km(*site.position()) <= MAX_NEIGHBOUR_KM
        if near and service.reports(airport.icao, from_s, until_s).count(b"\n") > 1:
            yield airport


def fetch_tafs(service: Mesonet, station: str, period: Period, out: Path) -> int:
    """Gives the number of TAFs. If there are none, nothing is written."""
    years = _progress(yearly_periods(*period), "TAFs", "year")
    rows = [
        (f"{utc(time_s):%Y-%m-%dT%H:%MZ}", taf)
        for year in years
        for time_s, taf in service.tafs(station, *year)
    ]
    if rows:
        with atomic_output(out) as draft, open_compressed(draft) as file:
            csv.writer(file, lineterminator="\n").writerows([("available_time", "taf"), *rows])
    return len(rows)


def fetch_guidance(service: PastRuns, site: Archive, period: Period, delay_s: int, out: Path) -> int:
    """Gives the number of runs. If there are none, nothing is written."""
    runs = service.runs(*site.position(), _progress(run_times(*period, delay_s), "Guidance", "run"))
    if runs:
        with atomic_output(out) as draft, open_compressed(draft) as file:
            write_guidance(runs, delay_s, file)
    return len(runs)


def _progress(steps: Iterable[Step], title: str, unit: str) -> Iterable[Step]:
    return tqdm(steps, title, unit=unit, leave=False, disable=None)
