import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camera.editor.edits import Edit
from camera.settings import Landmark
from edge.cameras.site_file import SiteFile
from edge.errors import UserError
from tests.support.camera_sites import SITE

TEXT = f"""# Surveyed in May.
{SITE}name = '''
[[camera.view]]
'''

[[ camera.view ]]   # towards the runway
direction = "N"
reference = [
  "north.jpg",  # noon
]

# The tall one.
[[camera.view.landmark]]
name = 'mast'
distance_m = 310.0   # by laser
box = [ 1, 2, 30, 40 ]

[[camera.view.landmark]]
name = "shed"
# Due to be pulled down.
distance_m = 108
box = [50, 50, 70, 70]

# The tower's broker.
[mqtt]
port = 1884

# Apron
[[camera.view]]
direction = "E"
reference = ["east.jpg"]
landmark = [{{ name = "sock", distance_m = 90, box = [0, 0, 9, 9] }}]

# The end.
"""
TREE = Landmark(name="tree", distance_m=50, box=(5, 5, 20, 20), night=False)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "site.toml"
    path.write_text(TEXT)
    return path


def edit(path, view_index, edits):
    file = SiteFile(path)
    file.set_landmarks(view_index, edits)
    file.save()
    return SiteFile(path).views[view_index].landmark


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_changed_value_changes(path, newline):
    path.write_text(TEXT, newline=newline)
    mast, shed = SiteFile(path).views[0].landmark
    edit(path, 0, [Edit(Landmark(name="mast", distance_m=320, box=mast.box), 0), Edit(shed, 1)])
    assert path.read_bytes().decode() == TEXT.replace("310.0", "320").replace("\n", newline)


def test_deleting_and_adding_keep_comments_with_what_follows_them(path):
    mast, _ = SiteFile(path).views[0].landmark
    assert edit(path, 0, [Edit(mast, 0), Edit(TREE)]) == [mast, TREE]
    text = path.read_text()
    assert text.startswith(TEXT[: TEXT.index('\n[[camera.view.landmark]]\nname = "shed"')])
    assert text.endswith("night = false\n" + TEXT[TEXT.index("\n# The tower's") :])
    assert "# Due to be pulled down." in text


def test_inline_landmarks_become_tables(path):
    (sock,) = SiteFile(path).views[1].landmark
    assert edit(path, 1, [Edit(sock, 0), Edit(TREE)]) == [sock, TREE]
    assert path.read_text().endswith("# The end.\n")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_comments_in_inline_landmarks_stay_with_their_landmarks(path, newline):
    inline = """# Above.
landmark = [  # Opening.
  # About the sock.
  { name = "sock } #1", distance_m = 90, box = [0, 0, 9, 9] },  # Beside the sock.
  # { name = "old", distance_m = 20, box = [0, 0, 9, 9] },
  { name = 'hut\\', distance_m = 95, box = [
    0, 0,  # Inside the hut.
    9, 9] },
  # Last.
]  # Closing.
zoom = 2
"""
    path.write_text(re.sub(r"landmark = .*\n", lambda _: inline, TEXT), newline=newline)
    sock, hut = SiteFile(path).views[1].landmark
    assert edit(path, 1, [Edit(sock, 0), Edit(hut, 1), Edit(TREE)]) == [sock, hut, TREE]
    assert SiteFile(path).views[1].zoom == 2
    order = r'Above.*Opening.*About.*Beside.*"sock } #1".*"old".*Inside.*"hut.*Last.*Closing.*The end'
    assert re.search(order, path.read_text(), re.DOTALL)


def test_comments_in_and_beside_a_changed_value_stay(path):
    path.write_text(TEXT.replace("[ 1, 2, 30, 40 ]", "[\n1, 2, # Top.\n30, 40]\nnight = true # Red lamp."))
    moved = Landmark(name="mast", distance_m=310, box=(2, 2, 31, 40))
    assert edit(path, 0, [Edit(moved, 0)]) == [moved]
    assert "2, 2, # Top.\n31, 40]\n# Red lamp.\n" in path.read_text()


@settings(max_examples=30)
@given(st.text(min_size=1, max_size=30) | st.just('"]\n[mqtt]\nhost = "x'))
def test_a_name_stays_text(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("site") / "site.toml"
    path.write_text(TEXT)
    mark = Landmark(name=name, distance_m=0.5, box=(0.5, 0, 10, 10))
    assert edit(path, 0, [Edit(mark)]) == [mark]
    assert tomllib.loads(path.read_text())["mqtt"] == {"port": 1884}


def test_views_and_references_are_added(path):
    file = SiteFile(path)
    assert [file.view_facing(bearing) for bearing in (359.5, 225, 100.5, 225)] == [0, 2, 3, 2]
    file.add_reference(0, path.parent / "night.jpg")
    file.save()
    views = SiteFile(path).views
    assert [(view.direction, view.bearing_deg) for view in views[2:]] == [("SW", 225), ("100", 100.5)]
    assert [reference.name for reference in views[0].reference] == ["north.jpg", "night.jpg"]
    assert "# noon" in path.read_text()


def test_a_link_and_the_mode_are_kept(path):
    path.chmod(0o640)
    link = path.with_name("link.toml")
    link.symlink_to(path)
    edit(link, 0, [Edit(TREE)])
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o640
    assert sorted(path.parent.iterdir()) == [link, path]


def test_nothing_is_saved_that_does_not_load(path):
    with pytest.raises(UserError, match=r"left as it was.*200"):
        edit(path, 0, [Edit(TREE)] * 201)
    assert path.read_text() == TEXT


def test_a_change_made_meanwhile_is_not_overwritten(path):
    file = SiteFile(path)
    path.write_text(TEXT + "# later\n")
    with pytest.raises(UserError, match="changed meanwhile"):
        file.save()


def test_inline_views_are_refused(path):
    path.write_text(SITE + '[camera]\nview = [{ direction = "N", reference = ["n.jpg"] }]')
    with pytest.raises(UserError, match=r"under a \[\[camera.view\]\] line"):
        SiteFile(path)
