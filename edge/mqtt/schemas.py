"""A JSON Schema for each topic, generated from the payload types."""

import json

import msgspec

from edge.core.payloads import TOPICS
from edge.errors import UserError


def schema_text(topic: str) -> str:
    if topic not in TOPICS:
        raise UserError(f"there is no topic {topic!r}; there are: {', '.join(TOPICS)}")
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(TOPICS[topic])}
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
