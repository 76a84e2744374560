"""The core on a bench: scripted inputs in, published payloads out."""

import json

import msgspec

from edge.clock import Clock, utc
from edge.config.loading import load_config
from edge.core.core import Core
from edge.core.inputs import SerialData, Started
from edge.core.payloads import Message
from edge.storage.model_loading import load_model
from tests.support.box import fd12

MIDNIGHT_S = 1_704_067_200  # 2024-01-01


class Bench:
    """Times are seconds from midnight."""

    def __init__(self, config_path, start_s=0, **started):
        self.config = load_config(config_path)
        self.now_s = start_s
        self.messages, self.rows = [], []
        self.core = Core(self.config, Started(self.time(), **started), Clock(), load_model(self.config))
        self.keep(self.core.announce())

    def time(self):
        return utc(MIDNIGHT_S + self.now_s)

    def keep(self, outputs):
        for output in outputs:
            if isinstance(output, Message):
                self.messages.append((output.topic, json.loads(msgspec.json.encode(output.payload))))
            else:
                self.rows.append(output)

    def tell(self, kind, *fields):
        self.keep(self.core.handle(kind(self.time(), *fields)))

    def send(self, data, sensor="visibility"):
        self.tell(SerialData, sensor, data)

    def wait(self, duration_s):
        self.now_s += duration_s
        self.keep(self.core.advance(MIDNIGHT_S + self.now_s))

    def hold(self, mor_m, minutes, every_s=15):
        for _ in range(round(60 * minutes / every_s)):
            self.wait(every_s)
            self.send(fd12(mor_m))

    def all(self, topic):
        return [payload for name, payload in self.messages if name == topic]

    def last(self, topic):
        return self.all(topic)[-1]

    def sensor(self, name="visibility"):
        return next(sensor for sensor in self.last("health")["sensors"] if sensor["name"] == name)


def probability(nowcast, event="vis_le_300", lead_min=30):
    return next(f for f in nowcast["forecasts"] if (f["event"], f["lead_min"]) == (event, lead_min))[
        "probability"
    ]
