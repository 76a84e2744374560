"""Loads the model, and loads it again when its file changes."""

import subprocess
import sys

from edge.config.tables import Config
from edge.core.model import STILL_LOADING, LoadedModel, fallback_model
from edge.core.payloads import ModelHealth
from edge.nowcast.bundle import BundleError
from edge.storage.model_loading import bundle_path, load_markov_chain, load_model

_PROBE_TIMEOUT_S = 60


def runtime_problem() -> str | None:
    """Tried in a child process, because on the wrong processor the import kills instead of raising."""
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", "import onnxruntime"], capture_output=True, timeout=_PROBE_TIMEOUT_S
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"onnxruntime could not be tried: {error}"
    if probe.returncode == 0:
        return None
    lines = probe.stderr.decode(errors="replace").splitlines() or [f"killed by signal {-probe.returncode}"]
    return f"onnxruntime does not load here ({lines[-1][:200]}): install another version of it"


class ModelWatcher:
    """Picks up a new bundle without a restart. One that is refused leaves the old one running."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._current = STILL_LOADING
        self._runtime_works = "onnxruntime" in sys.modules
        self._signature: tuple[int, ...] | None = None

    def poll(self) -> LoadedModel | None:
        """The model to use from now on, if the file has changed."""
        try:
            status = bundle_path(self._config).stat()
            signature: tuple[int, ...] = (status.st_ino, status.st_size, status.st_ctime_ns)
        except OSError:
            signature = ()
        if signature == self._signature:
            return None
        self._signature = signature
        self._current = self._load()
        return self._current

    def _load(self) -> LoadedModel:
        problem = None if self._runtime_works else runtime_problem()
        if problem is None:
            self._runtime_works = True
            try:
                return load_model(self._config)
            except BundleError as error:
                problem = str(error)
        if self._current.health.state == "ok":
            health = ModelHealth("ok", self._current.health.name, f"{problem}; the old model stays")
            return self._current._replace(health=health)
        return fallback_model(load_markov_chain(self._config), problem)
