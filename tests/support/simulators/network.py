"""A network camera that speaks VAPIX, ISAPI and ONVIF over HTTP."""

import base64
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

from tests.support.simulators.onvif import OnvifServices
from tests.support.simulators.server import PASSWORD, USERNAME, Loopback

HIKVISION = 'version="2.0" xmlns="http://www.hikvision.com/ver20/XMLSchema"'
SNAPSHOTS = ("/axis-cgi/jpg/image.cgi", "/ISAPI/Streaming/channels/101/picture", "/snapshot")


class NetworkCamera(Loopback):
    """Set `picture` to change what it sees, and `trouble` to one of the names in `_misbehave`."""

    login = "digest"
    trouble = None

    def __init__(self, mount):
        super().__init__(_Handler)
        self.url = f"http://{self.host}"
        self.mount = mount
        self.picture = mount.picture
        self.onvif = OnvifServices(mount)
        self.requests = []

    def vapix(self, query):
        if query.get("query") == "position":
            pan, tilt = self.mount.angles
            zoom = self.mount.zoom or 1
            return (
                200,
                f"pan={(pan + 180) % 360 - 180:.4f}\r\ntilt={tilt:.4f}\r\nzoom={zoom}\r\nautofocus=on\r\n",
            )
        if "pan" in query:
            if abs(float(query["pan"])) > 180:
                return 200, "Error:\r\npan out of range"
            self.mount.turn(float(query["pan"]), float(query["tilt"]) if "tilt" in query else None)
            self.mount.zoom = int(query["zoom"]) if "zoom" in query else self.mount.zoom
            return 204, ""
        number = {"east & apron": 2}.get(query.get("gotoserverpresetname")) or query.get(
            "gotoserverpresetno", 0
        )
        if int(number) not in self.mount.presets:
            return 200, "Error:\r\nNo such preset position found"
        self.mount.recall(int(number))
        return 204, ""

    def isapi(self, method, command, body):
        if (method, command) == ("GET", ["status"]):
            pan, tilt = self.mount.angles
            return 200, (
                f'<?xml version="1.0" encoding="UTF-8"?>\n<PTZStatus {HIKVISION}><AbsoluteHigh>'
                f"<elevation>{round(-tilt * 10)}</elevation><azimuth>{round(pan * 10)}</azimuth>"
                f"<absoluteZoom>{self.mount.zoom or 10}</absoluteZoom></AbsoluteHigh></PTZStatus>"
            )
        if (method, command) == ("PUT", ["absolute"]):
            high = {item.tag: int(item.text) for item in ElementTree.fromstring(body).find("AbsoluteHigh")}
            self.mount.turn(high["azimuth"] / 10, -high["elevation"] / 10)
            self.mount.zoom = high["absoluteZoom"]
        elif (
            method == "PUT" and command[::2] == ["presets", "goto"] and int(command[1]) in self.mount.presets
        ):
            self.mount.recall(int(command[1]))
        else:
            refusal = "<statusCode>4</statusCode><subStatusCode>invalidOperation</subStatusCode>"
            return 403, f"<ResponseStatus {HIKVISION}>{refusal}</ResponseStatus>"
        return 200, f"<ResponseStatus {HIKVISION}><statusCode>1</statusCode></ResponseStatus>"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        camera = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        camera.requests.append(f"{self.requestline}\n{self.headers}{body.decode()}")
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path.startswith("/onvif/"):
            self._reply(*camera.onvif.answer(url.path, body))
        elif not self._admitted(query):
            self._reply(
                401,
                "",
                {"WWW-Authenticate": 'Basic realm="cam"' if camera.login == "basic" else camera.challenge},
            )
        elif url.path in SNAPSHOTS and camera.trouble:
            self._misbehave(camera.trouble)
        elif url.path in SNAPSHOTS:
            self._reply(200, camera.picture(), {"Content-Type": "image/jpeg"})
        elif url.path == "/axis-cgi/com/ptz.cgi":
            self._reply(*camera.vapix(query))
        elif url.path.startswith("/ISAPI/PTZCtrl/channels/1/"):
            self._reply(*camera.isapi(self.command, url.path.split("/")[5:], body))
        else:
            self._reply(404, "")

    do_PUT = do_POST = do_GET

    def log_message(self, *_):
        pass

    def _admitted(self, query):
        header = self.headers["Authorization"]
        if self.server.login == "basic":
            return header == "Basic " + base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
        if self.server.login == "query":
            return query == {"user": USERNAME, "password": PASSWORD}
        return self.server.login is None or self.server.admits(header, self.command, self.path)

    def _reply(self, status, body, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _misbehave(self, trouble):
        self.close_connection = True
        stopping = self.server.stopping
        if trouble == "hangs":
            stopping.wait()
        elif trouble == "redirects":
            self._reply(302, "", {"Location": f"{self.server.url}/elsewhere"})
        elif trouble == "shows a page":
            self._reply(200, "<html>Please log in</html>")
        elif trouble == "cuts":
            picture = self.server.picture()
            self._reply(200, picture[:-200], {"Content-Length": len(picture)})
        elif trouble == "babbles":
            self.wfile.write(b"\x00\x01 not HTTP\r\n")
        else:
            kind = b"multipart/x-mixed-replace" if trouble == "streams" else b"image/jpeg"
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: " + kind + b"\r\n\r\n")
            while not stopping.wait(0 if trouble == "floods" else 0.05):
                self.wfile.write(bytes(2**20 if trouble == "floods" else 1))
