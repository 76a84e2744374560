"""MicroStep-MIS markers into site.toml."""

from pathlib import Path

from camera.editor.edits import Edit
from camera.editor.microstep import MAX_XML_BYTES, read_markers
from camera.errors import CameraError
from camera.pictures import picture_size, read_picture
from edge.cameras.site_file import SiteFile
from edge.errors import UserError

_MAX_ASPECT_ERROR = 0.02


def import_markers(
    xml_path: Path, config_path: Path, marked_size: tuple[int, int], replace: bool
) -> list[str]:
    """Import every azimuth or none, and say what each view got."""
    with xml_path.open("rb") as xml:
        try:
            markers = read_markers(xml.read(MAX_XML_BYTES + 1))
        except CameraError as mistake:
            raise UserError(f"{xml_path}: {mistake}") from None
    file = SiteFile(config_path)
    marked = "{}x{}".format(*marked_size)
    report = []
    for azimuth_deg, found in markers.items():
        if not found:
            continue
        index = file.view_facing(azimuth_deg)
        view = file.views[index]
        if view.landmark and not replace:
            raise UserError(f"view {view.direction} has landmarks already: add --replace to replace them")
        reference = view.reference[0]
        size = picture_size(read_picture(reference)) if reference.exists() else marked_size
        if abs(size[0] * marked_size[1] / (size[1] * marked_size[0]) - 1) > _MAX_ASPECT_ERROR:
            raise UserError(
                f"{reference} is {size[0]}x{size[1]}, not the shape of {marked}: check --frame-size"
            )
        file.set_landmarks(index, [Edit(marker.landmark(marked_size, size)) for marker in found])
        wanted = "" if reference.exists() else f"; needs a clear frame of {marked} at {reference}"
        report.append(f"{view.direction}: {len(found)} landmarks{wanted}")
    file.save()
    return report
