"""How a run's outputs and variables are stored."""

import json

from cronwise.core.model.outputs import Values


def encode_values(values: Values | None) -> str | None:
    return json.dumps(values) if values else None


def decode_values(stored: str | None) -> Values:
    try:
        return {str(key): str(text) for key, text in json.loads(stored or "{}").items()}
    except (ValueError, TypeError, AttributeError):
        return {}  # A damaged row must not stop the other jobs.
