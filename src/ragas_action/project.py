"""A project: where its ragas.yml lies, and the checked settings that it holds."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ragas_action.config.errors import explain
from ragas_action.config.settings import Config
from ragas_action.errors import ConfigError, SettingError
from ragas_action.metrics.resolve import plan_metrics
from ragas_action.plumbing.safe_yaml import load_yaml

MAX_BYTES = 1 << 20
USUAL_DATASET = "evals/golden.jsonl"
"""Where `init` and `generate` write a golden set, if no config names one."""


@dataclass(frozen=True)
class Location:
    """Where a config lies. Known even when the config cannot be read."""

    path: Path
    """The config file, absolute. It need not exist."""
    label: str | None = None
    """`--name`: tells apart runs that share one config, such as the legs of a matrix."""

    @property
    def root(self) -> Path:
        """The folder that the config's paths are relative to."""
        return self.path.parent

    @cached_property
    def repository(self) -> Path | None:
        return next((folder for folder in self.path.parents if (folder / ".git").exists()), None)

    @property
    def top(self) -> Path:
        """The top of the repository, or the config's folder outside one."""
        return self.repository or self.root

    @property
    def name(self) -> str:
        """What keeps this config's comment, status and baseline apart from the repository's others."""
        return self.label or self.relative(self.path)

    @property
    def state(self) -> Path:
        return self.root / ".ragas"

    @property
    def out(self) -> Path:
        return self.state / "out"

    def relative(self, path: Path) -> str:
        """A path as the repository knows it, or its bare name when it lies outside."""
        path = path.resolve()
        return _as_utf8(path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else path.name)

    def prepare_state(self) -> None:
        """Make `.ragas/`, which ignores itself in git."""
        try:
            self.state.mkdir(exist_ok=True)
            (self.state / ".gitignore").write_text("*\n")
        except OSError as error:
            raise ConfigError(
                f"The folder for the cache cannot be written: {error.strerror}.",
                where=self.relative(self.state),
                fix="Make it writable, or mount or link a writable folder there.",
            ) from None


@dataclass(frozen=True)
class Project:
    location: Location
    config: Config


def locate(path: str | Path, label: str | None = None) -> Location:
    path = Path(path)
    if path.is_dir():
        path /= "ragas.yml"
    return Location(path.parent.resolve() / path.name, _as_utf8(label) if label else None)


def _as_utf8(name: str) -> str:
    """The same name in any locale."""
    return os.fsencode(name).decode(errors="replace")


def load_project(
    location: Location, dataset: Path | None = None, defaults: Mapping[str, Any] | None = None
) -> Project:
    """The config at `location`, with `defaults` for the sections that it lacks.

    `dataset`, relative to the working folder, replaces the config's path.
    """
    source = location.relative(location.path)
    document = load_yaml(read_config(location.path, source), source, ConfigError)
    if not isinstance(document.data, dict):
        raise ConfigError(
            "The config holds no settings.",
            where=source,
            fix="Write at least `dataset: PATH`, or run `ragas-action init`.",
        )
    try:
        return project_from(with_dataset({**(defaults or {}), **document.data}, dataset), location)
    except SettingError as error:
        where = f"{source}, line {document.line(error.keys)}"
        raise ConfigError(error.what, where=where, fix=error.fix) from None


def project_from(data: Mapping[str, Any], location: Location) -> Project:
    """The same from settings that are already in memory."""
    try:
        config = Config.model_validate(dict(data))
    except ValidationError as error:
        raise explain(error, Config) from None
    plan_metrics(config)
    return Project(location, config)


def with_dataset(data: Mapping[str, Any], path: Path | None) -> Mapping[str, Any]:
    """The settings with another path, if one is given, in their `dataset` section."""
    if path is None:
        return data
    section = data["dataset"] if isinstance(data.get("dataset"), dict) else {}
    return {**data, "dataset": {**section, "path": str(path.absolute())}}


def read_config(path: Path, source: str) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        other = path.with_suffix(".yaml")
        fix = "Run `ragas-action init` to write one, or name another with --config."
        fix = f"{other.name} lies beside it: name that with --config." if other.is_file() else fix
        raise ConfigError(f"The config cannot be read: {error.strerror}.", where=source, fix=fix) from None
    if len(content) > MAX_BYTES:
        raise ConfigError(
            "The config is past the limit of 1 MiB.", where=source, fix="Move rows to the dataset."
        )
    return content
