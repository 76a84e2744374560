import os
import time
from importlib.util import find_spec
from pathlib import Path

import click

from edge.commands.options import config_option
from edge.errors import UserError
from edge.mqtt.options import login_options, start_log


@click.command()
@config_option
@login_options
@click.option("--test", is_flag=True, help="Send each recipient a test message, and stop.")
def notify(config_path: Path, username: str | None, password_file: Path | None, test: bool) -> None:
    """Send alerts and faults by e-mail, SMS, chat or a webhook. It also reports a box that goes silent."""
    if not find_spec("apprise"):
        raise UserError("notifications need Apprise: install Fogwatch with its extra, as fogwatch[notify]")
    from edge.notify.notifier import Notifier
    from edge.notify.recipient import Recipient, Waiting
    from edge.notify.rules import Notice
    from edge.notify.settings import load_notify_config

    config = load_notify_config(config_path)
    start_log()
    if not test:
        directory = Path(os.environ.get("STATE_DIRECTORY") or config.storage.directory)
        Notifier(config, directory / "notify.json").serve(config.mqtt.as_user(username, password_file))
        return
    notice = Notice(
        "info", f"{config.site.id}: test message", "Fogwatch can reach you. This is not an alert."
    )
    failed = False
    for recipient in [Recipient(settings.url_file) for settings in config.notify]:
        problem = recipient.send(Waiting(time.time(), notice))
        click.echo(f"{recipient.name}: {f'not delivered: {problem}' if problem else 'sent'}")
        failed |= bool(problem)
    if failed:
        raise UserError("not every recipient was reached")
