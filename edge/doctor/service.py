"""The service on this computer: whether it runs, who it runs as, and what its unit lets it do."""

import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.config.location import INSTALLED_CONFIG, default_config
from edge.config.tables import Config
from edge.doctor.findings import Finding
from edge.errors import UserError

USER = "fogwatch"
_UNIT_STORAGE = Path("/var/lib/fogwatch")
_CONTROLLERS = Path("/sys/fs/cgroup/cgroup.controllers")


def is_installed(config_path: Path) -> bool:
    """Whether this is the configuration that the systemd unit runs."""
    return config_path.resolve() == INSTALLED_CONFIG.resolve() and Path("/run/systemd/system").is_dir()


def running_process(config_path: Path) -> int | None:
    """The `fogwatch run` that has this configuration. Asking its ports instead would disturb it."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError, IndexError):
            words = (
                os.fsdecode((process / "cmdline").read_bytes()).replace("--config=", "--config\0").split("\0")
            )
            is_service = Path(words[words.index("run") - 1]).name == "fogwatch"
            folder = process / "cwd"
            used = (
                folder / words[words.index("--config") + 1] if "--config" in words else default_config(folder)
            )
            if is_service and used and config_path.samefile(used):
                return int(process.name)
    return None


@contextmanager
def acting_as(name: str) -> Iterator[None]:
    """Give up root for good, and take along copies of the credentials, as systemd does for the service."""
    try:
        user = pwd.getpwnam(name)
    except KeyError:
        raise UserError(f"there is no user {name}: run install.sh, or choose another --user") from None
    if os.geteuid() not in (0, user.pw_uid):
        raise UserError(f"checking as the user {name} needs root: run it with sudo")
    # In memory, so that no password reaches the card.
    with tempfile.TemporaryDirectory(prefix="fogwatch-doctor-", dir="/dev/shm") as copies:
        if originals := os.environ.get("CREDENTIALS_DIRECTORY"):
            for original in filter(Path.is_file, Path(originals).iterdir()):
                os.chown(shutil.copyfile(original, Path(copies, original.name)), user.pw_uid, user.pw_gid)
        os.environ["CREDENTIALS_DIRECTORY"] = copies
        os.chown(copies, user.pw_uid, user.pw_gid)
        if os.geteuid() == 0:
            os.chdir("/")
            os.initgroups(name, user.pw_gid)
            os.setgid(user.pw_gid)
            os.setuid(user.pw_uid)
        yield


def check_companions(config: Config) -> Iterator[Finding]:
    """The display, the collector and the notifier have their own logins, which the box's does not prove."""
    wanted = {
        "display": False,
        "collect": bool(config.neighbour or config.collect.guidance_model),
        "notify": bool(config.notify),
    }
    for name, is_wanted in wanted.items():
        unit_name = f"fogwatch-{name}"
        unit = _properties(unit_name)
        enable = f"`sudo systemctl enable --now {unit_name}`"
        is_enabled = unit.get("UnitFileState") == "enabled"
        if unit.get("ActiveState") == "inactive":
            if is_enabled or is_wanted:
                text = f"it is not running: run {enable}, unless another computer does this job"
                yield Finding("warning", name, text)
        elif unit.get("ActiveState") != "active":
            yield Finding("fault", name, f"it keeps stopping: read `sudo journalctl -u {unit_name}`")
        elif problem := unit.get("StatusText"):
            cause = problem.partition(";")[0]  # the rest is advice for commands
            login = f"--username in /etc/fogwatch/{name}.env, and credentials/{name}-password"
            yield Finding("fault", name, f"{cause}. It has its own login: {login}. Then restart {unit_name}")
        elif not is_enabled:
            yield Finding("warning", name, f"it will not start at boot: run {enable}")
        else:
            yield Finding("ok", name, "it is running")


def _properties(unit_name: str) -> dict[str, str]:
    shown = subprocess.run(["systemctl", "show", f"{unit_name}.service"], capture_output=True, text=True)
    return dict(line.partition("=")[::2] for line in shown.stdout.splitlines())


def check_unit(config: Config) -> Iterator[Finding]:
    unit = _properties("fogwatch")
    if unit.get("ActiveState") not in ("active", "reloading", "inactive"):
        yield Finding("fault", "service", "it keeps stopping: read `sudo journalctl -u fogwatch`")
    if unit.get("UnitFileState") != "enabled":
        yield Finding("fault", "service", "it will not start at boot: run `sudo systemctl enable fogwatch`")
    directory = config.storage.directory.resolve()
    writable = [_UNIT_STORAGE, *(Path(path.lstrip("-+")) for path in unit.get("ReadWritePaths", "").split())]
    if not any(directory.is_relative_to(path.resolve()) for path in writable):
        yield Finding(
            "fault",
            "service",
            f"it may not write in {directory}: "
            f"run `sudo systemctl edit fogwatch`, and add ReadWritePaths={directory} under [Service]",
        )
    if _CONTROLLERS.exists() and "memory" not in _CONTROLLERS.read_text().split():
        yield Finding(
            "warning",
            "service",
            "its memory limit is off: "
            "add cgroup_enable=memory to the end of the line in /boot/firmware/cmdline.txt, and reboot",
        )
