"""A `fogwatch collect` or `fogwatch notify` process."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.box import FOGWATCH


@contextmanager
def companion(command, config_path, *options, **how):
    log_path = config_path.with_name(f"{command}.log")
    with log_path.open("ab") as log:
        process = subprocess.Popen([FOGWATCH, command, "--config", config_path, *options], stderr=log, **how)
    process.log = log_path.read_text
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)
    assert "Traceback" not in process.log(), process.log()


def peak_memory_mb(process: subprocess.Popen[bytes]) -> float:
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6
