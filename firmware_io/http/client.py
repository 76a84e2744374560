"""HTTP to one camera. It takes no proxy, follows no redirect, and bounds every answer in time and size."""

import http.client
import os
import socket
import ssl
import threading
import time
from contextlib import closing, suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from firmware_io.http.login import (
    Challenge,
    Login,
    authorization,
    basic_login_refusal,
    parse_challenges,
    strongest,
)

COMMAND_TIMEOUT_S = 5
MAX_REPLY_BYTES = 2**20


class Reply(NamedTuple):
    status: int
    body: bytes


class HttpClient:
    """Failures are OSError. They name the host and never the path, which may hold a password."""

    def __init__(self, url: str, login: Login) -> None:
        parts = urlsplit(url)
        self.name = parts.netloc
        self.login = login
        self._tls: ssl.SSLContext | None = None
        if parts.scheme == "https":
            try:
                self._tls = ssl.create_default_context(cafile=login.certificate_file)
            except OSError as failure:
                raise OSError(f"{login.certificate_file} cannot be read as a PEM certificate") from failure
            # A camera's own certificate seldom names its address. Trusting only that one identifies it.
            self._tls.check_hostname = login.certificate_file is None
            self._tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        self._challenge: Challenge | None = None
        self._count = 0

    def get(
        self, target: str, timeout_s: float = COMMAND_TIMEOUT_S, max_bytes: int = MAX_REPLY_BYTES
    ) -> bytes:
        return self.body_of(self.request("GET", target, timeout_s=timeout_s, max_bytes=max_bytes))

    def body_of(self, reply: Reply) -> bytes:
        if reply.status in (401, 403):
            raise PermissionError(f"{self.name} refused the login: check the username, password and rights")
        if reply.status >= 300:
            raise OSError(f"{self.name} answered HTTP {reply.status}: check the address and protocol")
        return reply.body

    def request(
        self,
        method: str,
        target: str,
        body: bytes | None = None,
        content_type: str = "application/xml",
        timeout_s: float = COMMAND_TIMEOUT_S,
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> Reply:
        deadline_s = time.monotonic() + timeout_s
        headers = {"Cache-Control": "no-cache", "Connection": "close"}
        if body is not None:
            headers["Content-Type"] = content_type
        for _ in range(2):
            if self._challenge is not None:
                self._count += 1
                headers["Authorization"] = authorization(
                    self._challenge, self.login, method, target, self._count, os.urandom(8).hex()
                )
            reply, demand = self._exchange(method, target, body, headers, deadline_s, max_bytes)
            if reply.status != 401:
                return reply
            self._challenge, self._count = self._accept(demand), 0
            if self._challenge is None:
                break
        self._challenge = (
            None  # cameras lock an account out after a few failures, so spend only one a request
        )
        return reply

    def _accept(self, demand: str) -> Challenge | None:
        if self.login.username is None:
            raise PermissionError(f"{self.name} wants a login: set username in [camera.login]")
        challenge = strongest(parse_challenges(demand))
        if challenge and challenge[""] == "basic" and not (self._tls or self.login.allow_basic):
            raise basic_login_refusal(self.name)
        return challenge

    def _exchange(
        self,
        method: str,
        target: str,
        body: bytes | None,
        headers: dict[str, str],
        deadline_s: float,
        limit: int,
    ) -> tuple[Reply, str]:
        timeout_s = max(deadline_s - time.monotonic(), 0.001)
        connection = (
            http.client.HTTPSConnection(self.name, timeout=timeout_s, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(self.name, timeout=timeout_s)
        )
        try:
            with closing(connection):
                connection.connect()
                # A socket's timeout starts again with every byte, so a trickle would never end.
                timer = threading.Timer(deadline_s - time.monotonic(), _cut, [connection.sock])
                timer.start()
                try:
                    connection.request(method, target or "/", body, headers)
                    with connection.getresponse() as response:
                        is_stream = response.headers.get_content_maintype() == "multipart"
                        data = b"" if is_stream else response.read(limit + 1)
                finally:
                    timer.cancel()
                if time.monotonic() >= deadline_s:
                    raise TimeoutError
        except ssl.SSLCertVerificationError as failure:
            raise OSError(
                f"{self.name} is not trusted ({failure.verify_message}): set the login's certificate_file"
            ) from None
        except (OSError, ValueError, http.client.HTTPException) as failure:
            if isinstance(failure, TimeoutError) or time.monotonic() >= deadline_s:
                raise TimeoutError(f"{self.name} did not answer in time") from None
            cause = getattr(failure, "strerror", None) or "no whole HTTP answer"
            raise OSError(f"no answer from {self.name}: {cause}") from None
        if is_stream:
            raise OSError(f"{self.name} sends a video stream at that address: use its snapshot address")
        if len(data) > limit:
            raise OSError(f"{self.name} sent more than {limit >> 20} MB")
        return Reply(response.status, data), ", ".join(response.headers.get_all("WWW-Authenticate", []))


def target_of(url: str) -> str:
    parts = urlsplit(url)
    return (parts.path or "/") + (f"?{parts.query}" if parts.query else "")


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)  # underneath TLS, if there is any
