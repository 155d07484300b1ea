"""ragas.yml as a whole, with the sections that are too small for a module of their own."""

from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from ragas_action.config.gate import GateSettings, ResourceSettings
from ragas_action.config.judge import BudgetSettings, EmbeddingsSettings, JudgeSettings
from ragas_action.config.metrics import DEFAULT_SUITE, MetricSettings, as_map
from ragas_action.config.target import TargetSettings
from ragas_action.plumbing.model import Settings


class DatasetSettings(Settings):
    path: str = Field(
        min_length=1,
        description="A file, a folder, or hf://OWNER/NAME on the Hugging Face Hub.",
    )
    columns: dict[str, str] = Field(
        {}, description="Which column holds which field, as in user_input: Frage."
    )
    limit: int | None = Field(None, ge=1, description="Use only the first rows.")
    encoding: str = Field("utf-8", description="The encoding of a text file, such as cp1252 or utf-16.")
    delimiter: str | None = Field(
        None,
        min_length=1,
        max_length=1,
        description="What separates a CSV's cells. By default the header shows it.",
    )
    passage_separator: str | None = Field(
        None, description="What joins several passages in one cell. An empty text never splits a cell."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook, where several hold rows.")
    split: str | None = Field(
        None,
        description="The Hugging Face split, the file of a folder, or the JSON or YAML key with the rows.",
    )
    subset: str | None = Field(None, description="The configuration of a dataset on the Hugging Face Hub.")

    @property
    def is_remote(self) -> bool:
        return "://" in self.path


class BaselineSettings(Settings):
    store: Literal["branch", "file"] = Field("branch", description="A data branch, or a committed file.")
    path: str | None = Field(None, min_length=1, description="The committed file.")

    @model_validator(mode="before")
    @classmethod
    def _path_implies_file(cls, data: Any) -> Any:
        return {"store": "file", **data} if isinstance(data, dict) and data.get("path") else data

    @model_validator(mode="after")
    def _path_fits_store(self) -> Self:
        if self.store == "file" and not self.path:
            raise ValueError("store: file needs a path, such as evals/baseline.json")
        if self.store == "branch" and self.path:
            raise ValueError("a path has no use with store: branch; remove it, or write store: file")
        return self


class ReportSettings(Settings):
    text: Literal["auto", "show", "hide"] = Field(
        "auto",
        description="Whether answers, passages and the judge's quotes of them are stored and shown. "
        "With auto, they are unless the repository may be public.",
    )
    comment: Literal["always", "changes", "never"] = Field(
        "always",
        description="When to comment. With changes, a pull request on which nothing moved gets none.",
    )
    template: str | None = Field(
        None, description="A Jinja file in the repository that extends or replaces the comment."
    )


# A section that is written as one value sets this key.
SHORT_FORMS = {"dataset": "path", "judge": "model"}


class Config(Settings):
    dataset: DatasetSettings = Field(description="The golden set. A plain text stands for its `path`.")
    judge: JudgeSettings | None = Field(
        None, description="The model that scores the answers. A plain text stands for its `model`."
    )
    embeddings: EmbeddingsSettings | None = Field(
        None, description="The embedding model, for metrics such as answer_relevancy."
    )
    target: TargetSettings | None = Field(
        None,
        description="How to run the application: one of command, http, python and file. "
        "Without it, the dataset's own answers are scored.",
    )
    metrics: dict[str, MetricSettings] = Field(
        default_factory=lambda: as_map(DEFAULT_SUITE),
        validate_default=True,
        min_length=1,
        description="What is measured: a map from names to options, a list of names, or a suite. "
        "The default is ragas_rag_default, or local_rag_default with the local judge.",
    )
    gate: GateSettings = Field(default_factory=GateSettings, description="How the verdict is reached.")
    resources: ResourceSettings = Field(
        default_factory=ResourceSettings, description="Limits on the application's latency, tokens and cost."
    )
    baseline: BaselineSettings = Field(
        default_factory=BaselineSettings, description="Where baselines are kept."
    )
    budget: BudgetSettings = Field(
        default_factory=BudgetSettings, description="What one run or shard may spend on the judge."
    )
    report: ReportSettings = Field(default_factory=ReportSettings, description="What is shown, and when.")
    documents: list[str] | None = Field(
        None,
        min_length=1,
        description="The documents that the application answers from, as in `paths`. A change that rewrites "
        "the text that a row rests on then shows that row as out of date.",
    )
    paths: list[str] | None = Field(
        None,
        min_length=1,
        description="The files that can change an answer, as patterns like those of .gitignore. "
        "A change that touches none of them passes without a run.",
    )

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        sections = {
            key: value for key, value in written.items() if value is not None or key not in cls.model_fields
        }
        for section, key in SHORT_FORMS.items():
            if isinstance(sections.get(section), str | Path):
                sections[section] = {key: str(sections[section])}
        for key in ("documents", "paths"):
            if isinstance(sections.get(key), str):
                sections[key] = [sections[key]]
        return sections

    @field_validator("metrics", mode="before")
    @classmethod
    def _metrics_as_map(cls, written: Any) -> Any:
        return as_map(written)


M = TypeVar("M", bound=BaseModel)


def read_section(config: object, key: str, model: type[M]) -> M | None:
    """`config` is parsed YAML. A section that is left out has its defaults, and an invalid one is None."""
    try:
        return model.model_validate(config.get(key) or {}) if isinstance(config, dict) else None
    except ValidationError:
        return None
