"""Replacing a file whole, or not at all.

All of Fogwatch uses this. It is here because `camera` needs it and imports no other package of ours.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """For a user's file: a draft that takes its place, with its owner and mode, if the block ends well.

    A link is followed. The draft has the same suffixes as the file.
    """
    path = path.resolve()
    draft = path.with_name(f".{os.urandom(4).hex()}.{path.name}")
    with _draft_for(path, draft, 0o600 if path.exists() else 0o666) as file:
        yield draft
        with suppress(FileNotFoundError, PermissionError):
            old = path.stat()
            os.fchmod(file.fileno(), old.st_mode)
            os.fchown(file.fileno(), old.st_uid, old.st_gid)


def write_state_file(path: Path, content: bytes, mode: int | None = None) -> None:
    """For a file in the service's own directory. It never writes through a link, so root may call it.

    The draft's name is fixed, so that killed writers cannot fill the disk with drafts.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".partial")
    draft.unlink(missing_ok=True)
    with _draft_for(path, draft, 0o666) as file:
        file.write(content)
        if mode is not None:
            os.fchmod(file.fileno(), mode)


@contextmanager
def _draft_for(path: Path, draft: Path, mode: int) -> Iterator[BinaryIO]:
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
