"""The error that a user can mend."""


class DeviceError(ValueError):
    """A setting of a device, or its answer, cannot be used."""
