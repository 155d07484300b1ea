"""The bases of every pydantic model here."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator


class Settings(BaseModel):
    """Something a user wrote: unknown keys are mistakes."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _choices_in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        is_choice = "Literal[" in str(cls.model_fields[info.field_name or ""].annotation)
        return value.strip().lower() if is_choice and isinstance(value, str) else value


class Record(BaseModel):
    """Something we store: unknown keys, from a later release, are passed over."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    def replace(self, **changes: Any) -> Self:
        """A copy with other values, like `dataclasses.replace`. A field that does not exist is a bug."""
        assert changes.keys() <= self.__pydantic_fields__.keys(), changes.keys()
        return self.model_copy(update=changes)
