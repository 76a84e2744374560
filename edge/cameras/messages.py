"""What the supervisor and the camera process say to each other: MessagePack behind a length."""

import socket
import time
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, msgpack

from camera.results import DirectionResult
from edge.config.camera import CameraSettings

Message = TypeVar("Message")


class Setup(Struct):
    settings: CameraSettings
    latitude: float
    longitude: float
    state_directory: Path | None


class ViewRequest(Struct):
    view_index: int
    begins_sweep: bool
    measure: bool = True
    time_s: float | None = None  # None while the clock is not trusted
    sensor_mor_m: float | None = None


class ViewReply(Struct):
    result: DirectionResult | None = None
    picture: bytes = b""  # annotated if measured, else the frame itself
    fault: str | None = None
    survey_problems: list[str] = []


def send(channel: socket.socket, message: Struct) -> None:
    body = msgpack.encode(message, enc_hook=str)
    channel.sendall(len(body).to_bytes(4) + body)


def receive(channel: socket.socket, kind: type[Message], deadline_s: float | None = None) -> Message:
    """Raises EOFError if the other side has gone, and TimeoutError at the monotonic deadline."""
    length = int.from_bytes(_exactly(channel, 4, deadline_s))
    return msgpack.decode(
        _exactly(channel, length, deadline_s), type=kind, dec_hook=lambda to, text: to(text)
    )


def _exactly(channel: socket.socket, length: int, deadline_s: float | None) -> bytearray:
    data = bytearray()
    while len(data) < length:
        if deadline_s is not None:
            channel.settimeout(max(deadline_s - time.monotonic(), 0.001))
        if not (part := channel.recv(min(length - len(data), 2**18))):
            raise EOFError
        data += part
    return data
