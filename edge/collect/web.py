"""One bounded HTTP request. Errors name the host and never the query, which may hold a key."""

import http.client
import time
import urllib.error
import urllib.request
from typing import NamedTuple
from urllib.parse import urlsplit

_USER_AGENT = "fogwatch-collect (runway fog nowcasts)"  # aviationweather.gov asks for one
_SILENCE_S = 20
_DEADLINE_S = 90
_MAX_REPLY_BYTES = 2 * 2**20


class ServiceError(OSError):
    def __init__(self, words: str, retry_after_s: float = 0) -> None:
        super().__init__(words)
        self.retry_after_s = retry_after_s


class Reply(NamedTuple):
    status: int
    body: bytes


def get(url: str) -> Reply:
    """Status 400 is a reply too, since both services explain it in the body."""
    host = urlsplit(url).netloc
    request = urllib.request.Request(url, headers={"User-Agent": _USER_AGENT})
    deadline_s = time.monotonic() + _DEADLINE_S
    try:
        try:
            response = urllib.request.urlopen(request, timeout=_SILENCE_S)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            body = bytearray()
            while len(body) <= _MAX_REPLY_BYTES and (part := response.read1(65_536)):
                body += part
                if time.monotonic() > deadline_s:
                    raise TimeoutError("the reply takes too long")
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        words = str(cause) if isinstance(cause, OSError) else "no whole HTTP reply"
        raise ServiceError(f"no answer from {host}: {words}") from None
    if len(body) > _MAX_REPLY_BYTES:
        raise ServiceError(f"{host} sent more than {_MAX_REPLY_BYTES >> 20} MB")
    if response.status not in (200, 204, 400):
        wait = response.headers.get("Retry-After", "")
        advice = ": too many requests come from this address" if response.status == 429 else ""
        raise ServiceError(
            f"{host} answered HTTP {response.status}{advice}", float(wait[:9]) if wait.isdecimal() else 0
        )
    return Reply(response.status, bytes(body))
