"""What `init` keeps of a config that is already there."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Collection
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

    @property
    def config(self) -> Config:
        """The kept sections, checked as in a run. Their dataset has the path "." if they name none."""
        try:
            return Config.model_validate({"dataset": "."} | self.sections)
        except ValidationError as invalid:
            error = explain(invalid, Config)
            raise ConfigError(error.what, where="ragas.yml", fix=error.fix) from None


def kept_of(location: Location, replaced: Collection[str]) -> Kept:
    """The config's sections, such as its judge, without `replaced` and without a dataset that is gone."""
    try:
        content = read_config(location.path, location.name)
        document = load_yaml(content, location.name, ConfigError)
    except ConfigError:
        return Kept()
    if not isinstance(document.data, dict) or not isinstance(document.node, yaml.MappingNode):
        return Kept()
    sections = {name: value for name, value in document.data.items() if name not in replaced and value}
    dataset = Kept(sections).config.dataset
    if not (dataset.is_remote or (location.root / dataset.path).exists()):
        del sections["dataset"]
    is_all = sections == document.data
    if is_all and not document.node.flow_style:  # Its own text keeps the comments.
        text = content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
    else:
        text = yaml.safe_dump(sections, sort_keys=False, allow_unicode=True) if sections else ""
    return Kept(sections, text.rstrip(), is_all)
