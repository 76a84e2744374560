import contextlib
import signal
import socket
import threading
import time

import pytest

from tests.support.box import fd12, stored_minutes
from tests.support.broker import Subscriber, wait_until


class Cable:
    """Between the box and the broker. While cut, it drops every byte and closes nothing."""

    def __init__(self, broker_port):
        self.cut = False
        self._broker_port = broker_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = [self._listener]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self._broker_port))
                self._sockets += near, far
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with contextlib.suppress(OSError):
            while (data := source.recv(65_536)) and not self.cut:
                target.sendall(data)

    def close(self):
        for each in self._sockets:
            each.close()


def test_absent_at_start_and_then_restarted_with_its_memory_gone(rig):
    rig.broker.stop()
    box = rig.start(speed=None)
    wait_until(lambda: "cannot reach" in box.log)
    for _ in range(2):
        rig.broker.start()
        with Subscriber(rig.broker.port) as tower:
            assert tower.wait_for("status")["state"] == "online"
            assert tower.wait_for("alert", lambda alert: alert["level"] == "active")
            assert tower.wait_for("nowcast")
            tower.wait_for("health", lambda health: "broker" not in health["problems"])
        rig.broker.stop()
    assert box.log.count("broker: well again") == 2


@pytest.mark.slow
def test_hours_of_silently_dropped_packets_cost_no_history_and_leave_no_backlog(rig):
    cable = rig.enter_context(contextlib.closing(Cable(rig.broker.port)))
    box = rig.start(speed=600, port=cable.port)
    rig.nowcasts_go_on()
    cable.cut = True
    assert rig.next("status", lambda status: status["state"] == "offline") == {"state": "offline"}
    wait_until(lambda: "broker: lost" in box.log)
    rig.sensor.frame = fd12(9000).encode()
    time.sleep(3)
    seen = len(rig.tower.messages)
    cable.cut = False
    rig.tower.wait_for("health", after=seen)

    topics, payloads = zip(
        *[m for m in rig.tower.messages[seen:] if m[1] != {"state": "offline"}], strict=True
    )
    assert topics[:6] == ("status", "observation", "alert", "alert/fog", "alert/lvp", "nowcast")
    assert 150 not in {payload.get("mor_1min_m") for payload in payloads}
    assert box.stop() == 0
    minutes = stored_minutes(box)
    assert minutes[-1] - minutes[0] > 100
    assert len(minutes) == pytest.approx(
        minutes[-1] - minutes[0], rel=0.2
    )  # at this speed, a hiccup is a gap


@pytest.mark.slow
def test_a_feed_is_subscribed_again_after_a_restart_of_the_broker(rig):
    rig.start('[[feed]]\nname = "awos"\ntopic = "awos/now"')
    for temperature_c in (4.5, 3.5):
        rig.broker.stop()
        rig.broker.start()

        def heard(temperature_c=temperature_c):
            rig.tower.client.publish("awos/now", f'{{"temperature_c": {temperature_c}}}')
            return temperature_c in [o["temperature_c"] for o in rig.tower.payloads("observation")]

        wait_until(heard, "the feed's value")


@pytest.mark.slow
def test_changes_during_an_outage_arrive_after_a_kill_and_a_restart(rig):
    rig.broker.stop()
    box = rig.start()
    wait_until(lambda: len(stored_minutes(box)) > 2)
    box.stop(signal.SIGKILL)
    rig.broker.start()
    with Subscriber(rig.broker.port) as archive:
        rig.start()
        archive.wait_for("changes", lambda change: change["state"] == "interrupted")
        changes = archive.payloads("changes")
    assert [change["number"] for change in changes] == list(range(1, len(changes) + 1))
    states = [change["state"] for change in changes]
    assert states.index("active") < states.index("interrupted")
