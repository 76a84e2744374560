"""Passwords, from a file or a systemd credential. No error quotes one."""

import os
from pathlib import Path

from edge.errors import UserError

_MAX_BYTES = 4096


def read_password(path: Path | None, credential: str) -> str | None:
    """The file's text or, without a file, the credential's. The units give a blank credential for none."""
    if path is not None:
        return _read(path)
    directory = os.environ.get("CREDENTIALS_DIRECTORY")
    if directory and Path(directory, credential).exists():
        return _read(Path(directory, credential)) or None
    return None


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise UserError(f"{path} is over {_MAX_BYTES} bytes: it must hold the password alone")
        return content.decode("utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:  # its own message quotes a byte of the password
        raise UserError(f"{path} is not UTF-8 text: save it again") from None
