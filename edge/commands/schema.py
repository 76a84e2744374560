from pathlib import Path

import click


@click.command()
@click.argument("topic", required=False)
@click.option(
    "--out",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write TOPIC.json here, for every topic unless one is named.",
)
def schema(topic: str | None, directory: Path | None) -> None:
    """Print the JSON Schema of an MQTT topic, such as observation. Without a topic, list them."""
    from edge.mqtt.schemas import PAYLOAD_TYPES, schema_text

    if directory is None:
        click.echo(schema_text(topic).rstrip() if topic else "\n".join(PAYLOAD_TYPES))
        return
    texts = {name: schema_text(name) for name in ([topic] if topic else PAYLOAD_TYPES)}
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (directory / f"{name}.json").write_text(text, encoding="utf-8")
