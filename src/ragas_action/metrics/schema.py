"""The JSON Schema of ragas.yml, for editors. `make docs` writes it to docs/."""

import json
from typing import Any

from pydantic import TypeAdapter

from ragas_action.config.settings import SHORT_FORMS, Config
from ragas_action.metrics.catalog import NAMES, SUITES
from ragas_action.metrics.kind import Kind


def config_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    sections = schema["properties"]
    for name in (*SHORT_FORMS, "documents", "paths"):
        description = sections[name].pop("description")
        sections[name] = {"description": description, "anyOf": [sections[name], {"type": "string"}]}
    sections["metrics"] = {"description": sections["metrics"]["description"], **_metrics(schema["$defs"])}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "ragas.yml"}


def _metrics(definitions: dict[str, Any]) -> dict[str, Any]:
    shared = definitions["MetricSettings"]["properties"]
    shared["type"] = {"description": shared["type"]["description"], "enum": list(NAMES)}
    limits = {key: {"$ref": f"#/$defs/MetricSettings/properties/{key}"} for key in shared}
    definitions |= {kind.name: _options(kind, limits) for kind in NAMES.values()}
    named = {name: {"$ref": f"#/$defs/{kind.name}"} for name, kind in NAMES.items()}
    suites = {name: {"type": ["object", "null"], "properties": limits} for name in SUITES}
    any_option = {
        key: value for kind in NAMES.values() for key, value in _options(kind, limits)["properties"].items()
    }
    definitions["metric_map"] = {
        "type": "object",
        "properties": named | suites,
        "additionalProperties": {
            "type": "object",
            "anyOf": [{"required": ["type"]}, {"required": ["python"]}],
            "properties": any_option,
        },
    }
    form = [{"enum": [*SUITES, *NAMES]}, {"$ref": "#/$defs/metric_map"}]
    return {"anyOf": [*form, {"type": "array", "items": {"anyOf": form}}]}


def _options(kind: Kind, limits: dict[str, Any]) -> dict[str, Any]:
    own = {key: TypeAdapter(annotation).json_schema() for key, annotation in kind.options.items()}
    return {"type": ["object", "null"], "properties": limits | own, "additionalProperties": False}


if __name__ == "__main__":
    print(json.dumps(config_schema(), indent=1))
