"""Puts a backup onto a box. Nothing is deleted: what is in the way is moved aside."""

import itertools
import json
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec

from edge.config.loading import load_config
from edge.config.tables import Config
from edge.errors import UserError
from edge.files import replacing
from edge.storage import backup
from edge.storage.backup import CONFIG_MEMBER, DATA_FOLDER, MANIFEST_MEMBER, STORED_FOLDERS, Manifest
from edge.storage.instance_lock import InstanceLock
from edge.storage.store import STORE_NAME

_MOST_TEXT_BYTES = 2**20
_ASIDE = "before-restore"
_KNOWN_SUFFIXES = (".fogmodel", ".jpg", ".jpeg", ".png", ".bmp", ".pem", ".crt")
_DIRECTORY_KEY = re.compile(
    r"""^([ \t]*(?:storage\.)?directory[ \t]*=[ \t]*)("(?:[^"\\]|\\.)*"|'[^']*')""", re.M
)
_STORAGE_TABLE = re.compile(r"^[ \t]*\[[ \t]*storage[ \t]*\].*\n?", re.M)


def restore_backup(path: Path, config_path: Path, replace: bool) -> list[str]:
    """All is checked before anything is written. Returns what the user should know."""
    config_path = config_path.absolute()
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive, path)
            config_path.parent.mkdir(parents=True, exist_ok=True)
            text, config = _configuration(archive, config_path)
            directory = config.storage.directory
            entries = _data_entries(archive, path)
            directory.mkdir(0o750, parents=True, exist_ok=True)
            lock = InstanceLock(directory)
            lock.acquire()
            try:
                _check_room(archive, directory, replace)
                if damaged := archive.testzip():
                    raise zipfile.BadZipFile(f"{damaged} fails its checksum")
                notes = _move_data_aside(directory)
                notes += _restore_files(archive, manifest, config, config_path.parent)
                notes += _put(config_path, text.encode(), _mode(archive.getinfo(CONFIG_MEMBER)))
                _restore_data(archive, entries, directory)
            finally:
                lock.release()
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise UserError(f"{path} is not a backup, or it is damaged or cut short ({error})") from None
    if missing := [str(secret) for secret in backup.named_files(config).secret if not secret.exists()]:
        notes.append(f"A backup holds no secrets. Create these files again: {', '.join(missing)}")
    return [
        f"Restored {manifest.site} as it was at {manifest.time:%Y-%m-%d %H:%M} UTC into {directory}.",
        *notes,
    ]


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    try:
        if (
            max(archive.getinfo(name).file_size for name in (MANIFEST_MEMBER, CONFIG_MEMBER))
            > _MOST_TEXT_BYTES
        ):
            raise KeyError
        content = archive.read(MANIFEST_MEMBER)
        if msgspec.json.decode(content)["format"] > backup.FORMAT_VERSION:
            raise UserError(f"{path} is from a newer Fogwatch: upgrade this box first")
        manifest = msgspec.json.decode(content, type=Manifest)
        for member in manifest.files.values():
            archive.getinfo(member)
    except (KeyError, TypeError, msgspec.DecodeError, UnicodeDecodeError):
        raise UserError(
            f"{path} is a zip file, but not one from `fogwatch backup`, or it is damaged"
        ) from None
    if len(archive.infolist()) < manifest.member_count:
        raise zipfile.BadZipFile(f"it has {len(archive.infolist())} of its {manifest.member_count} files")
    return manifest


def _configuration(archive: zipfile.ZipFile, config_path: Path) -> tuple[str, Config]:
    """The backup's, but with the storage directory that this box's own configuration names, if it has one."""
    text = archive.read(CONFIG_MEMBER).decode(errors="replace")
    config = _load_beside(config_path, text)
    try:
        wanted = load_config(config_path).storage.directory
    except (UserError, FileNotFoundError):
        return text, config
    if wanted.resolve() == config.storage.directory.resolve():
        return text, config
    value = json.dumps(str(wanted), ensure_ascii=False)
    for changed in (
        _DIRECTORY_KEY.sub(lambda key: key[1] + value, text, 1),
        _STORAGE_TABLE.sub(lambda table: f"{table[0].rstrip()}\ndirectory = {value}\n", text, 1),
        f"{text}\n[storage]\ndirectory = {value}\n",
    ):
        with suppress(UserError):
            if (config := _load_beside(config_path, changed)).storage.directory == wanted:
                return changed, config
    raise UserError(
        f"the backup names another storage directory than {config_path}: move that file away first"
    )


