"""An RTSP camera (RFC 2326) that sends JPEG over RTP (RFC 2435), interleaved on its TCP connection."""

import base64
import http.client
import itertools
import socketserver
import struct

from tests.support.simulators.server import PASSWORD, USERNAME, Loopback

FRAME_S = 0.05
SESSION = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\n"


class RtspCamera(Loopback):
    """A new viewer first gets the frames in `cached`, and nothing more after `frames_until_hang`."""

    cached = ()
    frames_until_hang = None
    payload_type = 26
    attributes = ""
    demands = ("Digest",)  # one header each
    open_methods = ()

    def __init__(self, mount):
        super().__init__(_Handler)
        self.url = f"rtsp://{self.host}/live"
        self.picture = mount.picture
        self.authorizations = []

    def lets_in(self, header, method):
        self.authorizations += [header] if header else []
        basic = "Basic " + base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        is_basic = header == basic and "Basic" in "".join(self.demands)
        return not self.demands or method in self.open_methods or is_basic or self.admits(header, method)

    def demand(self):
        return "\r\n".join(
            "WWW-Authenticate: "
            + text.replace("Basic", 'Basic realm="cam"').replace("Digest", self.challenge)
            for text in self.demands
        )

    def payloads(self, count):
        return list(_pieces(self.cached[count] if count < len(self.cached) else self.picture()))


class H265Camera(RtspCamera):
    """Loops an Annex B recording (RFC 7798), and lets each viewer in just after a key frame."""

    payload_type = 96

    def __init__(self, mount, recording):
        super().__init__(mount)
        units = [unit.rstrip(b"\0") for unit in recording.split(b"\0\0\1")[1:]]
        vps, sps, pps = (base64.b64encode(unit).decode() for unit in units[:3])
        self.attributes = (
            f"a=rtpmap:96 H265/90000\r\na=fmtp:96 sprop-vps={vps}; sprop-sps={sps}; sprop-pps={pps}\r\n"
        )
        self._slices = [unit for unit in units if unit[0] >> 1 < 32]

    def payloads(self, count):
        return [self._slices[(count + 1) % len(self._slices)]]


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        while line := self.rfile.readline():
            method = line.split()[0].decode()
            headers = http.client.parse_headers(self.rfile)
            status, extra, body = "200 OK", "Session: 1", ""
            if not self.server.lets_in(headers["Authorization"], method):
                status, extra = "401 Unauthorized", self.server.demand()
            elif method == "OPTIONS":
                extra = "Public: OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN"
            elif method == "DESCRIBE":
                extra = "Content-Type: application/sdp"
                body = f"{SESSION}m=video 0 RTP/AVP {self.server.payload_type}\r\n{self.server.attributes}"
            elif method == "SETUP":
                extra += "\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1"
            head = f"RTSP/1.0 {status}\r\nCSeq: {headers['CSeq']}\r\n{extra}\r\nContent-Length: {len(body)}"
            self.wfile.write(f"{head}\r\n\r\n{body}".encode())
            if (method, status) == ("PLAY", "200 OK"):
                self._play()

    def _play(self):
        camera = self.server
        sequence = itertools.count()
        for count in itertools.islice(itertools.count(), camera.frames_until_hang):
            if count >= len(camera.cached) and camera.stopping.wait(FRAME_S):
                break
            pieces = camera.payloads(count)
            for index, piece in enumerate(pieces, 1):
                kind = camera.payload_type | (128 if index == len(pieces) else 0)
                packet = (
                    struct.pack(">BBHII", 128, kind, next(sequence), round(count * FRAME_S * 90_000), 1)
                    + piece
                )
                self.wfile.write(b"$\x00" + len(packet).to_bytes(2) + packet)
        camera.stopping.wait()


def _pieces(jpeg):
    """The scan of a baseline 4:2:0 JPEG with standard Huffman tables, behind its quantisation tables."""
    offset, tables, marker = 2, b"", None
    while marker != 0xDA:
        marker, length = struct.unpack_from(">xBH", jpeg, offset)
        if marker == 0xDB:
            tables += jpeg[offset + 5 : offset + 69]
        elif marker == 0xC0:
            height, width = struct.unpack_from(">HH", jpeg, offset + 5)
        offset += 2 + length
    scan = jpeg[offset:-2]
    for start in range(0, len(scan), 1200):
        header = struct.pack(">IBBBB", start, 1, 255, width // 8, height // 8)
        yield (
            header
            + (b"" if start else struct.pack(">HH", 0, len(tables)) + tables)
            + scan[start : start + 1200]
        )
