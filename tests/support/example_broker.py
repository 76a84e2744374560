"""The example broker of docs/security.md, and a site file that connects to it."""

from dataclasses import dataclass
from pathlib import Path

import tomlkit

from tests.support.box import write_site
from tests.support.broker import Subscriber

PASSWORDS = {"box-lest": "b0x-s3cret phrase", "display": "d1splay-s3cret", "collect-lest": "c0llect-s3cret"}


@dataclass
class ExampleBroker:
    password_port: int
    certificate_port: int
    certificates: Path
    password_file: Path

    @property
    def by_password(self):
        return {
            "port": self.password_port,
            "ca_file": str(self.certificates / "ca.pem"),
            "username": "box-lest",
            "password_file": str(self.password_file),
        }

    def by_certificate(self, issuer):
        return {
            "port": self.certificate_port,
            "ca_file": str(self.certificates / "ca.pem"),
            "certificate_file": str(issuer / "box-lest.pem"),
            "key_file": str(issuer / "box-lest.key"),
        }

    def client(self, user):
        def log_in(client):
            client.tls_set(str(self.certificates / "ca.pem"))
            client.username_pw_set(user, PASSWORDS[user])

        return Subscriber(self.password_port, log_in)


def site(directory, mqtt, site_id="lest", **tables):
    path = write_site(directory, more=tomlkit.dumps({"mqtt": mqtt, "clock": {"trust": "always"}} | tables))
    path.write_text(path.read_text().replace('id = "test"', f'id = "{site_id}"'))
    return path
