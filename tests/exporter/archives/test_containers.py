import bz2
import gzip
import io
import lzma
import zipfile

import pytest

from edge.errors import UserError
from exporter.archives import limits
from exporter.archives.reading import read_archives
from tests.exporter.archives.views import values

JANUARY = b"time,mor_m\n2024-01-01 00:00,300\n"
FEBRUARY = b"time,mor_m\n2024-02-01 00:00,900\n"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, bz2.compress, lambda text: zipped({"a": text})]
)
def test_packing_is_recognised_by_content_and_damage_is_named(read, pack):
    assert values(read(pack(JANUARY)), "mor_m") == [300]
    with pytest.raises(UserError, match=r"archive0.*damaged or cut short"):
        read(pack(JANUARY)[:-12])


def test_a_folder_with_a_zip_a_licence_a_picture_and_litter(tmp_path):
    (tmp_path / "2024").mkdir()
    (tmp_path / "2024/b.zip").write_bytes(
        zipped({"x/february.gz": gzip.compress(FEBRUARY), "__MACOSX/._x": "?"})
    )
    (tmp_path / "a.csv").write_bytes(JANUARY)
    (tmp_path / "LICENSE").write_text("Use it freely, but give credit.\n")
    (tmp_path / "site.png").write_bytes(b"\x89PNG\r\n" + bytes(100_000))
    (tmp_path / ".DS_Store").write_bytes(b"\xff\xfe")
    archive = read_archives([tmp_path])
    assert values(archive, "mor_m") == [300, 900]
    assert "LICENSE" in str(archive.account)


def test_data_of_no_known_format_is_not_passed_over(read):
    with pytest.raises(UserError, match=r"march\.csv.*no known format"):
        read(zipped({"january.csv": JANUARY, "march.csv": "tyme,mor_m\n" + "2024-03-01 00:00,50\n" * 5}))


def test_a_huge_line_is_refused(read):
    with pytest.raises(UserError, match="line of more than 65,536"):
        read(gzip.compress(JANUARY + b"9" * 5_000_000))


@pytest.mark.parametrize("pack", [lzma.compress, lambda text: zipped({"a": text})])
def test_a_decompression_bomb_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "ANY_EXPANSION_BYTES", 1_000_000)
    with pytest.raises(UserError, match="more than 200 times its size"):
        read(pack(JANUARY + b"2024-01-01 00:00,300\n" * 200_000))


def test_deep_packing_is_refused(read):
    packed = JANUARY
    for _ in range(4):
        packed = zipped({"inner": packed})
    with pytest.raises(UserError, match="levels deep"):
        read(packed)


def test_a_broken_workbook_is_named(read):
    with pytest.raises(UserError, match="workbook is damaged"):
        read(zipped({"xl/workbook.xml": "<", "[Content_Types].xml": "<"}))
