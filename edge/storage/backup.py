"""One zip file with all that a new box needs to carry on, except the secrets."""

import os
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from edge.clock import utc
from edge.config.loading import load_config
from edge.config.tables import Config
from edge.errors import UserError
from edge.files import atomic_output
from edge.storage.input_log import LOG_DIRECTORY
from edge.storage.record import ACKNOWLEDGEMENT_DIRECTORY, RECORD_DIRECTORY
from edge.storage.salvage import salvage_into
from edge.storage.store import STORE_NAME, Store
from edge.system import software_version

FORMAT_VERSION = 1
MANIFEST_MEMBER = "backup.json"
CONFIG_MEMBER = "site.toml"
DATA_FOLDER = "data"
STORED_FOLDERS = (RECORD_DIRECTORY, ACKNOWLEDGEMENT_DIRECTORY, LOG_DIRECTORY, "camera")

_HISTORY_MEMBER = f"{DATA_FOLDER}/{STORE_NAME}"
_PACKED_ALREADY = (".gz", ".jpg", ".png", ".fogmodel")


class Manifest(Struct, frozen=True):
    format: int
    software: str
    time: datetime
    site: str
    config_directory: str
    files: dict[str, str]  # members, by the path that the configuration named
    member_count: int  # a zip file's index has no checksum, and damage to it can hide members


class NamedFiles(NamedTuple):
    """The files that a configuration names."""

    copied: list[Path]
    secret: list[Path]


def named_files(config: Config) -> NamedFiles:
    """A file counts as a secret unless it is known not to be one."""
    copied = [config.model.bundle, config.mqtt.ca_file]
    if camera := config.camera:
        copied += [path for view in camera.view for path in view.reference]
        copied += [login.certificate_file for login in (camera.login, *camera.login_for.values())]
    paths = dict.fromkeys(_paths(config))
    folders = (config.storage.directory, camera and camera.folder)
    public = [path for path in paths if path in copied and not _holds_a_key(path)]
    return NamedFiles(public, [path for path in paths if path not in public and path not in folders])


def write_backup(config_path: Path, out: Path) -> list[str]:
    """The service may be running. Returns what the user should know."""
    config = load_config(config_path)
    directory, files = config.storage.directory, named_files(config)
    _check_target(out, config_path, directory, files)
    notes = []
    members = {path: f"files/{number}-{path.name}" for number, path in enumerate(files.copied, 1)}
    for path in [path for path in members if not path.is_file()]:
        notes.append(f"{path} is named in the configuration but does not exist, so it is not in the backup.")
        del members[path]
    umask = os.umask(0o077)  # the backup holds files that only the service may read
    try:
        with atomic_output(out) as draft, zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            for path, member in {config_path: CONFIG_MEMBER, **members}.items():
                _add(archive, path.resolve(), member)
            if (directory / STORE_NAME).exists():
                notes += _add_history(archive, directory / STORE_NAME, draft.parent)
            else:
                notes.append(f"There is no history in {directory} yet.")
            for path in (path for folder in STORED_FOLDERS for path in _walk(directory / folder)):
                with suppress(FileNotFoundError):  # the service has just dropped it as too old
                    _add(archive, path, f"{DATA_FOLDER}/{path.relative_to(directory)}")
            manifest = Manifest(
                FORMAT_VERSION,
                software_version(),
                utc(round(time.time())),
                config.site.id,
                str(config_path.absolute().parent),
                {str(path): member for path, member in members.items()},
                len(archive.infolist()) + 1,
            )
            archive.writestr(MANIFEST_MEMBER, msgspec.json.format(msgspec.json.encode(manifest)))
            if out.exists():
                _check_earlier(out, archive, config.site.id)
                out.chmod(0o600)  # the new file takes the old one's mode
    finally:
        os.umask(umask)
    if files.secret:
        notes.append(f"Secrets are not in the backup. Keep these safe: {', '.join(map(str, files.secret))}")
    return notes


def _check_target(out: Path, config_path: Path, directory: Path, files: NamedFiles) -> None:
    target = out.resolve()
    read = (config_path, *files.copied, *files.secret, *(directory / name for name in STORED_FOLDERS))
    if any(target.is_relative_to(path.resolve()) for path in read):
        raise UserError(f"--out {out} is among the files that are backed up: choose another place")
    if target.exists() and not (target.is_file() and (not target.stat().st_size or _contents(target))):
        raise UserError(f"--out {out} exists and is not an earlier backup: choose another name")


def _contents(path: Path) -> tuple[str, int] | None:
    """The site of a backup, and the size of its history."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(MANIFEST_MEMBER) as manifest:
            return msgspec.json.decode(manifest.read(2**20))["site"], _history_bytes(archive)
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, RuntimeError, msgspec.DecodeError):
        return None


def _history_bytes(archive: zipfile.ZipFile) -> int:
    return sum(entry.file_size for entry in archive.infolist() if entry.filename == _HISTORY_MEMBER)


def _check_earlier(out: Path, new: zipfile.ZipFile, site_id: str) -> None:
    """A new box, or one that has lost its card, must not replace the backup that could restore it."""
    earlier_id, earlier_bytes = _contents(out) or (site_id, 0)
    if earlier_id != site_id:
        raise UserError(f"--out {out} is a backup of the site {earlier_id!r}: choose another name")
    if earlier_bytes > 1.25 * _history_bytes(new):  # a full history's size varies a little
        raise UserError(f"--out {out} holds more history than this box has now: choose another name")


def _add_history(archive: zipfile.ZipFile, path: Path, scratch: Path) -> list[str]:
    notes = []
    with tempfile.TemporaryDirectory(dir=scratch, prefix=".history-") as folder:
        copy = Path(folder, STORE_NAME)
        try:
            if not path.stat().st_size:
                raise sqlite3.DatabaseError("the file is empty")
            with closing(Store(path, read_only=True)) as store:
                store.copy_to(copy)
        except sqlite3.Error as error:  # it is damaged, or on a read-only disk
            copy = Store.new_draft(copy)
            try:
                rows = salvage_into(copy, path)
            except sqlite3.Error as failure:
                raise OSError(f"cannot copy the history into {scratch}: {failure}") from None
            notes.append(f"{path} cannot be copied as it is ({error}); its {rows:,} readable rows are kept.")
        copy.chmod(path.stat().st_mode & 0o666)
        _add(archive, copy, _HISTORY_MEMBER)
    return notes


def _add(archive: zipfile.ZipFile, path: Path, member: str) -> None:
    if path.is_dir():
        archive.write(path, member)
        return
    # Root may be reading a directory in which the service can write, so no link is followed.
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as source:
        entry = zipfile.ZipInfo.from_file(path, member, strict_timestamps=False)
        if path.suffix not in _PACKED_ALREADY:
            entry.compress_type = zipfile.ZIP_DEFLATED
        with archive.open(entry, "w") as target:
            shutil.copyfileobj(source, target, 2**20)


def _walk(path: Path) -> Iterator[Path]:
    if path.is_symlink() or path.suffix == ".partial" or not (path.is_file() or path.is_dir()):
        return
    yield path
    with suppress(FileNotFoundError, NotADirectoryError):
        for child in sorted(path.iterdir()):
            yield from _walk(child)


def _paths(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, Struct):
        yield from _paths(msgspec.structs.astuple(value))
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _paths(part)


def _holds_a_key(path: Path) -> bool:
    """A certificate's file may hold its private key too."""
    try:
        return (
            path.suffix not in _PACKED_ALREADY and path.is_file() and b"PRIVATE KEY-----" in path.read_bytes()
        )
    except OSError:
        return False