def _load_beside(config_path: Path, text: str) -> Config:
    with tempfile.NamedTemporaryFile(dir=config_path.parent, prefix=".backup-", suffix=".toml") as draft:
        draft.write(text.encode())
        draft.flush()
        return load_config(Path(draft.name))


def _data_entries(archive: zipfile.ZipFile, path: Path) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """Folders come before their files, and the history last."""
    entries = {}
    for entry in archive.infolist():
        top, *parts = PurePosixPath(entry.filename).parts or [""]
        if top == DATA_FOLDER and parts:
            if ".." in parts or parts[0] not in (*STORED_FOLDERS, STORE_NAME):
                raise UserError(f"{path} holds {entry.filename!r}, which does not belong in a backup")
            entries[PurePosixPath(*parts)] = entry
    return dict(sorted(entries.items(), key=lambda item: (item[0].name == STORE_NAME, item[0])))


def _check_room(archive: zipfile.ZipFile, directory: Path, replace: bool) -> None:
    if _stored(directory) and not replace:
        raise UserError(f"{directory} already holds a history or a record: add --replace to move them aside")
    needed_mb = sum(entry.file_size for entry in archive.infolist()) / 10**6
    if needed_mb > (free_mb := shutil.disk_usage(directory).free / 10**6):
        raise UserError(f"the backup needs {needed_mb:,.0f} MB, but {directory} has {free_mb:,.0f} MB free")


def _stored(directory: Path) -> list[Path]:
    """The folders themselves stay, with the rights that the installer gave them."""
    patterns = (f"{STORE_NAME}*", *(f"{folder}/*" for folder in STORED_FOLDERS))
    return [path for pattern in patterns for path in directory.glob(pattern)]


def _move_data_aside(directory: Path) -> list[str]:
    if not (stored := _stored(directory)):
        return []
    aside = _unused(directory / _ASIDE)
    aside.mkdir(0o700)
    for path in stored:
        target = aside / path.relative_to(directory)
        target.parent.mkdir(exist_ok=True)
        path.rename(target)
    return [f"What this box had stored is now in {aside}."]


def _restore_files(archive: zipfile.ZipFile, manifest: Manifest, config: Config, home: Path) -> list[str]:
    """Only the files that the configuration names, and outside its folder only where there is none."""
    notes = []
    for path in backup.named_files(config).copied:
        before = (
            Path(manifest.config_directory, path.relative_to(home)) if path.is_relative_to(home) else path
        )
        if (member := manifest.files.get(str(before)) or manifest.files.get(str(path))) is None:
            continue
        content = archive.read(member)
        at_home = path.resolve().is_relative_to(home.resolve())
        if at_home or (not path.exists() and path.suffix.lower() in _KNOWN_SUFFIXES):
            notes += _put(path, content, _mode(archive.getinfo(member)))
        elif not (path.is_file() and path.read_bytes() == content):
            notes.append(f"{path} lies outside {home} and was left as it is. The backup has it as {member}.")
    return notes


def _put(path: Path, content: bytes, mode: int) -> list[str]:
    notes = []
    if path.exists():
        if path.read_bytes() == content:
            return []
        aside = path.rename(_unused(path.with_name(f"{path.name}.{_ASIDE}")))
        notes.append(f"The earlier {path.name} is now {aside}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.chmod(mode)
        draft.write_bytes(content)
    if mode & 0o004 == 0:
        notes.append(f"As on the old box, not everyone may read {path}: check that the service can.")
    return notes


def _restore_data(
    archive: zipfile.ZipFile, entries: dict[PurePosixPath, zipfile.ZipInfo], directory: Path
) -> None:
    """Each file gets its old mode at most, and the owner of the folder that it is in."""
    for name, entry in entries.items():
        path = directory / name
        if not path.resolve().is_relative_to(directory.resolve()):
            raise UserError(f"{path} leads out of {directory} through a link: remove the link")
        if entry.is_dir():
            if path.is_dir():
                continue
            path.mkdir(_mode(entry) | 0o700, parents=True)
        else:
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _mode(entry))
            with os.fdopen(descriptor, "wb") as target, archive.open(entry) as source:
                shutil.copyfileobj(source, target, 2**20)
        with suppress(PermissionError):
            folder = path.parent.stat()
            os.lchown(path, folder.st_uid, folder.st_gid)
    os.sync()


def _mode(entry: zipfile.ZipInfo) -> int:
    return entry.external_attr >> 16 & (0o777 if entry.is_dir() else 0o666) | 0o600


def _unused(path: Path) -> Path:
    candidates = (Path(f"{path}-{number}") for number in itertools.count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
