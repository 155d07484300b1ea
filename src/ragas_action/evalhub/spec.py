"""The JobSpec, as EvalHub writes it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, Field, SecretStr, StringConstraints, ValidationError, model_validator

from ragas_action.config.errors import explain
from ragas_action.config.judge import JudgeSettings
from ragas_action.errors import ConfigError
from ragas_action.plumbing.model import Record
from ragas_action.project import MAX_BYTES

_MOUNTED = Path("/meta/job.json")
_NAME_IT = "Name the JobSpec: `ragas-action job SPEC`, or EVALHUB_JOB_SPEC_PATH."

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Part = TypeVar("Part", bound="Identity")


class _Part(Record):
    """Keys of later releases are passed over. EvalHub writes null or "" for what is not set."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _set_only(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        return {key: value for key, value in written.items() if value not in (None, "", [], {})}


class Auth(_Part):
    secret_ref: str = ""


class ModelSpec(_Part):
    name: Text = Field(description="The model's name at its endpoint.")
    url: Text = Field("", description="An OpenAI-compatible endpoint; none for recorded answers.")
    auth: Auth = Field(default_factory=Auth)


class Parameters(_Part):
    metrics: Any = None
    max_tokens: int | None = Field(None, ge=1)
    temperature: float = Field(JudgeSettings.model_fields["temperature"].default, ge=0, le=2)
    judge_model: Text | None = None
    judge_url: Text | None = None
    judge_api_key: SecretStr | None = None
    embedding_model: Text | None = None
    embedding_url: Text | None = None
    data_path: Text | None = None
    column_map: dict[str, str] = {}
    max_workers: int = Field(1, description="Requests at once, from 1 to 10.")


class Coordinates(_Part):
    oci_host: Text
    oci_repository: Text
    oci_tag: Text | None = None
    annotations: dict[str, str] = {}


class Oci(_Part):
    coordinates: Coordinates


class Exports(_Part):
    oci: Oci | None = None


class PrimaryScore(_Part):
    metric: str = "faithfulness"


class Identity(_Part):
    """What an event needs. It is read first, so that a mistake in the rest can be reported."""

    id: Text = Field(description="The job's id.")
    provider_id: Text = "ragas"
    benchmark_id: str = ""
    benchmark_index: int = 0
    callback_url: Text | None = None


class JobSpec(Identity):
    provider_id: Text = Field(description="The provider's id, such as ragas.")
    benchmark_id: Text = Field(description="ragas_rag_default or ragas_rag_full.")
    model: ModelSpec = Field(description="It holds the `name` and `url` of an OpenAI-compatible model.")
    num_examples: int = Field(0, ge=0, description="The most rows to score; 0 for all.")
    parameters: Parameters = Field(default_factory=Parameters)
    exports: Exports = Field(default_factory=Exports)
    primary_score: PrimaryScore = Field(default_factory=PrimaryScore)
    experiment_name: str | None = None


def mode(env: Mapping[str, str]) -> str | None:
    """`k8s` or `local` where EvalHub started this process; None, which reads files as k8s does, elsewhere."""
    written = env.get("EVALHUB_MODE", "").strip().lower()
    if written not in ("", "k8s", "local"):
        raise ConfigError("There is no such mode.", where="EVALHUB_MODE", fix="Use k8s or local.")
    return written or None


def find_spec(given: Path | None, env: Mapping[str, str]) -> Path:
    if path := given or env.get("EVALHUB_JOB_SPEC_PATH"):
        return Path(path)
    if mode(env) == "local":
        raise ConfigError("Local mode has no default JobSpec.", fix=_NAME_IT)
    return _MOUNTED


def read_spec(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError("it is past the limit of 1 MiB")
        if not isinstance(written := json.loads(content), dict):
            raise ValueError("it holds no object")
    except OSError as error:
        what = f"The JobSpec cannot be read: {error.strerror}."
        raise ConfigError(what, where=str(path), fix=_NAME_IT) from None
    except (ValueError, RecursionError) as error:
        fix = "Write one JSON object, with id, provider_id, benchmark_id and model."
        raise ConfigError(f"The JobSpec is not valid: {error}.", where=str(path), fix=fix) from None
    return written


def parse(part: type[Part], written: Mapping[str, Any], path: Path) -> Part:
    try:
        return part.model_validate(written)
    except ValidationError as error:
        mistake = explain(error, JobSpec)
        raise ConfigError(mistake.what, where=str(path), fix=mistake.fix) from None


def is_on(env: Mapping[str, str], name: str) -> bool:
    return env.get(name, "").strip().lower() in ("1", "true", "yes", "on")
