"""The error for a mistake in site.toml."""

from edge.errors import UserError


class ConfigError(UserError):
    pass
