"""Which configuration and model a replay uses: those that the log names, unless it is told otherwise."""

import logging
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from edge.config.loading import load_config
from edge.config.tables import Config
from edge.core.model import STILL_LOADING, LoadedModel
from edge.core.payloads import ModelHealth
from edge.errors import UserError
from edge.nowcast.bundle import STARTER_PATH
from edge.storage.copies import BUNDLE, CONFIGURATION, copy_path, identity
from edge.storage.input_log import Setup
from edge.storage.model_loading import bundle_path, load_markov_chain, load_model
from edge.system import software_version

log = logging.getLogger(__name__)


class Setups:
    """`directories` are the storage directories in which the record may be."""

    def __init__(
        self,
        given: Config | None,
        follow_log: bool = True,
        bundle: Path | None = None,
        directories: Sequence[Path] = (),
        given_path: Path | None = None,
    ) -> None:
        self.is_log = False  # the service wrote it, as opposed to `fogwatch record`
        self._given, self._given_path = given, given_path
        self._follow_log = follow_log
        self._bundle = bundle
        self._directories = directories
        self._config = given
        self._model: LoadedModel | None = None
        self._setup: Setup | None = None
        self._said: set[str] = set()

    @property
    def config(self) -> Config:
        if self._config is None:
            raise UserError("this recording does not name its configuration: give one with --config")
        return self._config

    @property
    def model(self) -> LoadedModel:
        if self._model is None:
            self._model = self._load_model()
        return self._model

    def read(self, setup: Setup) -> bool:
        """Whether the model changes."""
        self.is_log = True
        if setup.software != software_version():
            self._say(f"the log is from Fogwatch {setup.software}, and this is {software_version()}")
        before, self._setup = self._setup, setup
        if not self._follow_log or (before and replace(before, time=setup.time) == setup):
            return False
        if not before or before.configuration != setup.configuration:
            self._config, self._model = self._logged_config(setup.configuration), None
        if self._bundle is None:
            self._model = None
        return self._bundle is None

    def _logged_config(self, config_id: str) -> Config:
        if self._given_path and identity(self._given_path.read_bytes()) == config_id and self._given:
            return self._given
        if path := self._find(config_id, CONFIGURATION):
            if self._given:
                self._say(f"using the logged configuration {path}; add --current to use {self._given_path}")
            return load_config(path)
        if self._given is None:
            raise UserError(
                f"the logged configuration {config_id} is not in the record: give one with --config"
            )
        self._say(f"the logged configuration {config_id} is not in the record, so {self._given_path} is used")
        return self._given

    def _load_model(self) -> LoadedModel:
        setup = self._setup
        if self._bundle or not (self._follow_log and setup):
            return load_model(self._with_bundle(self._bundle) if self._bundle else self.config)
        if setup.bundle is None:
            fallback = ModelHealth("fallback", None, setup.model_problem)
            return STILL_LOADING if setup.model_state == "loading" else LoadedModel(None, None, fallback)
        present = bundle_path(self._given or self.config)
        path = self._find(setup.bundle, BUNDLE, present, STARTER_PATH)
        if path is None:
            self._say(f"the logged model {setup.bundle} is not in the record, so {present} is used")
            return load_model(self._with_bundle(present))
        if self._given and not _holds(present, setup.bundle):
            self._say(f"using the logged model {setup.model_name}; add --current or --bundle to use another")
        if setup.model_state == "fallback":
            health = ModelHealth("fallback", setup.model_name, setup.model_problem)
            return LoadedModel(load_markov_chain(self._with_bundle(path)), None, health)
        health = ModelHealth("ok", setup.model_name, setup.model_problem)
        return load_model(self._with_bundle(path))._replace(health=health)

    def _with_bundle(self, path: Path) -> Config:
        return replace(self.config, model=replace(self.config.model, bundle=path))

    def _find(self, content_id: str, suffix: str, *others: Path) -> Path | None:
        copies = [copy_path(directory, content_id, suffix) for directory in self._directories]
        return next((path for path in (*others, *copies) if _holds(path, content_id)), None)

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            log.warning("%s", text)


def _holds(path: Path, content_id: str) -> bool:
    return path.is_file() and identity(path.read_bytes()) == content_id
