"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.command_line import NumberRange

if TYPE_CHECKING:
    from edge.nowcast.history import History
    from edge.nowcast.inputs import ModelInputs
    from exporter.archives.reading import Archive

Command = Callable[..., Any]

_SITE_STATION = "fogwatch.site_station"  # a key of click's context, from `load_archive` to `load_inputs`
_INPUT_OPTIONS = {
    ("--neighbour", "neighbours", "ARCHIVE"): "The reports of a station nearby. Repeat it for up to eight.",
    ("--taf", "tafs", "ARCHIVE"): "The site's TAFs, in a CSV column or as text from Ogimet.",
    ("--guidance", "guidance", "TABLE"): "The runs of a weather model for the site, as a guidance table.",
}


class ReadingOption(click.Option):
    """Few archives need these, so --help lists them last."""


_reading_option = functools.partial(click.option, cls=ReadingOption)
_ARCHIVE_PARAMETERS = (
    click.argument(
        "archives",
        metavar="ARCHIVE...",
        nargs=-1,
        required=True,
        type=click.Path(exists=True, path_type=Path),
    ),
    _reading_option(
        "--station",
        "stations",
        metavar="ID",
        multiple=True,
        help="Keep only this station. Repeat it to join several identifiers of one place.",
    ),
    _reading_option(
        "--columns",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A TOML column map, for a CSV file or workbook of your own layout.",
    ),
    _reading_option(
        "--timezone", metavar="ZONE", help="The zone of local times, such as UTC-8 or America/Vancouver."
    ),
    _reading_option(
        "--date-order",
        type=click.Choice(["day-first", "month-first"]),
        help="How to read 01/02/2024, if the file does not show the order.",
    ),
    _reading_option(
        "--month", metavar="YYYY-MM", help="The month in which a file of METARs without dates begins."
    ),
    _reading_option(
        "--keep-rebuilt",
        is_flag=True,
        help="Use the visibility of reports that the Mesonet has rebuilt, which was rounded up to miles.",
    ),
)


def archive_arguments(command: Command) -> Command:
    """Add ARCHIVE... and the reading options. The command gets `load_archive`, which prints the account."""

    @functools.wraps(command)
    def with_loader(archives: tuple[Path, ...], **arguments: Any) -> Any:
        names = ("stations", "columns", "timezone", "date_order", "month", "keep_rebuilt")
        chosen = {name: arguments.pop(name) for name in names}

        def load_archive() -> "Archive":
            from exporter.archives.options import ReadOptions
            from exporter.archives.reading import read_archives

            archive = read_archives(archives, ReadOptions(**chosen))
            click.get_current_context().meta[_SITE_STATION] = archive.station
            print_account(archive)
            return archive

        return command(load_archive=load_archive, **arguments)

    decorated: Command = with_loader
    for parameter in reversed(_ARCHIVE_PARAMETERS):
        decorated = parameter(decorated)
    return decorated


def input_options(command: Command) -> Command:
    """Add --neighbour, --taf and --guidance. The command gets `load_inputs`, to call after `load_archive`."""

    @functools.wraps(command)
    def with_loader(**arguments: Any) -> Any:
        paths = {name: arguments.pop(name) for _, name, _ in _INPUT_OPTIONS}

        def load_inputs(site: "History") -> "ModelInputs":
            from exporter.archives.model_inputs import read_inputs

            station = click.get_current_context().meta.get(_SITE_STATION)
            return read_inputs(site, station, **paths, tell=functools.partial(click.echo, err=True))

        return command(load_inputs=load_inputs, **arguments)

    decorated: Command = with_loader
    existing = click.Path(exists=True, path_type=Path)
    for (flag, name, metavar), explanation in reversed(_INPUT_OPTIONS.items()):
        option = click.option(flag, name, metavar=metavar, multiple=True, type=existing, help=explanation)
        decorated = option(decorated)
    return decorated


def print_account(archive: "Archive") -> None:
    from exporter.dataset.fog_events import describe_fog

    click.echo(archive.account.text(describe_fog(archive.history)), err=True)


def archive_paths() -> tuple[Path, ...]:
    """The running command's ARCHIVE... and other input files, for `atomic_output` to protect."""
    given = click.get_current_context().params
    inputs = (path for _, name, _ in _INPUT_OPTIONS for path in given.get(name, ()))
    return (*given["archives"], *filter(None, map(given.get, ("columns", "config_path"))), *inputs)


def config_option(purpose: str) -> Callable[[Command], Command]:
    """Add --config, with a sentence on what the command takes from it."""
    existing = click.Path(exists=True, dir_okay=False, path_type=Path)
    return click.option("--config", "config_path", type=existing, help=f"The box's site.toml. {purpose}")


learning_option = click.option(
    "--learning/--no-learning",
    default=None,
    help="Whether to correct the forecasts by past outcomes, as the box does. It is on by default.",
)


def position_options(command: Command) -> Command:
    """Add --latitude and --longitude, which are None when left out; see `Archive.position`."""
    for name, limit, sense in (("--longitude", 180, "east"), ("--latitude", 90, "north")):
        explanation = (
            f"The site's {name[2:]}, in degrees {sense}. "
            "You can leave it out if the archive gives it, or names an airport by its ICAO code."
        )
        command = click.option(name, type=NumberRange(-limit, limit), metavar="DEGREES", help=explanation)(
            command
        )
    return command
