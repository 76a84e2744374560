"""Cameras' passwords, from files."""

from edge.config.camera import LoginSettings
from edge.config.passwords import read_password
from edge.errors import UserError
from firmware_io.http.login import Login

CREDENTIAL = "camera-password"


def read_login(settings: LoginSettings) -> Login:
    password = "" if settings.username is None else read_password(settings.password_file, CREDENTIAL)
    if password is None:
        raise UserError(
            f"the camera's password is missing: write it in /etc/fogwatch/credentials/{CREDENTIAL} and "
            "restart the service, or set password_file in [camera.login]"
        )
    return Login(settings.username, password, settings.allow_basic_login, settings.certificate_file)
