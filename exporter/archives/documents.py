"""Finds the text in files, folders, zips and workbooks, within limits on size."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from tqdm import tqdm

from edge.errors import UserError
from exporter.archives.limits import BLOCK_BYTES, MAX_FILES, MAX_LINE_CHARS, MAX_NESTING, SizeGuard, in_memory
from exporter.archives.workbooks import worksheets

_HEAD_LINES = 200
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}
_OTHER_KINDS = {
    (b"\xff\xfe", b"\xfe\xff"): "it is UTF-16 text: save it as CSV UTF-8",
    (b"\xd0\xcf\x11\xe0",): "it is an old or password-protected Excel file: save it as .xlsx or CSV",
    (b"7z\xbc\xaf", b"Rar!", b"\x28\xb5\x2f\xfd"): "only zip, gz, bz2 and xz are read: unpack it first",
}
_DAMAGE = (
    EOFError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
    UnicodeDecodeError,
    NotImplementedError,
    OSError,
)


@dataclass(eq=False)
class Document:
    """A text file, or a worksheet as tab-separated text. `lines` can be read once, and includes `head`."""

    name: str
    head: list[str]
    lines: Iterator[str]
    named: bool  # by the user, rather than found in a folder, zip or workbook
    source: str = ""  # the path that the user gave


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Put the file's name in front of whatever is wrong with it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{name}: {error}") from error
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error}): copy it again"
        raise UserError(f"{name}: {cause}") from error


def documents(paths: Sequence[Path]) -> Iterator[Document]:
    """Each document must be read before the next is asked for."""
    files = [(file, path) for path in paths for file in _files(path)]
    total = sum(file.stat().st_size for file, _ in files)
    with tqdm(total=total, desc="Reading", unit="B", unit_scale=True, leave=False, disable=None) as bar:
        for path, source in files:
            with naming_file(str(path)):
                opened = path.open("rb")
            with opened:
                file = opened if opened.seekable() else in_memory(opened)
                size_guard = SizeGuard(file.seek(0, io.SEEK_END), _progress(file, bar))
                file.seek(0)
                for document in _unpack(str(path), file, path == source, size_guard, 0):
                    document.source = str(source)
                    yield document


def _progress(file: IO[bytes], bar: "tqdm[Any]") -> Callable[[], object]:
    before = bar.n
    return lambda: bar.update(max(before + file.tell() - bar.n, 0))


def _is_system_file(name: str) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in Path(name).parts)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if not _is_system_file(str(file.relative_to(path))))
    files = list(islice(filter(Path.is_file, found), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise UserError(f"{path} holds more than {MAX_FILES:,} files: name a smaller folder")
    return sorted(files)


def _unpack(name: str, stream: Any, named: bool, size_guard: SizeGuard, depth: int) -> Iterator[Document]:
    with naming_file(name):
        if depth > MAX_NESTING:
            raise UserError(f"it is packed more than {MAX_NESTING} levels deep: unpack it first")
        start = stream.peek(512)[:512]
        for signatures, cause in _OTHER_KINDS.items():
            if start.startswith(signatures):
                raise UserError(cause)
        if start[257:262] == b"ustar":
            raise UserError("it is a tar file: unpack it and give the folder")
    for signature, decompress in _DECOMPRESSORS.items():
        if start.startswith(signature):
            with decompress(stream) as inner:
                yield from _unpack(name, inner, named, size_guard, depth + 1)
            return
    if start.startswith(b"PK\x03\x04"):
        yield from _unzip(name, stream, size_guard, depth)
    elif start.count(0) > 2:  # a picture or the like
        yield Document(name, [], iter(()), named)
    else:
        with naming_file(name):
            size_guard.measure(stream)
        with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as text:
            yield _document(name, chain.from_iterable(_blocks(text, size_guard)), named)


def _unzip(name: str, stream: IO[bytes], size_guard: SizeGuard, depth: int) -> Iterator[Document]:
    with naming_file(name):
        if depth:  # a zip is read from its end, which a packed stream reaches only by unpacking everything
            stream = in_memory(stream, size_guard)
        archive = zipfile.ZipFile(stream)
        if any(member.header_offset < 0 for member in archive.infolist()):
            raise zipfile.BadZipFile("its table of contents is wrong")
        members = [member for member in archive.infolist() if not member.is_dir()]
        size_guard.check_zip(len(members), sum(member.file_size for member in members))
        if any(member.flag_bits & 1 for member in members):
            raise UserError("it is protected by a password: unpack it first")
        if any(member.compress_type not in (0, 8, 12, 14) for member in members):
            raise UserError("it is packed by a method that cannot be read here: unpack it first")
        if "content.xml" in archive.namelist():
            raise UserError("it is an OpenDocument file: save it as .xlsx or CSV")
        sheets = worksheets(stream, size_guard) if "xl/workbook.xml" in archive.namelist() else None
    if sheets is not None:
        for title, lines in sheets:
            yield _document(f"{name}, sheet {title}", lines, named=False)
        return
    for member in sorted(members, key=lambda member: member.filename):
        if not _is_system_file(member.filename):
            with naming_file(name):
                inner = archive.open(member)
            yield from _unpack(f"{name}/{member.filename}", inner, False, size_guard, depth + 1)


def _document(name: str, lines: Iterator[str], named: bool) -> Document:
    with naming_file(name):
        head = list(islice(lines, _HEAD_LINES))
    return Document(name, head, chain(head, lines), named)


def _blocks(text: IO[str], size_guard: SizeGuard) -> Iterator[list[str]]:
    """Lines with their endings, a block at a time, so that no line is ever read without a limit."""
    while block := text.read(BLOCK_BYTES):
        lines = io.StringIO(block + text.readline(MAX_LINE_CHARS + 1)).readlines()
        if max(map(len, lines)) > MAX_LINE_CHARS:
            raise UserError(f"it has a line of more than {MAX_LINE_CHARS:,} characters, so is not an archive")
        size_guard.show_progress()
        yield lines
