"""Asks a web service politely, tries again when it is busy, and keeps finished answers."""

import hashlib
import http.client
import math
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from edge.errors import UserError
from edge.files import atomic_output
from exporter.archives.account import printable
from exporter.archives.dates import DAY_S

MAX_ANSWER_BYTES = 100_000_000  # a busy station's year is about 2 MB
_RETRY_WAITS_S = (2, 4, 8, 16, 32, 60)
_TRIES_WITHOUT_ANSWER = 3
_TIMEOUT_S = 180
_SETTLED_S = 2 * DAY_S  # late reports and corrections keep arriving for a while

Answer = TypeVar("Answer")


class Downloads:
    def __init__(self, cache: Path, spacing_s: float) -> None:
        self._cache, self._spacing_s = cache, spacing_s
        self._answered_at = -math.inf

    def get(
        self, url: str, subject: str, read: Callable[[bytes], Answer], answering_errors: tuple[int, ...] = ()
    ) -> Answer:
        """`read` raises OSError for an answer that is worth asking for again, and UserError for any other.

        It is also given the body of the `answering_errors`, which are HTTP statuses.
        """
        unanswered = 0
        for wait_s in (0, *_RETRY_WAITS_S):
            time.sleep(max(self._answered_at + max(wait_s, self._spacing_s) - time.monotonic(), 0))
            try:
                return read(_body(url))
            except urllib.error.HTTPError as error:
                with error:
                    body = error.read(2000)
                if error.code in answering_errors:
                    return read(body)
                cause = f"{error.code} {first_words(body)}"
                if error.code < 500 and error.code != 429:
                    raise UserError(f"the service refused {subject}: {cause}") from None
            except urllib.error.URLError as error:
                cause = f"no connection to {urllib.parse.urlsplit(url).hostname}, {error.reason}"
                if (unanswered := unanswered + 1) == _TRIES_WITHOUT_ANSWER:
                    break
            except (OSError, http.client.HTTPException) as error:
                cause = printable(str(error))
            finally:
                self._answered_at = time.monotonic()
        raise OSError(f"could not fetch {subject} ({cause}): run the same command later, and it will resume")

    def cache_file(self, name: str, url: str) -> Path:
        stem, _, suffix = name.rpartition(".")
        return self._cache / f"{stem}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.{suffix}"


def keep(file: Path, body: bytes, until_s: float) -> None:
    """Put an answer in the cache, unless its period is so recent that it may still change."""
    if until_s < time.time() - _SETTLED_S:
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(file) as draft:
            draft.write_bytes(body)


def check_address(url: str) -> None:
    try:
        parts = urllib.parse.urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        usable = parts.scheme in ("http", "https") and bool(host) and parts.port != 0 and parts.path.isascii()
    except ValueError:
        usable = False
    if not usable or " " in url or not url.isprintable():
        raise UserError(f"{url!r} is not a web address: it must begin with https:// or http:// and a host")


def first_words(body: bytes) -> str:
    return printable(" ".join(body[:200].decode(errors="replace").split()))


def _body(url: str) -> bytes:
    request = urllib.request.Request(url, headers={"User-Agent": "fogwatch-exporter"})
    with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as response:
        body: bytes = response.read(MAX_ANSWER_BYTES + 1)
        bytes_owed = response.length
    if len(body) > MAX_ANSWER_BYTES:
        raise UserError(f"the service sent over {MAX_ANSWER_BYTES // 10**6} MB at once: check its address")
    if bytes_owed:
        raise OSError(f"the answer broke off at {first_words(body[-60:])!r}")
    return body
