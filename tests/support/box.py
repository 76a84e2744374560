"""A real `fogwatch run` process with its configuration, for tests and benchmarks."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Self

FOGWATCH = str(Path(sys.executable).with_name("fogwatch"))
EXPORTER = str(Path(sys.executable).with_name("fogwatch-exporter"))


def write_site(
    directory: Path,
    sensors: Iterable[tuple[str, str]] = (("visibility", "fd12"),),
    more: str = "",
    site: str = "latitude = 52.0\nlongitude = 5.0",
) -> Path:
    """Each sensor's port is a file of its name beside site.toml."""
    tables = "".join(f'[[sensor]]\nname = "{n}"\ndriver = "{d}"\nport = "{n}"\n' for n, d in sensors)
    path = directory / "site.toml"
    path.write_text(f'[site]\nid = "test"\n{site}\n[storage]\ndirectory = "data"\n{tables}{more}\n')
    return path


def fd12(mor_m: float | None, status: str = "00") -> str:
    value = "/////" if mor_m is None else round(mor_m)
    return f"\x01FD  1\x02{status} {value:>6} {value:>6} //// // /////\x03\r\n"


def fogwatch(*arguments: object, command: str = FOGWATCH) -> subprocess.CompletedProcess[str]:
    return subprocess.run([command, *map(str, arguments)], capture_output=True, text=True, timeout=600)


class Box:
    def __init__(
        self,
        config_path: Path,
        *options: object,
        environment: dict[str, str] | None = None,
        launcher: Sequence[str] = (FOGWATCH,),
    ) -> None:
        self.config_path = config_path
        self._command = [*launcher, "run", "--config", str(config_path), *map(str, options)]
        self._environment = os.environ | (environment or {})
        self._log_path = config_path.with_name("run.log")

    def start(self) -> Self:
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(self._command, stderr=log, env=self._environment)
        return self

    @property
    def log(self) -> str:
        return self._log_path.read_text()

    def stop(self, number: int = signal.SIGTERM) -> int:
        self.process.send_signal(number)
        return self.process.wait(60)

    __enter__ = start

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)
        assert "Traceback" not in self.log, self.log


def stored_minutes(box: Box) -> list[float]:
    result = fogwatch("export", "--simulated", "--config", box.config_path)
    assert "Traceback" not in result.stderr, result.stderr
    table = result.stdout.splitlines()[1:]
    return [datetime.fromisoformat(line.split(",")[0]).timestamp() // 60 for line in table]
