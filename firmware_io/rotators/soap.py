"""ONVIF's SOAP calls, signed with a WS-Security username token dated by the camera's own clock."""

import base64
import calendar
import hashlib
import os
import time
from contextlib import suppress
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from firmware_io.http.client import HttpClient
from firmware_io.rotators.head import parse_xml

SCHEMA = "http://www.onvif.org/ver10/schema"
DEVICE = "http://www.onvif.org/ver10/device/wsdl"
MEDIA = "http://www.onvif.org/ver10/media/wsdl"
PTZ = "http://www.onvif.org/ver20/ptz/wsdl"
_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss"
_NOTABLE_OFFSET_S = 5


def password_digest(nonce: bytes, created: str, password: str) -> str:
    return base64.b64encode(hashlib.sha1(nonce + created.encode() + password.encode()).digest()).decode()


class Soap:
    def __init__(self, http: HttpClient) -> None:
        self._http = http
        self._clock_offset_s: float | None = None

    def read_clock(self, target: str) -> None:
        """A camera rejects tokens that are a few seconds off its clock, which it should tell to anyone."""
        self._clock_offset_s = None
        try:
            answer = self.call(target, DEVICE, "GetSystemDateAndTime", signed=False)
        except TimeoutError:
            raise
        except OSError:  # our own clock may do; if the camera is at fault, the next call says so
            return
        fields = "Year", "Month", "Day", "Hour", "Minute", "Second"
        with suppress(ValueError, OverflowError):  # telling UTC is optional
            utc = tuple(int(answer.findtext(f".//{{*}}UTCDateTime//{{*}}{field}", "")) for field in fields)
            self._clock_offset_s = calendar.timegm(utc) + 0.5 - time.time()

    def call(
        self, target: str, service: str, operation: str, content: str = "", signed: bool = True
    ) -> Element:
        header = self._security() if signed and self._http.login.username else ""
        envelope = (
            '<?xml version="1.0" encoding="UTF-8"?>'
            f'<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" xmlns:tt="{SCHEMA}">{header}'
            f'<s:Body><{operation} xmlns="{service}">{content}</{operation}></s:Body></s:Envelope>'
        )
        content_type = f'application/soap+xml; charset=utf-8; action="{service}/{operation}"'
        reply = self._http.request("POST", target, envelope.encode(), content_type)
        document = parse_xml(reply.body)
        fault = document.find("{*}Body/{*}Fault")
        if reply.status == 401 or (fault is not None and "NotAuthorized" in "".join(fault.itertext())):
            raise PermissionError(self._refusal())
        if fault is not None:
            cause = " ".join((fault.findtext(".//{*}Text") or " ".join(fault.itertext())).split())
            raise OSError(f"{self._http.name} refused {operation}: {cause[:100]}")
        self._http.body_of(reply)
        answer = document.find(f"{{*}}Body/{{*}}{operation}Response")
        if answer is None:
            raise OSError(f"{self._http.name} gave no ONVIF answer to {operation}: check the address")
        return answer

    def _refusal(self) -> str:
        refusal = f"{self._http.name} refused the ONVIF login: check the username and password"
        if self._clock_offset_s is None:
            return f"{refusal}, and set its clock, because it does not tell the time"
        if abs(self._clock_offset_s) < _NOTABLE_OFFSET_S:
            return refusal
        side = "ahead" if self._clock_offset_s > 0 else "behind"
        return f"{refusal}, and its clock, which is about {abs(round(self._clock_offset_s, -1)):.0f} s {side}"

    def _security(self) -> str:
        nonce = os.urandom(16)
        created = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + (self._clock_offset_s or 0)))
        return (
            f'<s:Header><Security s:mustUnderstand="1" xmlns="{_WSS}-wssecurity-secext-1.0.xsd">'
            f"<UsernameToken><Username>{escape(self._http.login.username or '')}</Username>"
            f'<Password Type="{_WSS}-username-token-profile-1.0#PasswordDigest">'
            f"{password_digest(nonce, created, self._http.login.password)}</Password>"
            f'<Nonce EncodingType="{_WSS}-soap-message-security-1.0#Base64Binary">'
            f"{base64.b64encode(nonce).decode()}</Nonce>"
            f'<Created xmlns="{_WSS}-wssecurity-utility-1.0.xsd">{created}</Created>'
            "</UsernameToken></Security></s:Header>"
        )
