"""The hidden names that files and folders have until they are complete."""

from __future__ import annotations

import re
import uuid

_PARTIAL = re.compile(r"\.(.+)\.[0-9a-f]{32}\.partial", re.DOTALL)


def partial_name(name: str) -> str:
    return f".{name}.{uuid.uuid4().hex}.partial"


def final_name(name: str) -> str | None:
    """What a partial file was to be called. None for any other name."""
    match = _PARTIAL.fullmatch(name)
    return match[1] if match else None
