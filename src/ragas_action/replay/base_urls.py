"""Which of the application's variables are pointed at the proxy, and where their requests then go."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

KNOWN_VARIABLES = (
    *("OPENAI_BASE_URL", "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
    *("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_VERTEX_BASE_URL"),
    *("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GEMINI_API_BASE"),
    *("CO_API_URL", "COHERE_API_BASE", "OLLAMA_HOST", "OLLAMA_API_BASE", "OLLAMA_BASE_URL"),
)
_OLLAMA_PORT = 11434
_AWS_RUNTIME = re.compile(r"(?:bedrock|sagemaker)[\w.-]*\.amazonaws\.com/?$")
_TOKEN_IN_PATH = re.compile(r"(?<!/deployments)(?<!/models)/([^/]{12,})")
"""Any long part of a base URL's path may be a gateway's token, unless it names a model."""


@dataclass(frozen=True)
class Provider:
    """One whose SDKs have a default address, which they use when no variable is set."""

    url: str
    variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    key_form: str
    """Only the provider itself issues keys that begin like this."""
    signs_of_another: str
    """Names that show that the application may choose another address, which our variables would overrule."""
    prefix: str = ""
    """How every path begins. SDKs differ on whether their base URL holds it."""

    def issued(self, key: str) -> bool:
        return bool(re.match(self.key_form, key))


PROVIDERS = (
    Provider(
        "https://api.openai.com/v1",
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        ("OPENAI_API_KEY",),
        r"sk-(?:proj-|svcacct-|[\w-]*T3BlbkFJ)",
        r"OPENAI_(?:BASE_URL|API_BASE|API_TYPE|PROXY)|AZURE_?(?:CHAT)?OPENAI|LANGSMITH_GATEWAY",
        "/v1",
    ),
    Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_BASE_URL",),
        ("ANTHROPIC_API_KEY",),
        r"sk-ant-",
        r"ANTHROPIC_(?:BASE_URL|API_URL|API_BASE|AUTH_TOKEN|PROFILE|PROXY)|LANGSMITH_GATEWAY",
        "/v1",
    ),
    Provider(
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_GEMINI_BASE_URL",),
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        r"AIza",
        r"GEMINI_(?:BASE_URL|API_BASE)|VERTEX|LANGSMITH_GATEWAY",
    ),
)


@dataclass(frozen=True)
class BaseUrl:
    url: str
    default_of: Provider | None = None
    """Set if no variable named this address."""

    @property
    def origin(self) -> str:
        """The scheme, host and port."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    @property
    def tokens(self) -> list[str]:
        """The parts of the path that may be secret.

        The application gets placeholders for them, or it could print them in an error, in a URL that no
        longer matches the variable's hidden value.
        """
        return _TOKEN_IN_PATH.findall(urlsplit(self.url).path)

    def through(self, proxy: str) -> str:
        """The URL for the application, which still sends its own path, query and password."""
        parts = urlsplit(self.url)
        user, at, _ = parts.netloc.rpartition("@")
        path = parts.path
        for number, token in enumerate(self.tokens):
            path = path.replace(f"/{token}", f"/hidden-{number}-", 1)
        return parts._replace(scheme="http", netloc=f"{user}{at}{proxy}", path=path).geturl()

    def destination(self, asked: str) -> str:
        """The URL to send a request on to, for the path and query that the application asked the proxy."""
        for number, token in enumerate(self.tokens):
            asked = asked.replace(f"/hidden-{number}-", f"/{token}", 1)
        official = (provider for provider in PROVIDERS if BaseUrl(provider.url).origin == self.origin)
        provider = self.default_of or next(official, None)
        if provider and not asked.startswith(f"{provider.prefix}/"):
            asked = provider.prefix + asked
        return self.origin + asked


def base_urls(env: Mapping[str, str], more: Sequence[str], own_config: str) -> dict[str, BaseUrl]:
    """By variable. `own_config` is the text of the application's code and of its .env files."""
    found = {name: BaseUrl(url) for name in [*KNOWN_VARIABLES, *more] if (url := _url_in(name, env))}
    uncommented = re.sub(r"(?m)^[ \t]*(?:#|//).*", "", own_config)
    for provider in PROVIDERS:
        if _uses_default(provider, env, uncommented):
            found |= dict.fromkeys(provider.variables, BaseUrl(provider.url, provider))
    return found


def is_signed(variable: str, env: Mapping[str, str]) -> bool:
    """Whether the requests to its URL are for AWS's own APIs, which a proxy would break.

    Their signature covers the host. An API key needs none, but boto3 sends one only over HTTPS.
    """
    if variable == "ANTHROPIC_BEDROCK_BASE_URL":
        return not env.get("AWS_BEARER_TOKEN_BEDROCK")
    return variable.startswith("AWS_ENDPOINT_URL") or bool(_AWS_RUNTIME.search(env.get(variable, "").strip()))


def _uses_default(provider: Provider, env: Mapping[str, str], own_config: str) -> bool:
    """Whether setting the provider's variables leaves every request's destination as it was."""
    if keys := [env[name].strip() for name in provider.key_variables if name in env]:
        has_key = provider.issued(keys[0])
    else:
        names = "|".join(provider.key_variables)
        has_key = bool(re.search(rf"""(?:{names})\s*=\s*["']?{provider.key_form}""", own_config))
    return has_key and not re.search(provider.signs_of_another, "\n".join([*env, own_config]), re.IGNORECASE)


def _url_in(variable: str, env: Mapping[str, str]) -> str | None:
    url = env.get(variable, "").strip()
    if variable == "OLLAMA_HOST" and url and "://" not in url:
        url = f"http://{url}" if ":" in url else f"http://{url}:{_OLLAMA_PORT}"
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    return None
