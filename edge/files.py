"""Writing a file whole, or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the file's place, with its owner and mode, if the block ends well."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fogwatch-") as directory:
        draft = Path(directory, path.name)
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError, PermissionError):
            old = path.stat()
            draft.chmod(old.st_mode)
            os.chown(draft, old.st_uid, old.st_gid)
        draft.replace(path)
