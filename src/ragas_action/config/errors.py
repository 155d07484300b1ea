"""Turns pydantic's complaints about a config into what, where and what to do."""

from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from ragas_action.errors import SettingError, suggest

_KEY_NAMES = {"api_key", "apikey", "key", "token", "openai_api_key"}
_OTHER_WORDS = {"base_url": "url", "endpoint": "url", "api_base": "url", "llm": "judge", "threshold": "min"}


def explain(error: ValidationError, root: type[BaseModel]) -> SettingError:
    """The first mistake. An unknown key comes first, since a typo also leaves a key missing."""
    first = min(error.errors(include_input=False), key=lambda item: item["type"] != "extra_forbidden")
    keys = first["loc"]
    name = ".".join(map(str, keys))
    if first["type"] in ("extra_forbidden", "invalid_key"):
        return unknown_key(keys, list(_model_at(root, keys[:-1]).model_fields))
    if first["type"] == "missing":
        return SettingError(keys, f"`{name}` is missing.", fix=f"Add it. {_help(root, keys)}".strip())
    if first["type"] in ("model_type", "dict_type"):
        known = ", ".join(_model_at(root, keys).model_fields)
        return SettingError(
            keys, f"`{name}` must be a map of keys to values.", fix=f"Its keys include: {known}."
        )
    message = first["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    hint = "" if first["type"] == "value_error" else _help(root, keys)  # our own messages already advise
    return SettingError(keys, f"`{name}` is not valid: {message}.", fix=f"Correct it. {hint}".strip())


def unknown_key(keys: tuple[str | int, ...], known: list[str]) -> SettingError:
    key = str(keys[-1])
    inside = f" in `{'.'.join(map(str, keys[:-1]))}`" if keys[:-1] else ""
    if key.lower() in _KEY_NAMES:
        fix = "Keys never go in this file. Name the environment variable that holds it in `api_key_env`."
    else:
        meant = _OTHER_WORDS.get(key.lower(), key)
        fix = suggest(meant if meant in known else key, known)
    return SettingError(keys, f"Unknown key '{key}'{inside}.", fix=fix)


def _model_at(model: type[BaseModel], keys: tuple[str | int, ...]) -> type[BaseModel]:
    for key in keys:
        if field := model.model_fields.get(str(key)):
            model = _model_in(field.annotation) or model
    return model


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _help(root: type[BaseModel], keys: tuple[str | int, ...]) -> str:
    field = _model_at(root, keys[:-1]).model_fields.get(str(keys[-1])) if keys else None
    return (field and field.description) or ""
