import time
from pathlib import Path

import click

from edge.commands.options import config_option
from edge.errors import UserError
from edge.mqtt.options import login_options, start_log

_DELIVERY_S = 15


@click.command()
@config_option
@login_options
@click.option("--once", is_flag=True, help="Fetch and publish once, print what was received, and stop.")
def collect(config_path: Path, username: str | None, password_file: Path | None, once: bool) -> None:
    """Fetch the neighbours' METARs, the TAF and a weather model's runs.

    They come from the internet, and are published on the broker, where the service reads them.
    """
    from edge.clock import Clock
    from edge.collect.collector import Poller, poll_forever, sources_of
    from edge.config.loading import load_config
    from edge.core.payloads import topic_prefix
    from edge.mqtt.background import BackgroundPublisher

    config = load_config(config_path)
    sources = sources_of(config)
    log = start_log()

    def report(problem: str | None) -> None:
        if problem:
            log.warning("broker: %s", problem)
        else:
            log.info("connected to the broker")

    publisher = BackgroundPublisher(config.mqtt.as_user(username, password_file), Clock(), report)

    def publish(topic: str, message: bytes) -> None:
        publisher.retain(topic_prefix(config.site.id) + topic, message)
        if once:
            click.echo(f"{topic}: {message.splitlines()[-1][:100].decode(errors='replace')}")

    pollers = [Poller(source, publish) for source in sources]
    with publisher:
        if not once:
            poll_forever(pollers)
        for poller in pollers:
            poller.poll(time.monotonic(), time.time())
        deadline_s = time.monotonic() + _DELIVERY_S
        while not publisher.delivered and time.monotonic() < deadline_s:
            time.sleep(0.05)
    if not publisher.delivered:
        raise UserError("the broker has not taken the reports")
    if any(poller.problem for poller in pollers):
        raise UserError("not everything could be fetched")
