import pytest

from camera.files import replacing, write_state_file


def test_a_replaced_file_keeps_its_link_and_mode_and_its_draft_is_private(tmp_path):
    file, link = tmp_path / "table.csv.gz", tmp_path / "link"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    with replacing(link) as draft:
        draft.write_text("new")
        assert draft.name.endswith(".csv.gz")
        assert (file.read_text(), draft.stat().st_mode & 0o777) == ("old", 0o600)
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    file = tmp_path / "file"
    file.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(file):
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")


def test_a_state_file_is_never_written_through_a_link(tmp_path):
    other, state = tmp_path / "other", tmp_path / "state.json"
    other.write_text("other")
    state.symlink_to(other)
    state.with_suffix(".partial").symlink_to(other)
    write_state_file(state, b"new", 0o604)
    assert (other.read_text(), state.read_text(), state.stat().st_mode & 0o777) == ("other", "new", 0o604)
    assert set(tmp_path.iterdir()) == {other, state}
