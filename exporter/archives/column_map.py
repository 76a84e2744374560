"""The TOML file that says what the columns of a user's own CSV file or workbook hold."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from edge.config.advice import explain_invalid
from edge.errors import UserError
from edge.met.quantities import RANGES
from exporter.archives.numbers import find_unit, units_of
from exporter.archives.options import DateOrder
from exporter.archives.zones import find_zone

MAX_MAP_BYTES = 100_000
Name = Annotated[str, Meta(min_length=1, max_length=200)]
Codes = list[float | str] | float | str


class Column(Struct, frozen=True, forbid_unknown_fields=True):
    name: Name
    unit: str | None = None
    missing: Codes = []
    above_range: Codes = []  # codes for more than the instrument can measure
    range_top: Annotated[float, Meta(gt=0)] | None = None  # what they become, in `unit`


class ColumnMap(Struct, frozen=True, forbid_unknown_fields=True):
    time: Name | Annotated[list[Name], Meta(min_length=1, max_length=6)]
    columns: Annotated[dict[str, Column], Meta(min_length=1)]
    timezone: str | None = None
    date_order: DateOrder | None = None
    decimal: Literal[".", ","] | None = None
    missing: Codes = []
    station: Name | None = None
    station_column: Name | None = None
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None
    elevation_m: Annotated[float, Meta(ge=-500, le=6000)] | None = None

    def __post_init__(self) -> None:
        if self.timezone is not None:
            find_zone(self.timezone)
        if (self.latitude is None) != (self.longitude is None):
            raise UserError("give both latitude and longitude, or neither")
        for quantity, column in self.columns.items():
            if quantity == "weather":
                continue
            if quantity not in RANGES:
                raise UserError(f"{quantity} is not a quantity: use one of {', '.join(RANGES)}, weather")
            if column.unit is None:
                raise UserError(f"{quantity} needs a unit: one of {', '.join(units_of(quantity))}")
            find_unit(quantity, column.unit)
            if column.above_range != [] and column.range_top is None:
                raise UserError(
                    f"{quantity} has above_range codes: add range_top, the value that they exceed"
                )

    @property
    def time_columns(self) -> list[str]:
        return [self.time] if isinstance(self.time, str) else self.time


def load_column_map(path: Path) -> ColumnMap:
    try:
        if path.stat().st_size > MAX_MAP_BYTES:
            raise UserError(
                f"a column map is at most {MAX_MAP_BYTES // 1000} kB: --columns takes the TOML file"
            )
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), ColumnMap, strict=False)
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from error
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: {explain_invalid(error, ColumnMap)}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
