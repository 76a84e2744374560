"""The device, media and PTZ services of an ONVIF camera, strict about namespaces and about time."""

import base64
import hashlib
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

from tests.support.simulators.server import PASSWORD, USERNAME

NAMES = {
    "env": "http://www.w3.org/2003/05/soap-envelope",
    "tt": "http://www.onvif.org/ver10/schema",
    "tds": "http://www.onvif.org/ver10/device/wsdl",
    "trt": "http://www.onvif.org/ver10/media/wsdl",
    "tptz": "http://www.onvif.org/ver20/ptz/wsdl",
    "wsse": "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd",
    "wsu": "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-utility-1.0.xsd",
}
SERVICES = {"/onvif/device_service": "tds", "/onvif/Media": "trt", "/onvif/PTZ": "tptz"}
BEHIND_NAT = "http://127.0.0.2:1"  # what the camera believes its address to be


class OnvifServices:
    def __init__(self, mount):
        self.mount = mount
        self.clock_offset_s = 0
        self.clock_failure = None  # the status and body that GetSystemDateAndTime gets instead
        self.manufacturer = "Example"
        self.preset_names = {2: "east &amp; apron"}
        self._nonces = set()

    def answer(self, path, body):
        envelope = ElementTree.fromstring(body)
        call = envelope.find("env:Body", NAMES)[0]
        prefix = SERVICES[path]
        operation = call.tag.removeprefix(f"{{{NAMES[prefix]}}}")
        if operation == "GetSystemDateAndTime" and self.clock_failure:
            return self.clock_failure
        if operation != "GetSystemDateAndTime" and not self._authorised(envelope):
            return fault("NotAuthorized", "Sender not authorized")
        if prefix != "tds" and operation != "GetProfiles":
            assert call.findtext(f"{prefix}:ProfileToken", namespaces=NAMES) == "main&ptz"
        content = getattr(self, operation)(call)
        if content is None:
            return fault("InvalidPosition", "The requested position is out of bounds")
        return 200, _envelope(f"<{prefix}:{operation}Response>{content}</{prefix}:{operation}Response>")

    def _now(self):
        return datetime.now(UTC) + timedelta(seconds=self.clock_offset_s)

    def _authorised(self, envelope):
        token = envelope.find("env:Header/wsse:Security/wsse:UsernameToken", NAMES)
        if token is None:
            return False
        username, digest, nonce, created = (
            token.findtext(tag, namespaces=NAMES)
            for tag in ("wsse:Username", "wsse:Password", "wsse:Nonce", "wsu:Created")
        )
        expected = hashlib.sha1(base64.b64decode(nonce) + (created + PASSWORD).encode()).digest()
        fresh = nonce not in self._nonces and abs(datetime.fromisoformat(created) - self._now()).seconds < 10
        self._nonces.add(nonce)
        return fresh and (username, base64.b64decode(digest)) == (USERNAME, expected)

    def GetSystemDateAndTime(self, _):
        def stamp(time):
            return (
                f"<tt:Time><tt:Hour>{time.hour}</tt:Hour><tt:Minute>{time.minute}</tt:Minute>"
                f"<tt:Second>{time.second}</tt:Second></tt:Time><tt:Date><tt:Year>{time.year}</tt:Year>"
                f"<tt:Month>{time.month}</tt:Month><tt:Day>{time.day}</tt:Day></tt:Date>"
            )

        return (
            f"<tds:SystemDateAndTime><tt:UTCDateTime>{stamp(self._now())}</tt:UTCDateTime><tt:LocalDateTime>"
            f"{stamp(self._now() + timedelta(hours=8))}</tt:LocalDateTime></tds:SystemDateAndTime>"
        )

    def GetDeviceInformation(self, _):
        return f"<tds:Manufacturer>{self.manufacturer}</tds:Manufacturer>"

    def GetCapabilities(self, _):
        offers = (
            f"<tt:{name}><tt:XAddr>{BEHIND_NAT}/onvif/{name}</tt:XAddr></tt:{name}>"
            for name in ("Media", "PTZ")
        )
        return f"<tds:Capabilities>{''.join(offers)}</tds:Capabilities>"

    def GetProfiles(self, _):
        source = (
            "<tt:VideoSourceConfiguration><tt:SourceToken>0</tt:SourceToken></tt:VideoSourceConfiguration>"
        )
        return (
            f'<trt:Profiles token="thumbnail">{source}</trt:Profiles>'
            f'<trt:Profiles token="main&amp;ptz">{source}<tt:PTZConfiguration token="0"/></trt:Profiles>'
        )

    def GetSnapshotUri(self, _):
        return f"<trt:MediaUri><tt:Uri>{BEHIND_NAT}/snapshot?a=1&amp;b=2</tt:Uri></trt:MediaUri>"

    def GetPresets(self, _):
        names = self.preset_names
        return "".join(
            f'<tptz:Preset token="{number}"><tt:Name>{names.get(number, number)}</tt:Name></tptz:Preset>'
            for number in self.mount.presets
        )

    def GotoPreset(self, call):
        self.mount.recall(int(call.findtext("tptz:PresetToken", namespaces=NAMES)))
        return ""

    def AbsoluteMove(self, call):
        x, y = (float(call.find("tptz:Position/tt:PanTilt", NAMES).get(axis)) for axis in "xy")
        if max(abs(x), abs(y)) > 1:
            return None
        self.mount.turn(x * 180, y * 90)
        if (zoom := call.find("tptz:Position/tt:Zoom", NAMES)) is not None:
            self.mount.zoom = float(zoom.get("x"))
        return ""

    def GetStatus(self, _):
        pan, tilt = self.mount.angles
        pan = (pan + 180) % 360 - 180
        return (
            f'<tptz:PTZStatus><tt:Position><tt:PanTilt x="{pan / 180}" y="{tilt / 90}"/>'
            f'<tt:Zoom x="{self.mount.zoom or 0}"/></tt:Position>'
            "<tt:MoveStatus><tt:PanTilt>MOVING</tt:PanTilt></tt:MoveStatus></tptz:PTZStatus>"  # for ever
        )


def _envelope(body):
    spaces = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMES.items())
    return f'<?xml version="1.0"?><env:Envelope {spaces}><env:Body>{body}</env:Body></env:Envelope>'


def fault(code, reason):
    return 400, _envelope(
        f"<env:Fault><env:Code><env:Value>env:Sender</env:Value><env:Subcode><env:Value>ter:{code}</env:Value>"
        f"</env:Subcode></env:Code><env:Reason><env:Text>{reason}</env:Text></env:Reason></env:Fault>"
    )
