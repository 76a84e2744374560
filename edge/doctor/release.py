"""What the installer runs in a new release before it lets it replace the old one."""

import importlib
import sys
from pathlib import Path

from edge.config.loading import load_config
from edge.config.tables import Config, SiteSettings
from edge.service.model_watcher import runtime_problem
from edge.storage.model_loading import load_model


def check_release(config_path: Path | None) -> None:
    if problem := runtime_problem():
        raise OSError(problem)
    for module in ("edge.service.daemon", "edge.cameras.measuring", "edge.display.server"):
        importlib.import_module(module)
    load_model(load_config(config_path) if config_path else Config(SiteSettings("check", 0, 0)))


if __name__ == "__main__":
    try:
        check_release(Path(sys.argv[1]) if sys.argv[1:] else None)
    except (ValueError, OSError, ImportError) as failure:
        sys.exit(f"the new release fails its check: {failure}")
