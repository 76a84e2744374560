"""The page's unsaved work, kept in a file so that it outlasts the editor and the browser."""

from pathlib import Path
from typing import Any

import msgspec

from camera.files import replacing

Work = dict[str, Any]  # of one view; only the page looks inside


def read_unsaved(path: Path) -> dict[str, Work]:
    """By direction. A damaged file must not keep the editor from opening."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Work])
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return {}


def keep_unsaved(path: Path, direction: str, work: Work | None) -> None:
    views = {name: kept for name, kept in (read_unsaved(path) | {direction: work}).items() if kept}
    if not views:
        path.unlink(missing_ok=True)
        return
    with replacing(path) as draft:
        draft.write_bytes(msgspec.json.encode(views))
