"""The connection to the broker, and what other subscribers are told about the payloads."""
