"""Only one service, or one restore, may work in a storage directory."""

import fcntl
import os
from pathlib import Path

from edge.errors import UserError


class InstanceLock:
    """The kernel holds it on the directory itself, so it ends with its process and needs no free space."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._descriptor: int | None = None

    def acquire(self) -> None:
        """Raises UserError if another process has it, and OSError if there can be no such directory."""
        self._directory.mkdir(parents=True, exist_ok=True)
        if self._descriptor is not None:
            if os.path.samestat(os.fstat(self._descriptor), self._directory.stat()):
                return
            self.release()  # the directory was replaced, or a disk was mounted on it
        descriptor = os.open(self._directory, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            raise UserError(
                f"another Fogwatch is already running with the storage directory {self._directory}: "
                "stop it first, or use another directory"
            ) from None
        except OSError:
            pass  # a network file system that has no locks
        self._descriptor = descriptor

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
