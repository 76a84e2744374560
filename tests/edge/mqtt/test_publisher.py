import re
import time
from contextlib import contextmanager

import pytest

from edge.clock import Clock, utc
from edge.config.loading import load_config
from edge.core.changes import Change
from edge.core.payloads import TOPICS, Message, Picture, Status
from edge.mqtt.home_assistant import discovery_messages
from edge.mqtt.publisher import Publisher
from tests.support.broker import Mosquitto, Subscriber, wait_until
from tests.support.example_broker import site
from tests.support.paths import ROOT
from tests.support.slow_link import SlowLink

PREPARE = {"prepare": {"event": "vis_lt_2000"}}


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@contextmanager
def publishing(directory, port, state=None, site_id="lest", going_offline=True, **tables):
    config = load_config(site(directory, {"port": port, "home_assistant": True}, site_id, **tables))
    publisher = Publisher(config, Clock(), lambda _problem: None)
    publisher.restore(state or {})
    now_s = time.time()
    publisher.publish(Message("status", Status(state="online", time=utc(now_s), expires=utc(now_s + 150))))
    for name in config.alerts:
        publisher.retain(f"fogwatch/{site_id}/alert/{name}", b'"none"')
    for topic, description in discovery_messages(config).items():
        publisher.retain(topic, description)
    publisher.thread.start()
    publisher.settled.wait(10)
    try:
        yield publisher
    finally:
        publisher.stop(going_offline)


def retained(broker):
    topics = set()
    with Subscriber(broker.port) as listener:
        listener.client.on_message = lambda _client, _data, message: topics.add(message.topic)
        listener.client.subscribe("#")
        listener.client.publish("end", "1")
        wait_until(lambda: "end" in topics)
    return topics - {"end"}


@pytest.mark.slow
def test_changes_outlast_an_outage_in_order_and_are_not_retained(broker, tmp_path):
    with publishing(tmp_path, broker.port) as publisher:
        broker.stop()
        for number in range(1, 301):
            publisher.send_change(Change(utc(number), "alert", "fog", "active", number=number))
        assert publisher.state()["delivered_change"] == b"0"
        broker.start()
        with Subscriber(broker.port) as archive:
            archive.wait_for("changes", lambda change: change["number"] == 300)
        wait_until(lambda: publisher.delivered_change == 300)
    assert [change["number"] for change in archive.payloads("changes")] == list(range(1, 301))
    assert "fogwatch/lest/changes" not in retained(broker)


@pytest.mark.slow
def test_a_removed_alert_and_a_former_name_are_cleared(broker, tmp_path):
    with publishing(tmp_path, broker.port, alert=PREPARE) as first:
        assert sum("prepare" in topic for topic in retained(broker)) == 3
    with publishing(tmp_path, broker.port, first.state()) as second:
        wait_until(lambda: b"prepare" not in second.state()["retained_topics"])
        assert not any("prepare" in topic for topic in retained(broker))
    with publishing(tmp_path, broker.port, second.state(), "new") as third:
        wait_until(lambda: b"lest" not in third.state()["retained_topics"])
        topics = retained(broker)
    assert "fogwatch/new/alert/fog" in topics and not any("lest" in topic for topic in topics)


@pytest.mark.slow
def test_a_copy_of_a_running_box_leaves_its_topics_alone(broker, tmp_path):
    with publishing(tmp_path, broker.port) as original:
        before = wait_until(lambda: retained(broker))
        with publishing(tmp_path, broker.port, original.state(), "copy") as copy:
            copy.send_change(Change(utc(0), "service", "", "started", number=1))
            wait_until(lambda: copy.delivered_change)
            time.sleep(0.5)
            assert before <= retained(broker)


@pytest.mark.slow
def test_at_64_kbit_alerts_overtake_the_pictures_and_no_connection_drops(broker, tmp_path):
    with (
        SlowLink(broker.port) as link,
        Subscriber(broker.port) as tower,
        publishing(tmp_path, link.port) as box,
    ):
        stamp = {"time": utc(time.time()), "expires": utc(time.time() + 600), "simulated": False}
        for direction in "NS":
            box.publish(
                Message(f"picture/{direction}", Picture(**stamp, direction=direction, jpeg=bytes(70_000)))
            )
        time.sleep(2)
        box.retain("fogwatch/lest/alert/fog", b'"active"')
        tower.wait_for("alert/fog", lambda level: level == "active")
        assert not tower.payloads("picture/N")
        tower.wait_for("picture/S")
        assert (link.connections, len(tower.payloads("picture/N"))) == (2, 1)


def test_the_example_bridge_names_every_topic():
    bridged = re.findall(r"(?m)^topic (\w+)", (ROOT / "systemd/mosquitto-bridge.conf").read_text())
    assert set(bridged) == {*TOPICS, "changes"}
