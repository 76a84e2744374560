"""A JSON Schema for each topic, generated from the payload types."""

import json

import msgspec

from edge.core.payloads import TOPICS
from edge.errors import UserError
from edge.mqtt.change_payload import ChangePayload

PAYLOAD_TYPES = {**TOPICS, "changes": ChangePayload}


def schema_text(topic: str) -> str:
    if topic not in PAYLOAD_TYPES:
        raise UserError(f"there is no topic {topic!r}; there are: {', '.join(PAYLOAD_TYPES)}")
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **msgspec.json.schema(PAYLOAD_TYPES[topic]),
    }
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
