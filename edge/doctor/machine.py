"""The clock, the disk, the model and the files that hold secrets."""

import os
import shutil
import sqlite3
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from edge.clock import utc
from edge.config.tables import Config
from edge.core.model import objections
from edge.doctor.findings import Finding
from edge.service.model_watcher import runtime_problem
from edge.storage.backup import named_files
from edge.storage.model_loading import load_model
from edge.storage.salvage import DAMAGED_PATTERN
from edge.storage.store import STORE_NAME, NewerStoreError, Store
from edge.system import clock_synchronised

_LEAST_FREE_MB = 100  # a warning ahead of the point at which the service stops logging its inputs


def check_clock(config: Config) -> Finding:
    now = f"{utc(time.time()):%Y-%m-%d %H:%M} UTC"
    if clock_synchronised():
        return Finding("ok", "clock", f"{now}, synchronised")
    if config.clock.trust == "always":
        return Finding("warning", "clock", f"{now}, trusted but not synchronised: check that it is right")
    remedy = (
        "run `sudo timedatectl set-ntp true` or, if the box has a battery clock and no time server, "
        'write trust = "always" under [clock]'
    )
    return Finding(
        "fault", "clock", f"{now}, not synchronised, so the box cannot tell day from night: {remedy}"
    )


def check_storage(config: Config, user: str) -> Iterator[Finding]:
    """It leaves nothing behind, not even the directory."""
    directory = config.storage.directory
    give = f"`sudo chown -R {user}: {directory}`"
    try:
        nearest = next(path for path in (directory, *directory.parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        remedy = f"make it, then run {give}" if isinstance(error, PermissionError) else "check the disk"
        yield Finding("fault", "storage", f"cannot write in {directory} ({error.strerror}): {remedy}")
        return
    free_mb = shutil.disk_usage(nearest).free // 10**6
    if locked := next(_locked_files(directory), None):
        yield Finding("fault", "storage", f"{user} cannot write {locked}: run {give}")
    elif problem := _history_problem(directory / STORE_NAME):
        yield Finding("fault", "storage", problem)
    elif free_mb < _LEAST_FREE_MB:
        remedy = "free some space, or lower record_mb or input_log_mb"
        yield Finding("fault", "storage", f"only {free_mb} MB free in {directory}: {remedy}")
    else:
        yield Finding("ok", "storage", f"{free_mb:,} MB free in {directory}")
    for damaged in sorted(directory.glob(DAMAGED_PATTERN)):
        remedy = "move it off the box, and replace the SD card soon"
        yield Finding("warning", "storage", f"{damaged} was set aside as damaged: {remedy}")


def _locked_files(directory: Path) -> Iterator[Path]:
    for pattern in (f"{STORE_NAME}*", "inputs", "camera", "camera/*", "record", "record/*"):
        for path in directory.glob(pattern):
            if not os.access(path, os.R_OK | os.W_OK) and path.exists():
                yield path


def _history_problem(path: Path) -> str | None:
    try:
        if path.exists():
            if not path.stat().st_size:
                raise sqlite3.DatabaseError("the file is empty")
            with closing(Store(path, read_only=True)) as store:
                if damage := store.damage():
                    raise sqlite3.DatabaseError(damage)
    except NewerStoreError as error:
        return str(error)
    except sqlite3.Error as error:
        return f"cannot read {path} ({error}): restart the service, which keeps all that can be read"
    return None


def check_model(config: Config) -> Finding:
    if problem := runtime_problem():
        return Finding("fault", "model", problem)
    try:
        model = load_model(config)
    except ValueError as error:
        return Finding("fault", "model", str(error))
    if model.nowcaster and (found := objections(config, model.nowcaster)):
        return Finding("warning", "model", "; ".join(found))
    return Finding("ok", "model", f"{model.health.name} passes its self-check")


def check_secrets(config: Config) -> Iterator[Finding]:
    for path in named_files(config).secret:
        if path == config.mqtt.certificate_file and config.mqtt.key_file:
            continue
        with suppress(OSError):  # the part that needs the file reports that
            if _open_to_all(path):
                text = f"every user can read {path}: give it the service's group, and `chmod 640` it"
                yield Finding("warning", "configuration", text)


def _open_to_all(path: Path) -> bool:
    reachable = all(parent.stat().st_mode & stat.S_IXOTH for parent in path.resolve().parents)
    return reachable and bool(path.stat().st_mode & stat.S_IROTH)
