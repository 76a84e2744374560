"""install.sh against a scratch root, from a folder of wheels, with a stand-in for systemctl."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import distribution, version

import pytest

from tests.support.broker import program
from tests.support.packaging import copy_source, from_wheel
from tests.support.paths import ROOT

# The service runs if a file says so, and gets a new process at each look if another says it crashes.
SYSTEMCTL = """
echo "$*" >>"$STATE/calls"
case "$*" in
  "is-active --quiet fogwatch.service") [ -e "$STATE/running" ] ;;
  is-active*) exit 3 ;;
  show*) if [ -e "$STATE/crashes" ]; then echo "MainPID=$$"; else echo MainPID=7; fi ;;
esac
"""


def write_borrowing_wheel(folder, name):
    """It stands for a dependency, and lends the real one from this environment."""
    stem = f"{name.replace('-', '_')}-{version(name)}"
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.pth", str(distribution(name).locate_file("")))
        wheel.writestr(
            f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version(name)}"
        )
        wheel.writestr(
            f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any"
        )
        wheel.writestr(f"{stem}.dist-info/RECORD", "")


class Machine:
    def __init__(self, directory):
        self.state, self.root = directory, directory / "root"
        self.folder = shutil.copytree(ROOT / "systemd", directory / "wheels here")
        (self.root / "run/systemd/system").mkdir(parents=True)
        (directory / "bin").mkdir()
        self.stand_in("systemctl", SYSTEMCTL)
        self.stand_in("python3", f'exec "{sys.executable}" "$@"')
        for slow in ("sleep", "sync"):
            self.stand_in(slow, "")
        if os.geteuid() != 0:
            self.stand_in("chown", "")
            self.stand_in("systemd-sysusers", "")
            self.stand_in("systemd-tmpfiles", "")

    def stand_in(self, name, script):
        path = self.state / "bin" / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def install(self):
        (self.state / "calls").write_text("")
        environment = os.environ | {
            "STATE": str(self.state),
            "PATH": f"{self.state}/bin:{os.environ['PATH']}",
        }
        command = ["bash", self.folder / "install.sh", "--root", self.root]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, umask=0o077)
        self.calls = (self.state / "calls").read_text()
        return result

    @property
    def release(self):
        (only,) = (self.root / "opt/fogwatch/releases").iterdir()
        assert (self.root / "opt/fogwatch/current").resolve() == only
        return only


@pytest.mark.slow
def test_an_installation_and_its_upgrades(tmp_path):
    program("systemd-sysusers")
    machine = Machine(tmp_path)
    from_wheel(copy_source(tmp_path / "source"), machine.folder)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [project["optional-dependencies"][name] for name in ("display", "collect", "notify")]
    for requirement in itertools.chain(project["dependencies"], *extras):
        write_borrowing_wheel(machine.folder, re.match(r"[\w-]+", requirement)[0])
    root = machine.root
    config, history = root / "etc/fogwatch/site.toml", root / "var/lib/fogwatch/history.sqlite3"
    unit = root / "etc/systemd/system/fogwatch.service"

    result = machine.install()
    assert result.returncode == 0, result.stderr
    first, first_unit = machine.release, unit.read_text()
    assert "enable --quiet fogwatch.service" in machine.calls and "restart" not in machine.calls
    assert "[[sensor]]" in config.read_text()
    assert [path.stat().st_mode & 0o777 for path in (first, config, config.with_name("credentials"))] == [
        *(0o755, 0o644, 0o700)
    ]
    assert version("fogwatch") in subprocess.check_output(
        [root / "usr/local/bin/fogwatch", "--version"], text=True
    )

    assert len(list(unit.parent.glob("fogwatch*.service"))) == 4
    if os.geteuid() == 0 and "cannot be given access" not in result.stderr:
        assert os.getxattr(history.with_name("record"), "system.posix_acl_default")

    history.write_text("years of weather")
    (tmp_path / "running").touch()
    (machine.folder / "fogwatch.service").write_text(first_unit + "# newer\n")
    result = machine.install()  # the template has no position, so the new release refuses it
    assert result.returncode == 1 and "latitude" in result.stderr
    assert machine.release == first and "restart" not in machine.calls

    config.write_text(settings := '[site]\nid = "ours"\nlatitude = 1\nlongitude = 2\n')
    (tmp_path / "crashes").touch()
    result = machine.install()
    assert result.returncode == 1 and "did not keep running" in result.stderr
    assert (machine.release, unit.read_text()) == (first, first_unit)
    assert machine.calls.endswith("daemon-reload\nrestart fogwatch.service\n")

    (tmp_path / "crashes").unlink()
    assert machine.install().returncode == 0
    assert machine.release != first and unit.read_text().endswith("# newer\n")
    assert "restart fogwatch.service" in machine.calls and "enable" not in machine.calls
    assert (config.read_text(), history.read_text()) == (settings, "years of weather")


@pytest.mark.parametrize(
    ("bits", "wheels", "words"),
    [(32, [], "32-bit"), (64, [], "neither in a checkout"), (64, ["1", "2"], "several versions")],
)
def test_a_refusal_changes_nothing(tmp_path, bits, wheels, words):
    machine = Machine(tmp_path)
    machine.stand_in("getconf", f"echo {bits}")
    for number in wheels:
        (machine.folder / f"fogwatch-{number}-py3-none-any.whl").touch()
    result = machine.install()
    assert result.returncode == 1 and words in result.stderr
    assert [path.name for path in machine.root.iterdir()] == ["run"]
