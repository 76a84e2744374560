"""A Pelco-D receiver on a pseudo-terminal."""

import struct
import threading

from firmware_io.serial.pseudo_terminal import PseudoTerminal


class PelcoReceiver:
    def __init__(self, mount, link=None, answers=(0x51, 0x53, 0x55), signed_tilt=False, echo=False):
        self.mount, self.answers, self.signed_tilt, self.echo = mount, answers, signed_tilt, echo
        self.heard = []
        self._terminal = PseudoTerminal(link)
        self.port = self._terminal.path
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._listen)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        self._terminal.close()

    def _listen(self):
        pending = b""
        while not self._stopping.is_set():
            pending += self._terminal.read(0.05)
            while len(pending) >= 7:
                frame, pending = pending[:7], pending[7:]
                self.heard.append(frame.hex(" ").upper())
                if self.echo:  # a two-wire adapter hears itself
                    self._terminal.write(frame)
                if frame[:3] == b"\xff\x01\x00" and sum(frame[1:6]) & 255 == frame[6]:
                    self._obey(frame)

    def _obey(self, frame):
        command, data = struct.unpack(">BH", frame[3:6])
        pan, tilt = self.mount.angles
        if command in self.answers:
            down = round(-tilt * 100) % (65536 if self.signed_tilt else 36000)
            replies = {0x51: (0x59, round(pan * 100)), 0x53: (0x5B, down), 0x55: (0x5D, self.mount.zoom or 0)}
            body = struct.pack(">BBBH", 1, 0, *replies[command])
            self._terminal.write(b"\xff" + body + bytes([sum(body) & 255]))
            return
        if command == 0x07:
            self.mount.recall(data)
        elif command == 0x4B:
            self.mount.turn(pan=data / 100)
        elif command == 0x4D and self.signed_tilt:
            self.mount.turn(tilt=-struct.unpack(">h", frame[4:6])[0] / 100)
        elif command == 0x4D:
            self.mount.turn(tilt=(36000 - data if data > 18000 else -data) / 100)
        elif command == 0x4F:
            self.mount.zoom = data
        if self.answers:
            self._terminal.write(bytes([0xFF, 1, 0, frame[6]]))
