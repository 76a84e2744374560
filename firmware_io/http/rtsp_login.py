"""Asks an RTSP camera which login it wants, before the video decoder is given the password.

FFmpeg answers whichever login a server asks for, Basic included, and has no option against that.
"""

import socket
import time
from urllib.parse import urlsplit

from firmware_io.http.login import Login, basic_login_refusal

_RTSP_PORT = 554
_MAX_HEAD_BYTES = 2**16
# In FFmpeg's order: after one Digest challenge, it ignores Basic. A SETUP without a transport starts nothing.
_METHODS = ("OPTIONS", "DESCRIBE", "SETUP")


def may_send_login(url: str, login: Login, timeout_s: float) -> bool:
    """False if the camera wants no login. PermissionError if it wants one in the clear, unless allowed."""
    if login.username is None or login.allow_basic:
        return login.username is not None
    name = urlsplit(url).netloc
    deadline_s = time.monotonic() + timeout_s
    for method in _METHODS:
        try:
            lines = _reply_head(method, url, deadline_s).lower().splitlines()
        except OSError:
            raise OSError(f"{name} gives no RTSP video: check the address and the network") from None
        if lines and lines[0].split()[1:2] == [b"401"]:
            # FFmpeg reads only the first scheme of each header.
            headers = (line.partition(b":") for line in lines)
            if not any(
                key == b"www-authenticate" and text.split()[:1] == [b"digest"] for key, _, text in headers
            ):
                raise basic_login_refusal(name)
            return True
    return False


def _reply_head(method: str, url: str, deadline_s: float) -> bytes:
    parts = urlsplit(url)
    head = b""
    with socket.create_connection((parts.hostname, parts.port or _RTSP_PORT), _left_s(deadline_s)) as camera:
        camera.sendall(f"{method} {url} RTSP/1.0\r\nCSeq: 1\r\nAccept: application/sdp\r\n\r\n".encode())
        while b"\n\n" not in head.replace(b"\r", b"") and len(head) < _MAX_HEAD_BYTES:
            camera.settimeout(_left_s(deadline_s))
            if not (data := camera.recv(4096)):
                break
            head += data
    return head.replace(b"\r", b"").partition(b"\n\n")[0]


def _left_s(deadline_s: float) -> float:
    if (left_s := deadline_s - time.monotonic()) <= 0:
        raise TimeoutError
    return left_s
