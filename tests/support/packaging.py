"""Building and installing Fogwatch from a copy of the checkout, without the network."""

import shutil
import subprocess
import sys

from tests.support.paths import ROOT

PACKAGES = ("firmware_io", "camera", "edge", "exporter")


def copy_source(copy):
    for name in PACKAGES:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def pip(*arguments):
    offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *offline], check=True)


def from_wheel(source, tmp_path):
    pip("wheel", source, "--wheel-dir", tmp_path)
    return next(tmp_path.glob("fogwatch-*.whl"))
