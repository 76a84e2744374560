"""Tables as output files."""

import gzip
import lzma
from pathlib import Path
from typing import TextIO

from edge.errors import UserError


def open_compressed(path: Path) -> TextIO:
    """Open a CSV file for writing, compressed if its name ends in .gz or .xz."""
    if path.suffix.lower() in (".xlsx", ".xls", ".zip"):
        raise UserError(f"the output is CSV, not {path.suffix}: end its name in .csv, .csv.gz or .csv.xz")
    if path.suffix == ".xz":
        return lzma.open(path, "wt", encoding="utf-8", newline="", preset=2)
    if path.suffix == ".gz":
        return gzip.open(path, "wt", encoding="utf-8", newline="", compresslevel=6)
    return path.open("w", encoding="utf-8", newline="")
