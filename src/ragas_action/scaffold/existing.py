"""What `init` keeps of a config that is already there."""

from dataclasses import dataclass, field
from typing import Any

import yaml
from pydantic import ValidationError

from ragas_action.config.errors import explain
from ragas_action.config.settings import Config
from ragas_action.errors import ConfigError
from ragas_action.plumbing.safe_yaml import load_yaml
from ragas_action.project import Location, read_config


@dataclass(frozen=True)
class Kept:
    sections: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    is_all: bool = False
    """Whether nothing of the old config is lost, so that `init` needs no --force to complete it."""

    def settings(self) -> Config:
        """The kept sections, checked as in a run. Their dataset has the path "." if they name none."""
        try:
            return Config.model_validate({"dataset": "."} | self.sections)
        except ValidationError as invalid:
            error = explain(invalid, Config)
            raise ConfigError(error.what, where="ragas.yml", fix=error.fix) from None


def kept_of(location: Location, replaced: set[str]) -> Kept:
    """The config's sections, such as its judge and its budget, without those that `init` writes anew."""
    try:
        content = read_config(location.path, location.name)
        document = load_yaml(content, location.name, ConfigError)
    except ConfigError:
        return Kept()
    if not isinstance(document.data, dict) or not isinstance(document.node, yaml.MappingNode):
        return Kept()
    sections = {name: value for name, value in document.data.items() if name not in replaced and value}
    is_all = sections == document.data
    if is_all and not document.node.flow_style:  # Its own text keeps the comments.
        return Kept(sections, content.decode("utf-8-sig").rstrip(), is_all)
    text = yaml.safe_dump(sections, sort_keys=False, allow_unicode=True).rstrip() if sections else ""
    return Kept(sections, text, is_all)
