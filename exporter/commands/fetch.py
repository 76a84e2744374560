import os
import re
import time
from pathlib import Path

import click

from edge.command_line import UTC_TIME
from edge.errors import UserError
from exporter.commands.options import print_account

_EARLIEST_S = -1_325_462_400  # 1928, when the Mesonet's archive begins


@click.command()
@click.argument("icao")
@click.option("--from", "from_s", type=UTC_TIME, required=True, help="The first day, like 2015-01-01.")
@click.option("--until", "until_s", type=UTC_TIME, help="The day after the last.  [default: now]")
@click.option("--out", type=click.Path(path_type=Path), help="The file to write.  [default: ICAO.csv]")
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fogwatch",
    help="Where finished years are kept.  [default: ~/.cache/fogwatch]",
)
@click.option(
    "--url",
    envvar="FOGWATCH_IEM_URL",
    default="https://mesonet.agron.iastate.edu/cgi-bin/request/asos.py",
    help="The address of the service or of a mirror; also FOGWATCH_IEM_URL.",
)
def fetch(icao: str, from_s: float, until_s: float | None, out: Path | None, cache: Path, url: str) -> None:
    """Download an airport's METAR reports and position from the Iowa Environmental Mesonet."""
    from tqdm import tqdm

    from edge.files import atomic_output
    from exporter.archives.mesonet import Mesonet, yearly_periods
    from exporter.archives.reading import read_archives
    from exporter.output import open_compressed

    station = icao.strip().upper()
    if not re.fullmatch(r"[A-Z0-9]{3,4}", station):
        raise UserError(f"{icao!r} is not an ICAO code: it has four letters, like LEST")
    now_s = int(time.time())
    from_s, until_s = max(int(from_s), _EARLIEST_S), now_s if until_s is None else min(int(until_s), now_s)
    if from_s >= until_s:
        raise UserError("--from must be in the past, and before --until")
    out = out or Path(f"{station}.csv")
    service = Mesonet(url, cache)
    with atomic_output(out) as draft:
        with open_compressed(draft) as file:
            has_reports = False
            for period in tqdm(
                yearly_periods(from_s, until_s), station, unit="year", leave=False, disable=None
            ):
                header, _, rows = service.reports(station, *period).decode(errors="replace").partition("\n")
                if rows.strip():
                    file.write(rows if has_reports else f"{header}\n{rows}")
                    has_reports = True
        if not has_reports:
            raise UserError(
                f"the Mesonet has no reports of {station} in that period: check the ICAO code and dates"
            )
        archive = read_archives([draft])
    print_account(archive)
    click.echo(f"Wrote {len(archive.history):,} reports to {out}", err=True)
