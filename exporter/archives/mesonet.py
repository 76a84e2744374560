"""Downloads a station's reports and TAFs from the Iowa Environmental Mesonet, a year at a time."""

import io
import re
import zipfile
import zlib
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode, urljoin

from edge.clock import utc
from edge.errors import UserError
from exporter.archives.dates import read_stamp
from exporter.archives.downloads import MAX_ANSWER_BYTES, Downloads, check_address, first_words, keep
from exporter.archives.tafs import tafs_in_text

_SPACING_S = 1.1  # the service allows one request a second
_ROUTINE_AND_SPECIAL = (3, 4)
_ROWS_SENT_AT_ONCE = 1000
_MOST_PRODUCTS = 9999
_PRODUCT_FILE = re.compile(r"TAF\w{3}_(\d{12})\.txt")


def yearly_periods(from_s: int, until_s: int) -> list[tuple[int, int]]:
    first, last = (utc(time_s).year for time_s in (from_s, until_s - 1))
    new_years_s = [int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in range(first + 1, last + 1)]
    return list(zip([from_s, *new_years_s], [*new_years_s, until_s], strict=True))


def has_tafs(station: str) -> bool:
    """The Mesonet keeps the products of the US National Weather Service only."""
    return len(station) == 4 and station.startswith(("K", "P", "TJ", "TI", "NST"))


class Mesonet:
    def __init__(self, url: str, cache: Path) -> None:
        check_address(url)
        self._url, self._downloads = url, Downloads(cache, _SPACING_S)

    def reports(self, station: str, from_s: int, until_s: int) -> bytes:
        """The service's CSV, with the station's position on every row. Past periods are kept in the cache."""
        year, url = utc(from_s).year, self._reports_url(station, from_s, until_s)
        subject = f"{station} for {year}"
        cached = self._downloads.cache_file(f"{station}-{year}.csv", url)
        stored = cached.read_bytes() if cached.is_file() else b""
        body = latest = stored if _is_whole(stored) else self._downloads.get(url, subject, _read_reports)
        while _may_be_cut_short(latest):
            last_time = body.rsplit(b"\n", 2)[1].split(b",")[1]
            stamp = read_stamp(last_time.decode(errors="replace"), None)
            if stamp is None or not from_s < stamp[0] < until_s:
                raise UserError(f"the answer for {subject} is not in the order of time: check --url")
            from_s = stamp[0]
            latest = self._downloads.get(self._reports_url(station, from_s, until_s), subject, _read_rest)
            earlier = [line for line in body.splitlines(keepends=True) if b",%b," % last_time not in line]
            body = b"".join(earlier) + latest.partition(b"\n")[2]
        # An empty answer is asked for again, in case the service was at fault.
        if body != stored and body.count(b"\n") > 1:
            keep(cached, body, until_s)
        return body

    def tafs(self, station: str, from_s: int, until_s: int) -> list[tuple[int, str]]:
        """Each TAF with the time at which it was sent."""
        query = {"pil": f"TAF{station[1:]}", "sdate": _iso(from_s), "edate": _iso(until_s - 1)}
        extras = {"fmt": "zip", "order": "asc", "limit": _MOST_PRODUCTS}
        url = f"{urljoin(self._url, '../afos/retrieve.py')}?{urlencode([*query.items(), *extras.items()])}"
        year = utc(from_s).year
        cached = self._downloads.cache_file(f"{station}-TAF-{year}.zip", url)
        try:
            products = _products(cached.read_bytes())
        except OSError:
            body, products = self._downloads.get(
                url, f"the TAFs of {station} for {year}", lambda body: (body, _products(body))
            )
            if products:
                keep(cached, body, until_s)
        if len(products) >= _MOST_PRODUCTS and until_s - from_s > 3600:
            middle_s = (from_s + until_s) // 2
            return self.tafs(station, from_s, middle_s) + self.tafs(station, middle_s, until_s)
        return [
            (time_s, taf)
            for time_s, product in products
            for _, taf in tafs_in_text(product.splitlines())
            if station in taf.split()[:4]
        ]

    def _reports_url(self, station: str, from_s: int, until_s: int) -> str:
        query = {"station": station, "data": "metar", "sts": _iso(from_s), "ets": _iso(until_s), "tz": "UTC"}
        extras = {"format": "onlycomma", "latlon": "yes", "elev": "yes", "report_type": _ROUTINE_AND_SPECIAL}
        return f"{self._url}?{urlencode([*query.items(), *extras.items()], doseq=True)}"


def _iso(time_s: int) -> str:
    return f"{utc(time_s):%Y-%m-%dT%H:%M:%SZ}"


def _read_reports(body: bytes) -> bytes:
    while body.startswith(b"#"):
        body = body.partition(b"\n")[2]
    if len(body) > 20 and not body.startswith((b"station,valid,", b"ERROR")):
        raise UserError(
            f"the answer is not the Mesonet's CSV but {first_words(body)!r}: check --url and any proxy"
        )
    if not _is_whole(body):
        raise OSError(f"the answer broke off at {first_words(body[-60:])!r}")
    return body


def _read_rest(body: bytes) -> bytes:
    """The rest begins with the last report that is already known, so it cannot be empty."""
    body = _read_reports(body)
    if body.count(b"\n") == 1:
        raise OSError("the rest of the answer was empty")
    return body


def _is_whole(body: bytes) -> bool:
    last_line = body[:-1].rpartition(b"\n")[2]
    return body.startswith(b"station,valid,") and body.endswith(b"\n") and last_line.count(b",") >= 2


def _may_be_cut_short(body: bytes) -> bool:
    """The service sends 1001 rows, then 1000 at a time. If it fails in between, it ends as if done."""
    rows = body.count(b"\n") - 1
    return rows > 1 and rows % _ROWS_SENT_AT_ONCE == 1


def _products(body: bytes) -> list[tuple[int, str]]:
    """The name of each file in the zip holds the time at which the product was sent."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ANSWER_BYTES:
                raise UserError("the answer is far larger than a year of TAFs: check --url")
            return [
                (stamp[0], archive.read(member).decode(errors="replace"))
                for member in archive.infolist()
                if (name := _PRODUCT_FILE.fullmatch(member.filename)) and (stamp := read_stamp(name[1], None))
            ]
    except (zipfile.BadZipFile, zlib.error) as error:
        raise OSError(f"the answer is not a whole zip file, but {first_words(body[:60])!r}") from error
