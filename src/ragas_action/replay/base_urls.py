"""Which of the application's variables are pointed at the proxy, and where their requests then go."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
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
class Upstream:
    origin: str
    """The scheme, host and port."""
    default_of: Provider | None = None
    """Set if no variable named this address."""
    tokens: tuple[str, ...] = ()
    """The parts of the base URL's path that may be secret. The application gets placeholders for them,
    or it could print them in an error, in a URL that no longer matches the variable's hidden value."""

    def target(self, asked: str) -> str:
        """The path and query to send upstream, for those that the application asked the proxy for."""
        for number, token in enumerate(self.tokens):
            asked = asked.replace(f"/hidden-{number}-", f"/{token}", 1)
        provider = self.default_of or next((p for p in PROVIDERS if _origin(p.url) == self.origin), None)
        if provider and not asked.startswith(f"{provider.prefix}/"):
            return provider.prefix + asked
        return asked

    def accepts(self, credentials: Sequence[str]) -> bool:
        """A default address gets nothing but its provider's own keys."""
        if not self.default_of:
            return True
        return bool(credentials) and all(re.match(self.default_of.key_form, key) for key in credentials)


@dataclass(frozen=True)
class BaseUrl:
    variable: str
    url: str
    default_of: Provider | None = None

    @property
    def upstream(self) -> Upstream:
        tokens = _TOKEN_IN_PATH.findall(urlsplit(self.url).path)
        return Upstream(_origin(self.url), self.default_of, tuple(tokens))

    def is_signed(self, env: Mapping[str, str]) -> bool:
        """Whether its requests are for AWS's own APIs, which a proxy would break.

        Their signature covers the host. An API key needs none, but boto3 sends one only over HTTPS.
        """
        if self.variable == "ANTHROPIC_BEDROCK_BASE_URL":
            return not env.get("AWS_BEARER_TOKEN_BEDROCK")
        return self.variable.startswith("AWS_ENDPOINT_URL") or bool(_AWS_RUNTIME.search(self.url))

    def through(self, proxy: str) -> str:
        """The URL for the application, which still sends its own path, query and password."""
        parts = urlsplit(self.url)
        user, at, _ = parts.netloc.rpartition("@")
        path = parts.path
        for number, token in enumerate(self.upstream.tokens):
            path = path.replace(f"/{token}", f"/hidden-{number}-", 1)
        return parts._replace(scheme="http", netloc=f"{user}{at}{proxy}", path=path).geturl()


def base_urls(
    env: Mapping[str, str], more: Sequence[str], read_own_config: Callable[[], str]
) -> list[BaseUrl]:
    """`read_own_config` gives the text of the application's code and of its .env files."""
    urls = {name: _url_in(name, env) for name in [*KNOWN_VARIABLES, *more]}
    found = [BaseUrl(name, url) for name, url in urls.items() if url]
    own_config = cache(lambda: re.sub(r"(?m)^[ \t]*(?:#|//).*", "", read_own_config()))
    for provider in PROVIDERS:
        if _uses_default(provider, env, own_config):
            found += [BaseUrl(name, provider.url, provider) for name in provider.variables]
    return found


def _uses_default(provider: Provider, env: Mapping[str, str], own_config: Callable[[], str]) -> bool:
    """Whether setting the provider's variables leaves every request's destination as it was."""
    another = re.compile(provider.signs_of_another, re.IGNORECASE)
    if any(map(another.search, env)):
        return False
    if keys := [env[name].strip() for name in provider.key_variables if name in env]:
        has_key = re.match(provider.key_form, keys[0])
    else:
        names = "|".join(provider.key_variables)
        has_key = re.search(rf"""(?:{names})\s*=\s*["']?{provider.key_form}""", own_config())
    return bool(has_key) and not another.search(own_config())


def _url_in(variable: str, env: Mapping[str, str]) -> str | None:
    url = env.get(variable, "").strip()
    if variable == "OLLAMA_HOST" and url and "://" not in url:
        url = f"http://{url}" if ":" in url else f"http://{url}:{_OLLAMA_PORT}"
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    return None


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
