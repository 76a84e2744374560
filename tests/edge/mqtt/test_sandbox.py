"""The connection of the collector and the notifier, under what their units forbid and offer."""

import socket

from edge.config.broker import Mqtt
from edge.mqtt.subscription import Subscription
from tests.support.broker import Mosquitto, free_port


def first_report(port):
    reports = []
    with Subscription(Mqtt(port=port), ["a"], lambda *_: None, reports.append) as subscription:
        assert subscription.settled.wait(60)
    return reports[0]


def test_it_connects_where_listening_is_forbidden(tmp_path, monkeypatch):
    def forbidden(*_):
        raise PermissionError(1, "Operation not permitted")

    with Mosquitto(tmp_path) as broker:
        monkeypatch.setattr(socket.socket, "listen", forbidden)
        assert first_report(broker.port) is None


def test_systemd_is_told_why_there_is_no_connection(monkeypatch):
    told = []
    monkeypatch.setattr("edge.system.notify", told.append)
    assert f"STATUS={first_report(free_port())}" in told
