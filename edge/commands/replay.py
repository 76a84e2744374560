import itertools
import sys
from pathlib import Path

import click

from edge.commands.options import EXISTING_FILE, config_option


@click.command()
@click.argument("recordings", metavar="RECORDING...", nargs=-1, required=True, type=EXISTING_FILE)
@config_option
def replay(recordings: tuple[Path, ...], config_path: Path) -> None:
    """Print what the box would have published, one JSON line for each message.

    It touches no port, store or broker. To publish a recording, use `play` with `run`, or `demo --recording`.
    """
    import msgspec

    from edge.config.loading import load_config
    from edge.core.payloads import topic_prefix
    from edge.recording.files import read_recording
    from edge.recording.replay import replay_messages

    config = load_config(config_path)
    prefix, encode = topic_prefix(config.site.id), msgspec.json.encode
    inputs = itertools.chain.from_iterable(map(read_recording, recordings))
    with open(sys.stdout.fileno(), "wb", buffering=2**16, closefd=False) as output:
        for topic, payload in replay_messages(config, inputs):
            output.write(encode({"topic": prefix + topic, "payload": payload}) + b"\n")
