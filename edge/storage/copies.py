"""Copies of the configurations and bundles that were in use, named by their content."""

import hashlib
import os
from pathlib import Path

from edge.files import write_state_file
from edge.storage.record import RECORD_DIRECTORY

CONFIGURATION, BUNDLE = ".toml", ".fogmodel"


def identity(content: bytes) -> str:
    """For a bundle this is the id that `health` and `nowcast` name."""
    return hashlib.sha256(content).hexdigest()[:12]


def copy_path(storage_directory: Path, content_id: str, suffix: str) -> Path:
    return storage_directory / RECORD_DIRECTORY / "copies" / Path(content_id + suffix).name


def keep_copy(storage_directory: Path, content: bytes, suffix: str, most_bytes: int) -> None:
    """Only the service's user may read it. Past the limit, the copies that were in use longest ago go."""
    path = copy_path(storage_directory, identity(content), suffix)
    path.parent.parent.mkdir(parents=True, exist_ok=True)
    path.parent.mkdir(0o700, exist_ok=True)
    if path.exists() and path.read_bytes() == content:
        os.utime(path)
    else:
        write_state_file(path, content, 0o600)
    others = sorted(set(path.parent.glob(f"*{suffix}")) - {path}, key=lambda other: -other.stat().st_mtime)
    kept_bytes = len(content)
    for other in others:
        kept_bytes += max(other.stat().st_size, 4096)
        if kept_bytes > most_bytes:
            other.unlink()
