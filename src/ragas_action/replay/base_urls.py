"""Which of the application's variables are pointed at the proxy, and where their requests then go."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

KNOWN_VARIABLES = (
    "OPENAI_BASE_URL",
    "OPENAI_API_BASE",
    "AZURE_OPENAI_ENDPOINT",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_URL",
)


@dataclass(frozen=True)
class Provider:
    """One whose SDKs have a default address, which they use when no variable is set."""

    url: str
    variables: tuple[str, ...]
    key_variable: str
    key_form: str
    """Only the provider itself issues keys that begin like this."""
    signs_of_another: str
    """Names that show that the application may choose another address, which our variables would overrule."""


PROVIDERS = (
    Provider(
        "https://api.openai.com/v1",
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        "OPENAI_API_KEY",
        r"sk-(?:proj-|svcacct-|[\w-]*T3BlbkFJ)",
        r"OPENAI_(?:BASE_URL|API_BASE|API_TYPE|PROXY)|AZURE_?(?:CHAT)?OPENAI|LANGSMITH_GATEWAY",
    ),
    Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_BASE_URL",),
        "ANTHROPIC_API_KEY",
        r"sk-ant-",
        r"ANTHROPIC_(?:BASE_URL|API_URL|API_BASE|AUTH_TOKEN|PROFILE|PROXY)|LANGSMITH_GATEWAY",
    ),
)


@dataclass(frozen=True)
class Upstream:
    origin: str
    """The scheme, host and port."""
    default_of: Provider | None = None
    """Set if no variable named this address."""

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
        parts = urlsplit(self.url)
        return Upstream(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", self.default_of)

    def through(self, proxy: str) -> str:
        """Only the origin changes, so the application still sends its own path, query and password."""
        parts = urlsplit(self.url)
        user, at, _ = parts.netloc.rpartition("@")
        return parts._replace(scheme="http", netloc=f"{user}{at}{proxy}").geturl()


def base_urls(
    env: Mapping[str, str], more: Sequence[str], read_own_config: Callable[[], str]
) -> list[BaseUrl]:
    """`read_own_config` gives the text of the application's code and of its .env files."""
    names = dict.fromkeys([*KNOWN_VARIABLES, *more])
    found = [BaseUrl(name, env[name].strip()) for name in names if _is_url(env.get(name, "").strip())]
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
    if provider.key_variable in env:
        has_key = re.match(provider.key_form, env[provider.key_variable].strip())
    else:
        has_key = re.search(rf"""{provider.key_variable}\s*=\s*["']?{provider.key_form}""", own_config())
    return bool(has_key) and not another.search(own_config())


def _is_url(value: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(value)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    return False
