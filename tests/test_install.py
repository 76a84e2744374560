"""Fogwatch as users get it: installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from edge.clock import utc
from edge.core.inputs import SerialData, encode_input
from tests.support.box import fd12, write_site
from tests.support.broker import program
from tests.support.packaging import PACKAGES, copy_source, from_wheel, pip


def from_git(source, tmp_path):
    clone = shutil.copytree(source, tmp_path / "repository")
    git = [program("git"), "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
        subprocess.run([*git, *command], check=True)
    return f"git+{clone.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("origin", [from_wheel, from_git])
def test_an_installed_copy_is_whole_and_runs(tmp_path, origin):
    source, target = copy_source(tmp_path / "source"), tmp_path / "installed"
    pip("install", origin(source, tmp_path), "--target", target, "--no-compile")
    for package in PACKAGES:
        for file in (source / package).rglob("*.*"):
            assert (target / file.relative_to(source)).exists()

    (tmp_path / "day.jsonl").write_bytes(encode_input(SerialData(utc(1.7e9), "visibility", fd12(150))))
    # -S leaves out the checkout, which an editable install would otherwise put on the path.
    result = subprocess.run(
        [
            sys.executable,
            "-S",
            target / "bin/fogwatch",
            "replay",
            "day.jsonl",
            "--config",
            write_site(tmp_path),
        ],
        env=os.environ | {"PYTHONPATH": f"{target}:{sysconfig.get_path('purelib')}"},
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    topics = {line["topic"]: line["payload"] for line in map(json.loads, result.stdout.splitlines())}
    assert topics["fogwatch/test/alert"]["level"] == "active"
    assert topics["fogwatch/test/nowcast"]["model"].startswith("starter")


def test_the_exporter_without_its_extra_says_what_to_install(tmp_path):
    without_tqdm = "import sys; sys.modules['tqdm'] = None; import exporter.cli; exporter.cli.main()"
    command = [sys.executable, "-c", without_tqdm, "convert", __file__, "--out", tmp_path / "table.csv"]
    (line,) = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert "fogwatch[exporter]" in line
