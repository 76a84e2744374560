"""A paho client set up from the `[mqtt]` table, for the service and for its subscribers alike."""

import select
import socket
import ssl
from collections.abc import Callable

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.config.broker import Mqtt
from edge.config.errors import ConfigError
from edge.config.passwords import read_password

CREDENTIAL = "mqtt-password"
# A dead connection is noticed within two keepalives, and a new one is tried every few seconds.
KEEPALIVE_S = 5
_CONNECT_TIMEOUT_S = 3
_PACKET_BYTES = 1400
# OpenSSL's codes for "not yet valid" and "has expired". A Raspberry Pi starts with an old date.
_DATE_REMEDIES = {9: "check this computer's clock", 10: "renew it, or check this computer's clock"}
_HOST_MISMATCHES = (62, 64)  # of a name, and of an address
_UNKNOWN_ISSUERS = (2, 7, 18, 19, 20, 21)


class PacedClient(Client):
    """Writes a packet at a time, while there is room. Linux takes 64 kB at once, however small the buffer."""

    def _sock_send(self, buf: bytes | bytearray) -> int:
        if (connection := self.socket()) and not select.select([], [connection], [], 0)[1]:
            raise BlockingIOError
        return super()._sock_send(buf[:_PACKET_BYTES])


def client_factory(
    settings: Mqtt,
    client_id: str = "",
    protocol: MQTTProtocolVersion = MQTTProtocolVersion.MQTTv311,
    kind: type[Client] = Client,
) -> Callable[[], Client]:
    """Reads the certificates and the password now, so that a mistake in them shows before anything starts."""
    context = _tls_context(settings) if settings.encrypted else None
    password = read_password(settings.password_file, CREDENTIAL) if settings.username else None

    def new_client() -> Client:
        client = kind(CallbackAPIVersion.VERSION2, client_id, protocol=protocol)
        client.connect_timeout = _CONNECT_TIMEOUT_S
        client.reconnect_delay_set(1, 2)
        client.on_socket_open = _send_without_delay
        if context:
            client.tls_set_context(context)
        if settings.username:
            client.username_pw_set(settings.username, password)
        return client

    return new_client


def explain_failure(settings: Mqtt, error: Exception) -> str:
    """Why a connection failed, in words that stay the same while the cause does."""
    where = f"{settings.host}:{settings.port}"
    if isinstance(error, ssl.SSLCertVerificationError):
        remedy = _certificate_remedy(error.verify_code)
        return f"the certificate of {where} is not accepted ({error.verify_message}): {remedy}"
    if isinstance(error, ssl.SSLError):
        return f"TLS with {where} failed ({error.reason}): check the port and the client certificate"
    cause = getattr(error, "strerror", None) or error
    return f"cannot reach {where} ({cause}): check that the broker runs, and [mqtt] host and port"


def explain_refusal(settings: Mqtt, answer: ReasonCode | None) -> str:
    """Why a broker that was reached did not let the box in. None stands for no answer."""
    where = f"{settings.host}:{settings.port}"
    if answer is None:
        return f"{where} hangs up or does not answer: check whether it wants TLS or a client certificate"
    return f"{where} refuses the box ({answer}): check username, its password and the certificate"


def _certificate_remedy(code: int) -> str:
    if code in _HOST_MISMATCHES:
        return "set [mqtt] host to a name or address that the certificate holds"
    if code in _UNKNOWN_ISSUERS:
        return "set ca_file to the authority that signed it, which must not have the broker's own name"
    return _DATE_REMEDIES.get(code, "make the certificates again, as docs/security.md shows")


def _send_without_delay(_client: Client, _data: object, connection: object) -> None:
    if isinstance(connection, socket.socket):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _tls_context(settings: Mqtt) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise ConfigError(f"cannot use ca_file {settings.ca_file}: {error.strerror}") from None
    if settings.ca_file:
        # Python 3.13 began to demand extensions that Mosquitto's own recipe leaves out. The signatures,
        # dates and host name are still verified, as by Python 3.11 and by Mosquitto's own clients.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.certificate_file:
        try:
            # The empty password keeps OpenSSL from prompting for one.
            context.load_cert_chain(settings.certificate_file, settings.key_file, password="")
        except OSError as error:
            raise ConfigError(
                f"cannot use {settings.certificate_file} and its unencrypted PEM key: {error.strerror}"
            ) from None
    return context
