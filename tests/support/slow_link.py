"""A slow line towards the broker, which all connections share."""

import socket
import socketserver
import threading
import time
from contextlib import suppress

from tests.support.simulators.server import Loopback


class _Carry(socketserver.BaseRequestHandler):
    def handle(self):
        link = self.server
        link.connections += 1
        with socket.create_connection(("127.0.0.1", link.broker_port)) as far:
            threading.Thread(target=self._back, args=[far], daemon=True).start()
            while (data := self.request.recv(1400)) and not link.stopping.is_set():
                with link.lock:
                    link.free_s = arrival_s = (
                        max(link.free_s, time.monotonic()) + 8 * len(data) / link.bits_per_s
                    )
                time.sleep(max(arrival_s - time.monotonic(), 0))
                far.sendall(data)
            far.shutdown(socket.SHUT_RDWR)

    def _back(self, far):
        with suppress(OSError):
            while data := far.recv(65_536):
                self.request.sendall(data)


class SlowLink(Loopback):
    def __init__(self, broker_port: int, bits_per_s: int = 64_000) -> None:
        super().__init__(_Carry)
        self.port = self.server_address[1]
        self.broker_port, self.bits_per_s = broker_port, bits_per_s
        self.lock, self.free_s, self.connections = threading.Lock(), 0.0, 0
