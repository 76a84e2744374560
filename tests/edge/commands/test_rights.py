"""Commands that a technician starts without sudo."""

from tests.support.camera_sites import run_camera, write_site


def test_the_editor_does_not_start_where_it_could_not_save(tmp_path, monkeypatch):
    site = write_site(tmp_path, view=[{"direction": "N", "reference": ["N.jpg"]}])
    monkeypatch.setattr("os.access", lambda path, mode: path != tmp_path)  # root may write anywhere
    monkeypatch.setattr("camera.editor.server.Editor.serve", None)
    result = run_camera("edit", site)
    assert result.exit_code == 1 and "run it with sudo" in result.output
