"""The error that a user can mend."""


class CameraError(ValueError):
    """A picture, a survey or a camera setting cannot be used."""
