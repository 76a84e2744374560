import os
import re
import shlex
import time
from functools import partial
from itertools import islice
from pathlib import Path

import click

from edge.command_line import UTC_TIME, NumberRange
from edge.errors import UserError
from exporter.commands.options import print_account

_EARLIEST_S = -1_325_462_400  # 1928, when the Mesonet's archive begins
_KEY_VARIABLE = "FOGWATCH_OPEN_METEO_KEY"


@click.command()
@click.argument("icao")
@click.option("--from", "from_s", type=UTC_TIME, required=True, help="The first day, like 2015-01-01.")
@click.option("--until", "until_s", type=UTC_TIME, help="The day after the last.  [default: now]")
@click.option("--out", type=click.Path(path_type=Path), help="The file to write.  [default: ICAO.csv]")
@click.option(
    "--neighbours",
    type=click.IntRange(0, 8),
    default=0,
    metavar="NUMBER",
    help="Also fetch the reports of this many of the nearest airports, up to eight.",
)
@click.option("--taf", is_flag=True, help="Also fetch the airport's TAFs. They exist for US airports only.")
@click.option(
    "--guidance",
    "model",
    metavar="MODEL",
    help="Also fetch the past runs of this weather model from Open-Meteo, such as ecmwf_ifs.",
)
@click.option(
    "--guidance-delay",
    "delay_h",
    type=NumberRange(0, 24),
    default=7,
    metavar="HOURS",
    help="The time from the start of a run until it is available.  [default: 7]",
)
@click.option(
    "--non-commercial",
    is_flag=True,
    help=f"Declare that you may use Open-Meteo's free service. Otherwise, put your key in {_KEY_VARIABLE}.",
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fogwatch",
    help="The folder in which finished downloads are kept.  [default: ~/.cache/fogwatch]",
)
@click.option(
    "--url",
    envvar="FOGWATCH_IEM_URL",
    default="https://mesonet.agron.iastate.edu/cgi-bin/request/asos.py",
    help="The address of the Mesonet or of a mirror. You can also put it in FOGWATCH_IEM_URL.",
)
@click.option("--guidance-url", metavar="URL", help="The address of an Open-Meteo server of your own.")
def fetch(
    icao: str,
    from_s: float,
    until_s: float | None,
    out: Path | None,
    neighbours: int,
    taf: bool,
    model: str | None,
    delay_h: float,
    non_commercial: bool,
    cache: Path,
    url: str,
    guidance_url: str | None,
) -> None:
    """Download an airport's METAR reports and position from the Iowa Environmental Mesonet.

    Neighbours, TAFs and guidance are written to further files beside the first.
    """
    from exporter.archives import fetching
    from exporter.archives.mesonet import Mesonet, has_tafs
    from exporter.archives.past_runs import PastRuns

    station = icao.strip().upper()
    if not re.fullmatch(r"[A-Z0-9]{3,4}", station):
        raise UserError(f"{icao!r} is not an ICAO code: it has four letters, like LEST")
    if taf and not has_tafs(station.rjust(4, "K")):
        raise UserError(
            f"the Mesonet keeps the TAFs of US airports only: leave out --taf, save those of {station} "
            "as text from ogimet.com, and give that file to train with --taf"
        )
    period, out = _period(from_s, until_s), out or Path(f"{station}.csv")
    mesonet = Mesonet(url, cache)
    past_runs = model and PastRuns(model, guidance_url, os.environ.get(_KEY_VARIABLE), non_commercial, cache)
    tell = partial(click.echo, err=True)

    site = fetching.fetch_reports(mesonet, station, period, out)
    print_account(site)
    tell(f"Wrote {len(site.history):,} reports to {out}")
    inputs: list[str | Path] = []
    for airport in islice(fetching.reporting_neighbours(mesonet, site), neighbours):
        path = fetching.beside(out, airport.icao)
        rows = len(fetching.fetch_reports(mesonet, airport.icao, period, path).history)
        distance_km = airport.distance_km(*site.position())
        tell(f"Wrote {rows:,} reports of {airport.name}, {distance_km:.0f} km away, to {path}")
        inputs += ["--neighbour", path]
    if len(inputs) // 2 < neighbours:
        tell(f"The Mesonet has no further airports that report within {fetching.MAX_NEIGHBOUR_KM} km")
    if taf:
        path = fetching.beside(out, "taf")
        count = fetching.fetch_tafs(mesonet, station.rjust(4, "K"), period, path)
        tell(f"Wrote {count:,} TAFs to {path}" if count else "The Mesonet has no TAFs for that period")
        inputs += ["--taf", path] if count else []
    if past_runs:
        path = fetching.beside(out, "guidance")
        count = fetching.fetch_guidance(past_runs, site, period, round(delay_h * 3600), path)
        none = f"Open-Meteo has no runs of {model} in the last month of that period"
        tell(
            f"Wrote {count:,} runs to {path}. They are from Open-Meteo.com, under CC BY 4.0"
            if count
            else none
        )
        inputs += ["--guidance", path] if count else []
    if inputs:
        tell(
            f"To use them: fogwatch-exporter train {shlex.join(map(str, [out, *inputs]))} --out site.fogmodel"
        )


def _period(from_s: float, until_s: float | None) -> tuple[int, int]:
    now_s = int(time.time())
    period = max(int(from_s), _EARLIEST_S), now_s if until_s is None else min(int(until_s), now_s)
    if period[0] >= period[1]:
        raise UserError("--from must be in the past, and before --until")
    return period
