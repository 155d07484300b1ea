"""What the inputs and the event ask for. The first step works it out, and the others are handed it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Self
from urllib.parse import urlsplit

from ragas_action.ci.context import CiContext
from ragas_action.errors import ConfigError, suggest
from ragas_action.plumbing.digest import digest
from ragas_action.project import Location, locate
from ragas_action.result.run import parse_shard


@dataclass(frozen=True)
class ActionInputs:
    mode: str
    config: str
    name: str
    shard: str
    records: bool
    results: str
    """The folder with the results to merge or publish."""
    downloads: bool
    uploads: bool
    accept_label: str
    gates: bool
    """Whether the verdict decides the job's."""

    @classmethod
    def of(cls, ci: CiContext) -> Self:
        mode = _choice(ci, "mode", "run", "merge", "publish")
        config, name, shard, results = (_input(ci, key) for key in ("config", "name", "shard", "results"))
        _check_combination(ci, mode, shard, results)
        record = _choice(ci, "record", "auto", "true", "false")
        is_asked = record == "true" or (record == "auto" and ci.is_merged_change)
        records = is_asked and mode != "publish" and not shard
        if records and ci.proposal:
            raise ConfigError(
                "A pull request cannot record a baseline.", where="record", fix="Remove the input."
            )
        downloads = mode != "run" and not results
        if downloads:
            results = mkdtemp(prefix="ragas-results-", dir=ci.env.get("RUNNER_TEMP"))
        uploads = _choice(ci, "upload-artifact", "true", "false") == "true" and _has_artifacts(ci)
        return cls(
            mode=mode,
            config=config or "ragas.yml",
            name=name,
            shard=shard,
            records=records,
            results=results,
            downloads=downloads,
            uploads=uploads and mode != "publish",
            accept_label=_input(ci, "accept-label"),
            # Under workflow_run the verdict belongs to the pull request, not to the default branch's commit.
            gates=not (records or shard or (mode, ci.event) == ("publish", "workflow_run")),
        )

    @property
    def location(self) -> Location:
        return locate(self.config, self.name)

    @property
    def result(self) -> Path:
        return (Path(self.results) if self.mode == "publish" else self.location.out) / "result.json"

    @property
    def cache(self) -> Path:
        return self.location.state / "cache"

    @property
    def slug(self) -> str:
        """Tells this config and name from the others, in characters that a key and an artifact may have."""
        location = self.location
        words = re.sub(r"[^A-Za-z0-9]+", "-", location.name).strip("-")[:60]
        return f"ragas-{words}-{digest(os.path.relpath(location.path), self.name, size=3)}"

    @property
    def artifact(self) -> str:
        return f"{self.slug}-shard-{self.shard.replace('/', '-of-')}" if self.shard else self.slug


def _input(ci: CiContext, name: str) -> str:
    return ci.env.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _choice(ci: CiContext, name: str, *choices: str) -> str:
    """The input's value, which must be one of `choices`. The first is the default."""
    value = _input(ci, name).lower() or choices[0]
    if value not in choices:
        raise ConfigError(f"'{value}' is not a value of this input.", where=name, fix=suggest(value, choices))
    return value


def _check_combination(ci: CiContext, mode: str, shard: str, results: str) -> None:
    if shard:
        parse_shard(shard)
    if shard and mode != "run":
        raise ConfigError(f"`mode: {mode}` takes no shard.", where="shard", fix="Remove the input.")
    if results and mode == "run":
        raise ConfigError("`mode: run` reads no results.", where="results", fix="Set mode: merge or publish.")
    if mode != "run" and not results and not _has_artifacts(ci):
        raise ConfigError(
            "The action cannot download artifacts on GitHub Enterprise Server.",
            where="results",
            fix="Pass the results on with version 3 of the artifact actions, and name their folder here.",
        )


def _has_artifacts(ci: CiContext) -> bool:
    """Whether the server is not Enterprise Server, by the test that upload-artifact 4 applies."""
    host = urlsplit(ci.env.get("GITHUB_SERVER_URL", "")).hostname or ""
    return host == "github.com" or host.endswith((".ghe.com", ".localhost"))
