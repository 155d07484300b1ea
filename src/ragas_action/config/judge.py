"""The `judge`, `embeddings` and `budget` sections."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator
from pydantic_core import PydanticKnownError

from ragas_action.plumbing.model import Settings


@dataclass(frozen=True)
class ProviderFacts:
    url: str | None = None
    url_env: str = ""
    key_env: str = ""
    key_pattern: str = ""
    """Matches the start of a key that it issued. Users put other servers' keys in `key_env` too."""
    embeddings: str | None = None
    """Its usual embedding model, if it has any."""
    unsupported: frozenset[str] = frozenset()
    """Request parameters and types of `response_format` that it is never sent. Others are learnt."""
    cloud: str = ""
    """The name of a cloud whose SDK finds its own address and credentials."""
    sign_in: str = ""
    """How to sign in to that cloud."""


# Claude gets no schema beside the one in ragas's prompt: it would be paid for twice.
_NOT_FOR_CLAUDE = frozenset(
    {"n", "top_p", "json_schema", "json_object", "max_completion_tokens", "prompt_cache_options"}
)
PROVIDERS = {
    "openai": ProviderFacts(
        "https://api.openai.com/v1",
        "OPENAI_BASE_URL",
        "OPENAI_API_KEY",
        key_pattern=r"sk-((proj|svcacct|admin|None)-|.*T3BlbkFJ|[A-Za-z0-9]{48}$)",
        embeddings="text-embedding-3-small",
    ),
    "azure": ProviderFacts(
        None, "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", embeddings="text-embedding-3-small"
    ),
    "anthropic": ProviderFacts(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY",
        key_pattern="sk-ant-",
        unsupported=_NOT_FOR_CLAUDE,
    ),
    "bedrock": ProviderFacts(
        "https://bedrock-runtime.us-east-1.amazonaws.com",  # only to look up prices
        embeddings="amazon.titan-embed-text-v2:0",
        unsupported=_NOT_FOR_CLAUDE,
        cloud="Amazon Bedrock",
        sign_in="Sign in to AWS and set AWS_REGION; "
        "in a workflow, use aws-actions/configure-aws-credentials.",
    ),
    "vertex": ProviderFacts(
        "https://aiplatform.googleapis.com",  # only to look up prices
        embeddings="gemini-embedding-001",
        unsupported=frozenset({"json_schema", "max_completion_tokens", "prompt_cache_options"}),
        cloud="Vertex AI",
        sign_in="Run `gcloud auth application-default login` and set GOOGLE_CLOUD_PROJECT; "
        "in a workflow, use google-github-actions/auth with `project_id`.",
    ),
    "local": ProviderFacts(),
}
_FLEX_SECONDS = 900
"""The deadline that OpenAI's guide to the flex tier gives. Such requests wait for spare capacity."""


def is_claude_on_vertex(provider: str, model: str) -> bool:
    return provider == "vertex" and model.startswith("claude")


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
    url: str | None = Field(
        None,
        description="The base URL, if it is not the provider's own or in a variable such as OPENAI_BASE_URL. "
        "/v1 is added to a bare host, and user:password@ is sent as Basic authentication.",
    )
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = Field(
        None, description="The variable that holds the key, if it is not the provider's usual one."
    )
    api_version: str | None = Field(
        None, description="Azure's dated API version. By default its v1 API is used."
    )
    timeout: float = Field(
        120, gt=0, description="The seconds that one request may take. On the flex tier the default is 900."
    )
    concurrency: int | None = Field(
        None, ge=1, description="The most requests at once. By default it follows what the server can take."
    )
    price: Price | None = Field(None, description="The price, if it is unknown or you have a discount.")

    @property
    def deadline(self) -> float:
        return self.timeout


class JudgeSettings(EndpointSettings):
    provider: Literal["openai", "azure", "anthropic", "bedrock", "vertex", "local"] = Field(
        "openai", description="Use openai, with url, for any compatible server. local needs no key."
    )
    model: str = Field(
        "",
        validate_default=True,
        description="The model, or Azure's deployment. Optional for local: a Hugging Face name or a folder.",
    )
    temperature: float = Field(
        0.01, ge=0, le=2, description="The default is ragas's, so that the scores match."
    )
    max_tokens: int | None = Field(
        1024,
        ge=1,
        description="The most tokens in a reply. It is raised, up to 16,384, when one is cut off. "
        "null leaves it to the server.",
    )
    extra_body: dict[str, Any] = Field(
        {},
        description="More fields for each request, in the provider's own form, such as reasoning_effort. "
        "On Bedrock they are additionalModelRequestFields.",
    )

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
        return bool(PROVIDERS[self.provider].embeddings)

    @property
    def deadline(self) -> float:
        is_flex = self.extra_body.get("service_tier") == "flex"
        return _FLEX_SECONDS if is_flex and "timeout" not in self.model_fields_set else self.timeout

    @property
    def unsupported(self) -> frozenset[str]:
        if is_claude_on_vertex(self.provider, self.model):
            return _NOT_FOR_CLAUDE
        return PROVIDERS[self.provider].unsupported


class EmbeddingsSettings(EndpointSettings):
    model: str | None = Field(None, description="The model; for local, a Hugging Face name or a folder.")
    provider: Literal["openai", "azure", "bedrock", "vertex", "local"] | None = Field(
        None, description="By default it is the judge's. local runs on this machine, with no key."
    )


class BudgetSettings(Settings):
    max_calls: int = Field(250_000, ge=0, description="The most judge calls.")
    max_cost: float | None = Field(None, ge=0, description="The most US dollars, embeddings included.")
