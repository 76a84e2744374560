"""Runs a `fogwatch` command as a child process that cannot outlive the demo, however that ends."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

_STOP_TIMEOUT_S = 10
_LAUNCHER = f"""
import {__name__}, edge.cli
{__name__}.stop_with_parent()
edge.cli.main(prog_name="fogwatch")
"""


class Child:
    def __init__(self, arguments: list[str], log: Path) -> None:
        self._name = f"fogwatch {arguments[0]}"
        self._log = log
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _LAUNCHER, *arguments],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for the demo, which stops its parts in order
            )

    def check(self) -> None:
        if self._process.poll() is not None:
            last_line = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise ChildProcessError(
                f"{self._name} stopped with status {self._process.returncode}: {last_line}"
            )

    def close(self) -> None:
        self._process.terminate()
        try:
            self._process.communicate(timeout=_STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def stop_with_parent() -> None:
    threading.Thread(target=_wait_for_parent, daemon=True).start()


def _wait_for_parent() -> None:
    os.read(0, 1)  # nothing is ever written, so this returns when the parent's end closes
    os.kill(os.getpid(), signal.SIGTERM)
