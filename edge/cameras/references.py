"""Capturing the clear frames that every later frame is compared with."""

import importlib.util
import time
from pathlib import Path

from camera.pictures import decode
from edge.cameras.supervisor import CameraSupervisor
from edge.config.loading import load_config
from edge.files import replacing


def name_missing(config_path: Path) -> None:
    """Without tomlkit the file cannot be changed, and loading it names the key that the user must add."""
    if importlib.util.find_spec("tomlkit"):
        from edge.cameras.site_file import name_missing_references

        name_missing_references(config_path)


def add_views_around(config_path: Path, count: int) -> None:
    from edge.cameras.site_file import SiteFile

    file = SiteFile(config_path)
    for step in range(count):
        file.view_facing(round(360 * step / count, 1))
    file.save()


def capture(config_path: Path, direction: str, supervisor: CameraSupervisor, index: int, add: bool) -> str:
    """Fill the view's first missing reference or, with `add`, append one. No file is ever overwritten."""
    settings = load_config(config_path).camera
    assert settings is not None
    place, view = next(
        (place, view) for place, view in enumerate(settings.view) if view.direction == direction
    )
    missing = next((path for path in view.reference if not path.exists()), None)
    if missing is None and not add:
        return f"{direction}: this view has its reference. Use --add to capture another one."
    frame = supervisor.capture(index)
    height, width = decode(frame).shape
    suffix = ".png" if frame.startswith(b"\x89PNG") else ".jpg"
    path = missing or view.reference[0].with_name(
        f"{direction}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}{suffix}"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(frame)
    if missing is None:
        from edge.cameras.site_file import SiteFile

        file = SiteFile(config_path)
        file.add_reference(place, path)
        file.save()
    drawn_before = path == view.reference[0] and view.landmark
    return f"{direction}: {path} ({width}x{height})" + (
        ". Check in the editor that the boxes still fit." if drawn_before else ""
    )
