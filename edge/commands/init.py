from pathlib import Path
from string import Template

import click

from edge.command_line import NumberRange
from edge.errors import UserError


@click.command()
@click.option("--id", "site_id", help="The site's name in MQTT topics.  [default: the ICAO code, or site]")
@click.option("--icao", help="The airport's ICAO code. It gives the position, and suggests neighbours.")
@click.option("--latitude", type=NumberRange(-90, 90), help="Degrees north. South is negative.")
@click.option("--longitude", type=NumberRange(-180, 180), help="Degrees east. West is negative.")
@click.option(
    "--elevation-m",
    type=NumberRange(-450, 6000),
    help="The height of the barometer above sea level, in metres.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="site.toml",
    show_default=True,
    help="The file to write. An existing file is never replaced.",
)
def init(
    site_id: str | None,
    icao: str | None,
    latitude: float | None,
    longitude: float | None,
    elevation_m: float | None,
    out: Path,
) -> None:
    """Write a site.toml with comments, for you to fill in."""
    from edge.collect.suggestions import EXAMPLE_NEIGHBOUR, describe_airport
    from edge.config.tables import SiteSettings

    icao_line, neighbours = '# icao = "LEST"', EXAMPLE_NEIGHBOUR
    if icao:
        airport, neighbours = describe_airport(icao)
        icao, icao_line = airport.icao, f'icao = "{airport.icao}"'
        latitude = airport.latitude if latitude is None else latitude
        longitude = airport.longitude if longitude is None else longitude
    if site_id is None:
        site_id = icao.lower() if icao else "site"
    SiteSettings(site_id, 0, 0)  # checks the id
    # What was not given stays a comment: a made-up position would put the sun in the wrong place.
    position = {"latitude": latitude, "longitude": longitude, "elevation_m": elevation_m}
    lines = {
        key: f"# {key} = 0.0" if value is None else f"{key} = {value}" for key, value in position.items()
    }
    template = Template(
        (Path(__file__).parent.parent / "config/site.template.toml").read_text(encoding="utf-8")
    )
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(template.substitute(lines, id=site_id, icao=icao_line, neighbours=neighbours.strip()))
    except FileExistsError:
        raise UserError(f"{out} exists already: edit it, or choose another --out") from None
    missing = "latitude, longitude and " if latitude is None or longitude is None else ""
    click.echo(
        f"Wrote {out}. Fill in {missing}the sensor's table, which `fogwatch probe PORT` prints.", err=True
    )
