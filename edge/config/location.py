"""Where site.toml is when a command is not told."""

from pathlib import Path

INSTALLED_CONFIG = Path("/etc/fogwatch/site.toml")


def default_config(folder: Path) -> Path | None:
    """The site.toml in `folder`, or else the installed one. A broken link counts, so that it is reported."""
    candidates = (folder / "site.toml", INSTALLED_CONFIG)
    return next((path for path in candidates if path.is_symlink() or path.exists()), None)
