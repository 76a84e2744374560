import json
import re
import subprocess

import pytest

from tests.support.box import FOGWATCH
from tests.support.broker import program
from tests.support.paths import ROOT

UNITS = [
    ROOT / "systemd" / name
    for name in (
        "fogwatch.service",
        "fogwatch-display.service",
        "fogwatch-collect.service",
        "fogwatch-notify.service",
    )
]


def analyse(*arguments):
    return subprocess.run([program("systemd-analyze"), *arguments], capture_output=True, text=True)


def allowed_calls(unit):
    def expand(name):
        if not name.startswith("@"):
            return {name}
        members = re.findall(r"^ +([@\w-]+)$", analyse("syscall-filter", name).stdout, re.M)
        return set().union(*map(expand, members))

    allowed = set()
    for denied, names in re.findall(r"^SystemCallFilter=(~?)(.*)", unit.read_text(), re.M):
        calls = set().union(*map(expand, names.split()))
        allowed = allowed - calls if denied else allowed | calls
    return allowed


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_systemd_finds_nothing_to_say(unit, tmp_path):
    copy = tmp_path / unit.name
    copy.write_text(unit.read_text().replace("/opt/fogwatch/current/bin/fogwatch", FOGWATCH))
    result = analyse("verify", "--man=no", "--recursive-errors=no", copy)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_exposure_is_at_most_two(unit):
    result = analyse("security", "--offline=true", "--threshold=20", "--json=short", unit)
    assert result.returncode == 0
    assert json.loads(result.stdout.splitlines()[0])


def test_the_sandbox_allows_what_the_service_needs():
    allowed = allowed_calls(UNITS[0])
    assert {"adjtimex", "clock_adjtime", "setpriority", "prlimit64", "socketpair", "bind", "flock"} <= allowed
    assert not {"listen", "clock_settime", "ptrace", "mount"} & allowed
    breaking = "ProtectClock|PrivateDevices|ProcSubset|MemoryDenyWriteExecute|SocketBindDeny"
    assert not re.search(f"^({breaking})=", UNITS[0].read_text(), re.M)


def test_the_display_may_ask_about_the_clock_and_listen():
    assert {"adjtimex", "clock_adjtime", "listen", "accept4"} <= allowed_calls(UNITS[1])
    assert not re.search("^ProtectClock=", UNITS[1].read_text(), re.M)


@pytest.mark.parametrize("unit", UNITS[1:], ids=lambda unit: unit.name)
def test_systemd_accepts_the_status_that_the_doctor_reads(unit):
    assert re.search("^(NotifyAccess=main|WatchdogSec=)", unit.read_text(), re.M)


@pytest.mark.parametrize("unit", UNITS[2:], ids=lambda unit: unit.name)
def test_the_parts_that_reach_the_internet_cannot_listen_or_read_the_boxs_password(unit):
    allowed = allowed_calls(unit)
    assert {"connect", "socketpair", "fsync", "rename"} <= allowed and "listen" not in allowed
    assert "credentials/mqtt-password" not in unit.read_text()


def test_the_scripts_pass_shellcheck():
    subprocess.run([program("shellcheck"), *ROOT.glob("systemd/*.sh"), *ROOT.glob(".ci/*")], check=True)
