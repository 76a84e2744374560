import io
import random
import re
import shutil
import zipfile

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.config.loading import load_config
from edge.core.history_buffer import Row
from edge.storage.copies import CONFIGURATION
from edge.storage.store import STORE_NAME
from tests.edge.storage.writers import writer_in
from tests.support.bench import MIDNIGHT_S
from tests.support.box import write_site
from tests.support.paths import ROOT

TABLES = """
[mqtt]
username = "box"
password_file = "password"
[model]
bundle = "models/site.fogmodel"
[[camera.view]]
direction = "N"
reference = ["north.jpg"]
"""


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def backup(tmp_path):
    """Of a box that is running, and whose store began under release 0.1.0."""
    old = tmp_path / "old"
    for name in ("models/site.fogmodel", "north.jpg", "data/camera/N.learned"):
        (old / name).parent.mkdir(parents=True, exist_ok=True)
        (old / name).write_text(name)
    (old / "password").write_text("hunter2")
    shutil.copy(ROOT / "tests/stored/format_1" / STORE_NAME, old / "data")
    config_path = write_site(old, more=TABLES)
    config_path.chmod(0o640)
    writer = writer_in(old / "data")
    writer.record.add_copy(b"copy", CONFIGURATION)
    writer.save(Row(MIDNIGHT_S + 86_400, {"mor_m": 77.0}, None), {})
    writer.flush()
    assert run("backup", "--config", config_path, "--out", tmp_path / "backup.zip").exit_code == 0
    return tmp_path / "backup.zip"


def test_a_new_box_gets_everything_but_the_secrets(tmp_path, backup):
    old, new = tmp_path / "old", tmp_path / "new"
    with zipfile.ZipFile(backup) as archive:
        assert not any(b"hunter2" in archive.read(name) for name in archive.namelist())
    assert backup.stat().st_mode & 0o777 == 0o600
    assert f"again: {new}/password" in run("restore", backup, "--config", new / "site.toml").stderr
    for path in old.rglob("*"):
        if path.name != "password" and not path.name.startswith(STORE_NAME):
            twin = new / path.relative_to(old)
            assert path.is_dir() or twin.read_bytes() == path.read_bytes()
            assert not twin.stat().st_mode & ~path.stat().st_mode
    table = run("export", "--config", new / "site.toml").stdout
    assert (table, table.count("\n")) == (run("export", "--config", old / "site.toml").stdout, 41)
    assert table.endswith(",test,52.0,5.0\n")


def test_what_is_in_the_way_is_kept(tmp_path, backup):
    config_path = tmp_path / "site.toml"
    text = '[site]\nid = "new"\nlatitude = 1\nlongitude = 1\n[storage]\ndirectory = "card"\n'
    config_path.write_text(text)
    (tmp_path / "card").mkdir()
    (tmp_path / "card" / STORE_NAME).write_text("an hour")
    assert "add --replace" in run("restore", backup, "--config", config_path).stderr
    assert config_path.read_text() == text
    assert run("restore", backup, "--config", config_path, "--replace").exit_code == 0
    config = load_config(config_path)
    assert (config.site.id, config.storage.directory) == ("test", tmp_path / "card")
    assert (tmp_path / "site.toml.before-restore-1").read_text() == text
    assert (tmp_path / "card/before-restore-1" / STORE_NAME).read_text() == "an hour"


@pytest.mark.parametrize(
    ("site_id", "cause"), [("test", "holds more history"), ("other", "of the site 'test'")]
)
def test_a_new_box_does_not_replace_the_backup_that_could_restore_it(tmp_path, backup, site_id, cause):
    config_path, before = tmp_path / "site.toml", backup.read_bytes()
    config_path.write_text(
        f'[site]\nid = "{site_id}"\nlatitude = 1\nlongitude = 1\n[storage]\ndirectory = "card"'
    )
    assert cause in run("backup", "--config", config_path, "--out", backup).stderr
    assert backup.read_bytes() == before
    assert run("backup", "--config", tmp_path / "old/site.toml", "--out", backup).exit_code == 0


def test_another_zip_file_is_not_replaced(tmp_path, backup):
    with zipfile.ZipFile(out := tmp_path / "photos.zip", "w") as archive:
        archive.writestr("runway.jpg", "picture")
    assert (
        "not an earlier backup" in run("backup", "--config", tmp_path / "old/site.toml", "--out", out).stderr
    )


def test_a_running_service_and_a_slip_of_the_hand_are_refused(tmp_path, backup):
    config_path = tmp_path / "old/site.toml"
    assert "already running" in run("restore", backup, "--config", config_path, "--replace").stderr
    for out in (config_path, tmp_path / "old/data" / STORE_NAME, tmp_path / "old/data/record/b.zip"):
        assert "choose another" in run("backup", "--config", config_path, "--out", out).stderr


def test_a_member_cannot_leave_the_storage_directory(tmp_path, backup):
    with zipfile.ZipFile(backup, "a") as archive:
        archive.writestr("data/record/../../escaped", "x")
    assert "does not belong" in run("restore", backup, "--config", tmp_path / "new/site.toml").stderr


def test_damage_that_hides_members_is_refused(tmp_path, backup):
    whole, config_path = backup.read_bytes(), tmp_path / "new/site.toml"
    entries = [found.start() for found in re.finditer(b"PK\x01\x02", whole)][:-1]
    assert len(entries) > 5
    for number, place in enumerate(entries):
        longer_comment = whole[: place + 33] + b"\x7f" + whole[place + 34 :]
        without_entry = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(whole)) as source, zipfile.ZipFile(without_entry, "w") as target:
            for entry in source.infolist():
                if entry is not source.infolist()[number]:
                    target.writestr(entry.filename, source.read(entry))
        for content in (longer_comment, without_entry.getvalue()):
            backup.write_bytes(content)
            assert "damaged" in run("restore", backup, "--config", config_path).stderr
            assert not config_path.exists()


def test_a_damaged_backup_is_restored_whole_or_not_at_all(tmp_path, backup):
    whole, chance = backup.read_bytes(), random.Random(0)
    for number in range(40):
        content, place = bytearray(whole), chance.randrange(len(whole))
        content[place : None if number % 8 == 0 else place + 1] = chance.randbytes(1)
        backup.write_bytes(content)
        config_path = tmp_path / f"new{number}/site.toml"
        if run("restore", backup, "--config", config_path).exit_code:
            assert not config_path.exists()
        else:
            assert run("export", "--config", config_path).stdout.count("\n") == 41
