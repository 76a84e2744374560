import itertools
from contextlib import ExitStack

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edge.demo.broker import LOOPBACK, embedded_broker
from tests.support.broker import wait_until


def test_a_client_that_connects_while_another_subscribes_gets_only_its_own_topics(caplog):
    with embedded_broker() as port, ExitStack() as stack:

        def connected():
            client, heard = Client(CallbackAPIVersion.VERSION2), []
            client.on_message = lambda _client, _data, message: heard.append(message.topic)
            client.connect(LOOPBACK, port)
            client.loop_start()
            stack.callback(client.loop_stop)
            stack.callback(client.disconnect)
            return client, heard

        first, heard = connected()
        for number in range(200):
            first.publish(f"retained/{number}", "x", retain=True)
            first.subscribe(f"retained/{number}")
        wait_until(lambda: "retained/199" in heard)
        second, heard = connected()
        second.subscribe("greeting")
        second.publish("greeting", "x")
        numbers = itertools.count()
        wait_until(
            lambda: first.subscribe(f"other/{next(numbers)}") and ("greeting" in heard or caplog.records)
        )
        assert not caplog.records
        assert heard == ["greeting"]
