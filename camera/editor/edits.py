"""What the editor asks of whoever keeps the configuration."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from camera.settings import Landmark, Point, View


class Edit(Struct, frozen=True):
    landmark: Landmark
    origin: int | None = None  # its place among the view's saved landmarks, unless it is new


LoadViews = Callable[[], Sequence[View]]
# The view's index, all its landmarks, and the camera's position if that is to be written.
SaveLandmarks = Callable[[int, Sequence[Edit], Point | None], None]
