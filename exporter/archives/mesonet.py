"""Downloads a station's reports from the Iowa Environmental Mesonet, a year at a time."""

import hashlib
import http.client
import math
import time
import urllib.error
import urllib.parse
import urllib.request
from datetime import UTC, datetime
from pathlib import Path

from edge.errors import UserError
from edge.files import atomic_output
from exporter.archives.account import printable
from exporter.archives.dates import DAY_S

MAX_YEAR_BYTES = 100_000_000  # a busy station's year is about 2 MB
_SPACING_S = 1.1  # the service allows one request a second
_RETRY_WAITS_S = (2, 4, 8, 16, 32, 60)
_TRIES_WITHOUT_ANSWER = 3
_TIMEOUT_S = 180
_SETTLED_S = 2 * DAY_S  # late reports and corrections keep arriving for a while
_ROUTINE_AND_SPECIAL = (3, 4)


def yearly_periods(from_s: int, until_s: int) -> list[tuple[int, int]]:
    first, last = (datetime.fromtimestamp(time_s, UTC).year for time_s in (from_s, until_s - 1))
    new_years_s = [int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in range(first + 1, last + 1)]
    return list(zip([from_s, *new_years_s], [*new_years_s, until_s], strict=True))


class Mesonet:
    def __init__(self, url: str, cache: Path) -> None:
        if not _is_web_address(url):
            raise UserError(
                f"{url!r} is not a web address: it must begin with https:// or http:// and a host"
            )
        self._url, self._cache = url, cache
        self._answered_at = -math.inf

    def reports(self, station: str, from_s: int, until_s: int) -> bytes:
        """The service's CSV, with the station's position on every row. Past periods are kept in the cache."""
        start, end = (
            f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%dT%H:%M:%SZ}" for time_s in (from_s, until_s)
        )
        query = {
            "station": station,
            "data": "metar",
            "sts": start,
            "ets": end,
            "tz": "UTC",
            "format": "onlycomma",
        }
        extras = {"latlon": "yes", "elev": "yes", "report_type": _ROUTINE_AND_SPECIAL}
        url = f"{self._url}?{urllib.parse.urlencode([*query.items(), *extras.items()], doseq=True)}"
        cached = self._cache / f"{station}-{start[:4]}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.csv"
        if cached.is_file() and _is_whole(body := cached.read_bytes()):
            return body
        body = self._download(url, f"{station} for {start[:4]}")
        # An empty answer is asked for again, in case the service was at fault.
        if until_s < time.time() - _SETTLED_S and body.count(b"\n") > 1:
            self._cache.mkdir(parents=True, exist_ok=True)
            with atomic_output(cached) as draft:
                draft.write_bytes(body)
        return body

    def _download(self, url: str, subject: str) -> bytes:
        unanswered = 0
        for wait_s in (_SPACING_S, *_RETRY_WAITS_S):
            time.sleep(max(self._answered_at + wait_s - time.monotonic(), 0))
            try:
                return _get(url)
            except urllib.error.HTTPError as error:
                with error:
                    cause = f"{error.code} {_first_words(error.read(200))}"
                if error.code < 500 and error.code != 429:
                    raise UserError(f"the service refused {subject}: {cause}") from error
            except urllib.error.URLError as error:
                cause = f"no connection to {urllib.parse.urlsplit(url).hostname}, {error.reason}"
                if (unanswered := unanswered + 1) == _TRIES_WITHOUT_ANSWER:
                    break
            except (OSError, http.client.HTTPException) as error:
                cause = printable(str(error))
            finally:
                self._answered_at = time.monotonic()
        raise OSError(f"could not fetch {subject} ({cause}): run the same command later, and it will resume")


def _is_web_address(url: str) -> bool:
    try:
        parts = urllib.parse.urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        return parts.scheme in ("http", "https") and bool(host) and parts.port != 0 and parts.path.isascii()
    except ValueError:
        return False


def _get(url: str) -> bytes:
    request = urllib.request.Request(url, headers={"User-Agent": "fogwatch-exporter"})
    with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as response:
        body: bytes = response.read(MAX_YEAR_BYTES + 1)
        bytes_owed = response.length
    if len(body) > MAX_YEAR_BYTES:
        raise UserError(f"the service sent over {MAX_YEAR_BYTES // 10**6} MB for one year: check --url")
    while body.startswith(b"#"):
        body = body.partition(b"\n")[2]
    if len(body) > 20 and not body.startswith((b"station,valid,", b"ERROR")):
        raise UserError(
            f"the answer is not the Mesonet's CSV but {_first_words(body)!r}: check --url and any proxy"
        )
    if bytes_owed or not _is_whole(body):
        raise OSError(f"the answer broke off at {_first_words(body[-60:])!r}")
    return body


def _is_whole(body: bytes) -> bool:
    return body.startswith(b"station,valid,") and body.endswith(b"\n")


def _first_words(body: bytes) -> str:
    return printable(" ".join(body[:200].decode(errors="replace").split()))
