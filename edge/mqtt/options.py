"""What the commands that run beside the service have in common."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


def login_options(command: _Command) -> _Command:
    password_file = click.option(
        "--password-file",
        type=click.Path(dir_okay=False, path_type=Path),
        help="The file that holds that user's password.  [default: the credential mqtt-password]",
    )
    username = click.option("--username", help="Log in to the broker as this user, and not as the box.")
    return username(password_file(command))


def start_log() -> logging.Logger:
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    return logging.getLogger("fogwatch")
