"""The `judge`, `embeddings` and `budget` sections."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator
from pydantic_core import PydanticKnownError

from ragas_action.model import Settings


@dataclass(frozen=True)
class ProviderFacts:
    url: str | None = None
    url_env: str = ""
    key_env: str = ""
    key_pattern: str = ""
    """Matches the start of a key that it issued. Users put other servers' keys in `key_env` too."""
    has_embeddings: bool = True
    unsupported: frozenset[str] = frozenset()
    """Request parameters that it is known to refuse or ignore. Others are learnt from its errors."""


PROVIDERS = {
    "openai": ProviderFacts(
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        key_pattern=r"sk-((proj|svcacct|admin|None)-|.*T3BlbkFJ|[A-Za-z0-9]{48}$)",
    ),
    "azure": ProviderFacts(None, "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"),
    "anthropic": ProviderFacts(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
        key_pattern="sk-ant-",
        has_embeddings=False,
        unsupported=frozenset({"n", "top_p"}),
    ),
    "local": ProviderFacts(has_embeddings=False),
}


def _variable_name(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("Give the name of an environment variable here, never the key itself")
    return name


class Price(Settings):
    input: float = Field(ge=0, description="US dollars for a million input tokens.")
    output: float = Field(0, ge=0, description="US dollars for a million output tokens.")

    def dollars(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class EndpointSettings(Settings):
    url: str | None = Field(None, description="The base URL. /v1 is added to a bare host.")
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = Field(
        None, description="The environment variable that holds the key."
    )
    api_version: str | None = Field(None, description="Azure's dated API version; without it, its v1 API.")
    timeout: float = Field(120, gt=0, description="Seconds that one request may take.")
    concurrency: int | None = Field(
        None, ge=1, description="Most requests at once; found by itself if unset."
    )
    price: Price | None = Field(None, description="The price, for a model that genai-prices does not know.")


class JudgeSettings(EndpointSettings):
    provider: Literal["openai", "azure", "anthropic", "local"] = Field(
        "openai", description="Use openai, with url, for any compatible server. local needs no key."
    )
    model: str = Field(
        "",
        validate_default=True,
        description="The model, or Azure's deployment. Optional for local: a Hugging Face name or a folder.",
    )
    temperature: float = Field(0.01, ge=0, le=2, description="ragas's default, so that scores match.")
    max_tokens: int | None = Field(
        1024, ge=1, description="Most tokens in a reply; raised when one is cut off."
    )
    extra_body: dict[str, Any] = Field({}, description="More request fields, such as reasoning_effort.")

    @field_validator("model")
    @classmethod
    def _model_is_named(cls, model: str, info: ValidationInfo) -> str:
        if not model and info.data.get("provider", "local") != "local":
            raise PydanticKnownError("missing")
        return model

    @property
    def is_local(self) -> bool:
        """Whether this is the entailment model on this machine, which has no chat endpoint and no key."""
        return self.provider == "local"

    @property
    def has_embeddings(self) -> bool:
        return PROVIDERS[self.provider].has_embeddings

    @property
    def supports_n(self) -> bool:
        """Whether one request may bring several samples, as far as is known before the first."""
        return "n" not in PROVIDERS[self.provider].unsupported


class EmbeddingsSettings(EndpointSettings):
    model: str | None = Field(None, description="The model; for local, a Hugging Face name or a folder.")
    provider: Literal["openai", "azure", "local"] | None = Field(
        None, description="The judge's, unless set. local runs ONNX on this machine, with no key."
    )


class BudgetSettings(Settings):
    max_calls: int = Field(250_000, ge=0, description="Most judge calls that one run may pay for.")
    max_cost: float | None = Field(None, ge=0, description="Most US dollars that one run may spend.")
