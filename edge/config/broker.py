"""The `[mqtt]` table. It stands alone, so that `fogwatch notify` can read it without loading numpy."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from edge.errors import UserError


class Mqtt(Struct, frozen=True, forbid_unknown_fields=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65_535)] = 1883
    tls: bool = False
    ca_file: Path | None = None
    certificate_file: Path | None = None
    key_file: Path | None = None
    username: str | None = None
    password_file: Path | None = None
    home_assistant: bool = False

    def __post_init__(self) -> None:
        # It is not quoted, since it may hold a password. An IPv6 address has several colons.
        if "@" in self.host or "/" in self.host or self.host.count(":") == 1:
            raise UserError("host is a name or an address alone: port, tls and username have their own keys")
        try:
            self.host.encode("idna")
        except UnicodeError:
            raise UserError("host is not a valid name: a part between dots is empty or too long") from None
        if self.password_file and not self.username:
            raise UserError("password_file needs a username")
        if self.key_file and not self.certificate_file:
            raise UserError("key_file needs a certificate_file")

    @property
    def encrypted(self) -> bool:
        return bool(self.tls or self.ca_file or self.certificate_file or self.port == 8883)

    def as_user(self, username: str | None, password_file: Path | None) -> "Mqtt":
        """The same broker under another login, and without the box's own certificate."""
        if username is None and password_file is None:
            return self
        if username is None:
            raise UserError("--password-file needs --username")
        return replace(
            self,
            tls=self.encrypted,
            certificate_file=None,
            key_file=None,
            username=username,
            password_file=password_file,
        )
