import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camera.editor.microstep import read_markers
from camera.synthetic import Scene
from edge.config.loading import load_config
from tests.support.camera_sites import SITE, run_camera

XML = """<x>
  <x azimuth="0.0"><labels>
    <x arrowPosition="bottom" label="Štít &quot;A&quot;" x="960.4" y="300"><dist value="4000.0"/>
      <types><x>LABEL_TYPE_DAY</x></types></x>
    <x arrowPosition="left" label="lamp" x="3" y="1079"><dist value="250.5"/>
      <types><x>LABEL_TYPE_NIGHT</x></types></x>
  </labels></x>
  <x azimuth="135.0"><labels><x label="hangar" x="100" y="100"><dist value="90"/></x></labels></x>
</x>"""


@pytest.fixture
def site(tmp_path):
    (tmp_path / "markers.xml").write_text(XML)
    (tmp_path / "north.jpg").write_bytes(Scene(0, size=(960, 540)).render(50_000))
    path = tmp_path / "site.toml"
    path.write_text(SITE + '# mine\n[[camera.view]]\ndirection = "360"\nreference = ["north.jpg"]\n')
    return path


def test_markers_become_boxes_on_the_reference(site):
    before = site.read_text()
    result = run_camera("import", site, site.with_name("markers.xml"))
    assert "SE: 1 landmarks; needs a clear frame of 1920x1080" in result.stdout
    north, south_east = load_config(site).camera.view
    assert [(mark.name, mark.distance_m, mark.box, mark.day, mark.night) for mark in north.landmark] == [
        ("lamp", 250.5, (0, 522, 24, 540), False, True),
        ('Štít "A"', 4000, (468, 145, 492, 163), True, False),
    ]
    assert south_east.landmark[0].box == (76, 82, 124, 118)
    assert site.read_text().startswith(before)


def test_landmarks_are_replaced_only_when_asked(site):
    xml = site.with_name("markers.xml")
    run_camera("import", site, xml)
    once = site.read_text()
    assert "--replace" in run_camera("import", site, xml).stderr
    assert run_camera("import", site, xml, "--replace").exit_code == 0
    assert site.read_text() == once


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("250.5", "250,5", "marker 'lamp' has value='250,5'"),
        ("250.5", "0", "marker 'lamp'"),
        ('<dist value="90"/>', "", "no <dist>"),
        ('x="100"', 'x="2500"', "--frame-size"),
        ("labels", "things", "no landmarks"),
        ("</labels>", "", "not well-formed"),
        ("<x>\n", "<x>" + " " * 2**22, "larger than"),
    ],
    ids=range(7),
)
def test_a_bad_file_changes_nothing(site, old, new, complaint):
    before = site.read_text()
    site.with_name("markers.xml").write_text(XML.replace(old, new))
    result = run_camera("import", site, site.with_name("markers.xml"))
    assert result.exit_code == 1 and complaint in result.stderr
    assert site.read_text() == before


@given(st.integers(0, len(XML)), st.integers(0, 8), st.text(max_size=5))
def test_damaged_xml_is_read_or_refused(start, length, text):
    try:
        markers = read_markers((XML[:start] + text + XML[start + length :]).encode())
    except ValueError as refusal:
        assert "\n" not in str(refusal)
    else:
        assert 1 <= sum(map(len, markers.values())) <= 3


def test_the_markers_of_poprad(data_dir, tmp_path):
    poprad = data_dir / "frames" / "poprad_airport"
    (tmp_path / "site.toml").write_text(SITE)
    assert run_camera("import", tmp_path / "site.toml", poprad / "example_annotation.xml").exit_code == 0
    views = load_config(tmp_path / "site.toml").camera.view
    with (poprad / "landmarks.csv").open() as file:
        expected = [
            (float(row["azimuth_deg"]), float(row["distance_m"]), row["day"] == "1", row["night"] == "1")
            for row in csv.DictReader(file)
        ]
    found = [
        (view.bearing_deg, mark.distance_m, mark.day, mark.night) for view in views for mark in view.landmark
    ]
    assert len(found) == 154 and sorted(found) == sorted(expected)
