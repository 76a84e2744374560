"""The floor: the least that carries a frame to a broker. Arguments: port, broker port, imports.

An argument that ends in .onnx is a graph, which it opens and runs once.
"""

import importlib
import socket
import sys

import serial
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion


def _run_graph(path: str) -> object:
    import numpy as np
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    session = onnxruntime.InferenceSession(path, options)
    (features,) = session.get_inputs()
    session.run(None, {features.name: np.zeros((1, features.shape[1]), np.float32)})
    return session


def main(port: str, broker_port: str, *modules: str) -> None:
    _kept = [
        _run_graph(name) if name.endswith(".onnx") else importlib.import_module(name) for name in modules
    ]
    client = Client(CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", int(broker_port))
    connection = client.socket()
    assert isinstance(connection, socket.socket)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.loop_start()
    with serial.Serial(port) as line:
        while True:
            client.publish("fogwatch/test/observation", line.readline(), retain=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
