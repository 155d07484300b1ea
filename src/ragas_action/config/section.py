"""One section of a config whose other sections may be broken."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)


def read_section(config: object, key: str, model: type[M]) -> M | None:
    """`config` is parsed YAML. A section that is left out has its defaults, and an invalid one is None."""
    try:
        return model.model_validate(config.get(key) or {}) if isinstance(config, dict) else None
    except ValidationError:
        return None
