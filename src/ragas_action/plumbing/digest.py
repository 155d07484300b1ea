"""Stable fingerprints. Baselines store them, so the method must never change."""

from hashlib import blake2b

from pydantic_core import to_json


def digest(*parts: object, size: int = 16) -> str:
    """A hex digest of `size` bytes over values that JSON can hold, and pydantic models."""
    return blake2b(to_json(parts), digest_size=size).hexdigest()
