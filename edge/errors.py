"""The error that a user can mend."""


class UserError(ValueError):
    """A mistake in a file, a setting or an option. Commands print it as one line, without a traceback."""
