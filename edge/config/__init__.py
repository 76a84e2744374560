"""The configuration file, site.toml."""
