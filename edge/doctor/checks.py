"""All the checks, in order."""

import os
import pwd
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from edge.config.loading import load_config
from edge.config.tables import Config
from edge.doctor import instruments, machine, service
from edge.doctor.broker import check_broker
from edge.doctor.findings import Finding
from edge.doctor.published import check_published, is_online
from edge.errors import UserError


def run_checks(config_path: Path, wait_s: float, say: Callable[[str], None]) -> Iterator[Finding]:
    """`say` is told before a long wait."""
    user = pwd.getpwuid(os.geteuid()).pw_name
    try:
        config = load_config(config_path)
    except UserError as mistake:
        yield Finding("fault", "configuration", str(mistake))
        return
    except OSError as error:
        remedy = "let everyone read it, since it holds no secret"
        yield Finding(
            "fault", "configuration", f"{user} cannot read {config_path} ({error.strerror}): {remedy}"
        )
        return
    yield _check_config(config, user)
    yield from machine.check_secrets(config)
    if service.is_installed(config_path):
        yield from service.check_unit(config)
        yield from service.check_companions(config)

    process = service.running_process(config_path)
    broker, published = check_broker(config, service_runs=process is not None)
    own = [
        *broker,
        machine.check_clock(config),
        *machine.check_storage(config, user),
        machine.check_model(config),
    ]
    yield from own
    yield from instruments.check_port_names(config)
    if process:
        yield Finding("ok", "service", f"it is running as process {process}")
        faulty = {finding.part for finding in own if finding.level == "fault"}
        yield from (found for found in check_published(config, published) if found.part not in faulty)
        return
    if is_online(published):
        remedy = "give each box its own id, or the broker will keep disconnecting them"
        yield Finding("fault", "service", f"another box is online as {config.site.id}: {remedy}")
    yield Finding("warning", "service", "it is not running: start it with `sudo systemctl start fogwatch`")
    yield from _check_instruments(config, wait_s, say)


def _check_config(config: Config, user: str) -> Finding:
    if config.visibility_sensor:
        return Finding("ok", "configuration", f"site {config.site.id}, checked as the user {user}")
    remedy = "add a [[sensor]] for visibility; `fogwatch probe` prints its lines"
    if config.camera and config.camera.can_sweep:
        return Finding("warning", "configuration", f"only the camera measures visibility: {remedy}")
    return Finding("fault", "configuration", f"nothing measures visibility: {remedy}")


def _check_instruments(config: Config, wait_s: float, say: Callable[[str], None]) -> Iterator[Finding]:
    if config.sensor:
        say(f"Listening to the sensors for up to {wait_s:g} s.")
        with ThreadPool(len(config.lines)) as pool:  # unlike an executor, it does not outlast Ctrl-C
            for found in pool.imap(partial(instruments.check_port, wait_s=wait_s), config.lines.values()):
                yield from found
    for feed in config.feed:
        yield Finding("warning", f"sensor {feed.name}", "a feed is checked only while the service runs")
    if config.camera and config.camera.can_sweep:
        say("The camera is making one sweep.")
        yield instruments.check_camera(config)
