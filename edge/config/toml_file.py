"""Reading a TOML file into the tables that describe it."""

import re
import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

from edge.config.errors import ConfigError as ConfigError

MAX_CONFIG_BYTES = 2**20
# tomllib's time and memory grow with the square of the number of parts in a dotted key.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
# Many countries write a thousand as 1.000, which TOML reads as one.
_THOUSANDS = re.compile(r"^[^#\n]*?\b(\w++)(?<=_m|cd) *= *([1-9]\d?)\.(\d\d0)\b", re.MULTILINE)


_Tables = TypeVar("_Tables")


def read_tables(path: Path, tables: type[_Tables]) -> _Tables:
    def beside_file(kind: type, value: object) -> Path:
        if not isinstance(value, str):
            raise TypeError("Expected a path in quotes")
        if "\0" in value:
            raise ConfigError("a path cannot hold the character NUL")
        return path.absolute().parent / value

    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise ConfigError(f"{path}: larger than the 1 MB that a configuration may be")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if _ENDLESS_KEY.search(text):
            raise ConfigError(f"{path}: nested too deeply")
        return msgspec.convert(_parse(path, text), tables, dec_hook=beside_file)
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise ConfigError(f"{path}: nested too deeply") from None
    except msgspec.ValidationError as error:
        from edge.config.advice import explain_invalid  # the service need not hold it in memory

        raise ConfigError(f"{path}: {explain_invalid(error, tables)}") from None


def _parse(path: Path, text: str) -> dict[str, object]:
    for key, whole, rest in _THOUSANDS.findall(text):
        if key != "elevation_m":
            choices = f"{whole}{rest} or {float(f'{whole}.{rest}'):g}"
            raise ConfigError(f"{path}: {key} = {whole}.{rest} can be read in two ways: write {choices}")
    try:
        return tomllib.loads(text)
    except ValueError as error:  # not only TOMLDecodeError: a number may have too many digits
        from edge.config.advice import explain_syntax

        raise ConfigError(f"{path}: {explain_syntax(error, text)}") from None
