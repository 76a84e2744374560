"""The camera process: it gets out of the daemon's way, and only then loads OpenCV."""

import fcntl
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path


def _lower_priority() -> None:
    with suppress(OSError):
        os.nice(10)
    with suppress(OSError):  # under a memory cap, this is the process to kill
        Path("/proc/self/oom_score_adj").write_text("1000")


def _die_with_parent() -> None:
    """The kernel sends SIGIO when the parent's end of stdin closes, and that is fatal even in a hung call."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def _hide_passwords() -> None:
    """FFmpeg prints addresses with their passwords, and a core dump would hold them too."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1)
    os.dup2(1, 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _serve(channel: socket.socket) -> None:
    from edge.cameras.messages import Setup, ViewReply, ViewRequest, receive, send

    setup = receive(channel, Setup)
    try:
        from edge.cameras.equipment import Equipment
        from edge.cameras.measuring import answer
    except Exception as failure:  # or every view of every sweep would start a process and log a traceback
        while True:
            receive(channel, ViewRequest)
            send(
                channel,
                ViewReply(fault=f"the camera process cannot load, so install Fogwatch again: {failure}"),
            )
    equipment = Equipment(setup.settings, setup.state_directory)
    while True:
        send(channel, answer(receive(channel, ViewRequest), setup, equipment))


if __name__ == "__main__":
    _die_with_parent()
    _lower_priority()
    _hide_passwords()
    with suppress(EOFError, ConnectionError):
        _serve(socket.socket(fileno=int(sys.argv[1])))
