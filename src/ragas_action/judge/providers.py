"""Where a model is reached, and with which key. A key goes only to the host it was given for."""

import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote_plus, unquote, urlsplit

from ragas_action.config.judge import (
    PROVIDERS,
    EmbeddingsSettings,
    EndpointSettings,
    JudgeSettings,
    ProviderFacts,
    is_claude_on_vertex,
)
from ragas_action.errors import MissingKeyError, SettingError
from ragas_action.plumbing.digest import digest

DEFAULT_LOCAL_EMBEDDINGS = "Xenova/all-MiniLM-L6-v2"
NO_KEY = "no-key"
_CREDENTIAL = re.compile("auth|key|token|secret|password|cookie", re.IGNORECASE)
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0")
_ENTRA_TOKEN = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]+")
_INHERITED = {"provider", "url", "api_key_env", "api_version", "timeout", "concurrency"}
"""What embeddings take from the judge unless they name an endpoint of their own."""


@dataclass(frozen=True)
class Endpoint:
    section: str
    """`judge` or `embeddings`, for messages."""
    provider: str
    model: str
    settings: EndpointSettings
    url: str = ""
    """With no credentials and no query, so that it can be shown. A cloud's SDK needs none."""
    key_env: str = ""
    needs_key: bool = False
    withholds_key: bool = False
    """`key_env` holds a provider's own key, and this endpoint is not that provider's."""
    key: str = field(default="", repr=False)
    query: Mapping[str, str] = field(default_factory=dict, repr=False)
    login: str = field(default="", repr=False)
    """`user:password`, where the URL held them."""
    ambient: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The headers that the SDK takes from the environment."""
    takes_ambient: bool = False
    """Whether those headers are sent. They go only where the provider's own key goes."""
    region: str = ""
    project: str = ""
    """On Google Cloud."""

    @property
    def facts(self) -> ProviderFacts:
        return PROVIDERS[self.provider]

    @property
    def place(self) -> str:
        """Where the model runs, for messages."""
        if self.facts.cloud and not self.url:
            return f"{self.facts.cloud} ({self.region})" if self.region else self.facts.cloud
        return self.url or "this machine"

    @property
    def tier(self) -> str:
        """The service tier, such as `flex`. It changes a reply's price and delay, and not its words."""
        return str(self._fields.get("service_tier") or "")

    @property
    def extra_body(self) -> dict[str, Any]:
        """The config's further request fields, without the tier."""
        return {name: value for name, value in self._fields.items() if name != "service_tier"}

    @property
    def _fields(self) -> dict[str, Any]:
        return self.settings.extra_body if isinstance(self.settings, JudgeSettings) else {}

    @property
    def origin(self) -> tuple[str, str]:
        return urlsplit(self.url)[:2]

    @property
    def is_loopback(self) -> bool:
        return bool(_LOOPBACK.fullmatch(urlsplit(self.url).hostname or ""))

    @cached_property
    def identity(self) -> str:
        """A digest of the settings that can change a reply. `max_tokens` cannot: no cut-off reply is kept."""
        return self.identity_as(portless=False)

    @property
    def portless_identity(self) -> str:
        return self.identity_as(portless=True)

    def identity_as(self, *, portless: bool, with_tier: bool = False) -> str:
        """The identity in one of the forms that baselines hold.

        A `portless` one is the same at every address and port of this machine, where servers take any free
        port. Baselines of earlier releases have the service tier in theirs.
        """
        server = self.url
        if self.facts.cloud:
            server = self.provider  # a job that has not signed in knows no region
        elif portless and self.is_loopback:
            server = urlsplit(self.url)._replace(netloc="localhost").geturl()
        if not isinstance(self.settings, JudgeSettings):
            return digest(server, self.model)
        fields = self.settings.extra_body if with_tier else self.extra_body
        return digest(server, self.model, self.settings.temperature, sorted(fields.items()))

    @property
    def lacks_key(self) -> bool:
        return self.needs_key and not self.key and not self.login

    def headers(self, omit: object) -> dict[str, Any]:
        """The default headers for an SDK. Those that it must not send have its value `omit`."""
        own = {}
        if self.login:
            own["Authorization"] = f"Basic {b64encode(self.login.encode()).decode()}"
        elif not self.facts.cloud:
            if not self.takes_ambient:  # named outright, so that it wins over an ambient one
                own["Authorization"] = f"Bearer {self.key or NO_KEY}"
            if self.provider == "azure" and not _ENTRA_TOKEN.fullmatch(self.key):
                own["api-key"] = self.key
        if self.takes_ambient:
            return own
        return {name: omit for name in self.ambient if name.lower() not in map(str.lower, own)} | own

    @property
    def secrets(self) -> list[str]:
        in_query = [value for name, value in self.query.items() if name != "api-version"]
        basic = [self.login.partition(":")[2], b64encode(self.login.encode()).decode()]
        in_headers = [value.split()[-1] for name, value in self.ambient.items() if _CREDENTIAL.search(name)]
        secrets = (self.key, *basic, *in_query, *map(quote_plus, in_query), *in_headers)
        return [secret for secret in secrets if secret]

    def missing_key(self) -> MissingKeyError:
        what = f"There is no API key for {self.url}"
        fix = f"Name the variable that holds this endpoint's key in `{self.section}.api_key_env`."
        if self.withholds_key:
            what += f": the key in {self.key_env} was issued by another provider, so it is not sent there"
            fix += f" If this is a gateway to that provider, write `api_key_env: {self.key_env}`."
        elif self.key_env:
            what += f": {self.key_env} is not set"
            fix = f"Set {self.key_env}; in a workflow, pass the secret to the step under `env:`."
        return MissingKeyError(f"{what}.", where=self.section, fix=fix)


def judge_endpoint(settings: JudgeSettings, env: Mapping[str, str]) -> Endpoint:
    endpoint = _located(Endpoint("judge", settings.provider, settings.model, settings), env)
    return _with_key(endpoint, settings.api_key_env, endpoint.facts.key_env, env)


def embeddings_endpoint(
    settings: EmbeddingsSettings | None, judge: JudgeSettings | None, env: Mapping[str, str]
) -> Endpoint:
    settings = settings or EmbeddingsSettings()
    if judge and judge.has_embeddings and not settings.url and settings.provider in (None, judge.provider):
        unset = _INHERITED - settings.model_fields_set
        settings = settings.model_copy(update={name: getattr(judge, name) for name in unset})
    provider = settings.provider or "openai"
    model = settings.model or PROVIDERS[provider].embeddings or DEFAULT_LOCAL_EMBEDDINGS
    endpoint = _located(Endpoint("embeddings", provider, model, settings), env)
    named, usual = settings.api_key_env, endpoint.facts.key_env
    if usual and not named and judge and (judges_usual := PROVIDERS[judge.provider].key_env):
        if _located(Endpoint("judge", judge.provider, judge.model, judge), env).origin == endpoint.origin:
            named, usual = judge.api_key_env, judges_usual
        elif usual == (judge.api_key_env or judges_usual) and not _issuer(usual, env):
            usual = ""  # it may hold the key of the judge's own server
    return _with_key(endpoint, named, usual, env)


def _located(endpoint: Endpoint, env: Mapping[str, str]) -> Endpoint:
    """The endpoint with its base URL, and with the query and the login that were written in that."""
    if endpoint.provider == "local":
        return endpoint
    endpoint = replace(endpoint, ambient=_ambient_headers(endpoint.provider, env))
    if endpoint.facts.cloud:
        return _located_in_cloud(endpoint, env)
    address = _address(endpoint, env)
    query = dict(parse_qsl(address.query))
    if endpoint.settings.api_version:
        query["api-version"] = endpoint.settings.api_version
    path = address.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
    if endpoint.provider == "azure" and not path.endswith("/v1"):
        path = _azure_root(path) + (f"/deployments/{endpoint.model}" if "api-version" in query else "/v1")
    login, _, host = address.netloc.rpartition("@")
    url = f"{address.scheme}://{host.lower()}{path or '/v1'}"
    return replace(endpoint, url=url, query=query, login=unquote(login))


def _located_in_cloud(endpoint: Endpoint, env: Mapping[str, str]) -> Endpoint:
    """The endpoint with the region and the project from the variables that its cloud's SDKs read."""
    for name in ("api_key_env", "api_version"):
        if getattr(endpoint.settings, name):
            what = f"{endpoint.facts.cloud} takes no `{name}`."
            raise SettingError((endpoint.section, name), what, fix=f"Remove it. {endpoint.facts.sign_in}")
    url = ""
    if endpoint.settings.url:
        address = _address(endpoint, env)
        host = address.netloc.rpartition("@")[2]
        url = f"{address.scheme}://{host}{address.path}".rstrip("/").removesuffix("/v1")
    if endpoint.provider == "bedrock":
        return replace(endpoint, url=url, region=env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION", ""))
    regions = [env.get("GOOGLE_CLOUD_LOCATION"), env.get("CLOUD_ML_REGION")]
    projects = [env.get("GOOGLE_CLOUD_PROJECT"), env.get("ANTHROPIC_VERTEX_PROJECT_ID")]
    if is_claude_on_vertex(endpoint.provider, endpoint.model):  # Anthropic's variables come first
        regions.reverse()
        projects.reverse()
    region, project = regions[0] or regions[1] or "global", projects[0] or projects[1] or ""
    return replace(endpoint, url=url, region=region, project=project)


def _with_key(endpoint: Endpoint, named: str | None, usual: str, env: Mapping[str, str]) -> Endpoint:
    """The endpoint with the key in the variable that the config has `named`, or else in the `usual` one."""
    if not endpoint.facts.key_env:
        return endpoint
    key_env = named or usual
    withholds_key = not named and is_withheld(key_env, endpoint.url, env)
    key = "" if withholds_key else env.get(key_env, "").strip()
    if not (key.isascii() and key.isprintable()):
        what = f"{key_env} holds a line break or another character that no key has."
        raise SettingError((endpoint.section, "api_key_env"), what, fix="Set it to the key alone.")
    # A server of the user's own may take no key. An empty variable is a secret that did not arrive.
    is_hosted = endpoint.provider != "openai" or endpoint.url == PROVIDERS["openai"].url
    sdk = "anthropic" if endpoint.provider == "anthropic" else "openai"
    is_at_the_sdks_address = endpoint.provider == sdk and not endpoint.settings.url
    is_the_sdks_own = key_env == PROVIDERS[sdk].key_env or is_at_the_sdks_address
    return replace(
        endpoint,
        key_env=key_env,
        key=key,
        withholds_key=withholds_key,
        needs_key=is_hosted or bool(named) or (key_env in env and not withholds_key),
        takes_ambient=bool(key_env) and is_the_sdks_own and not withholds_key,
    )


def _issuer(key_env: str, env: Mapping[str, str]) -> ProviderFacts | None:
    """The provider whose usual variable this is, if it holds a key that this provider issued."""
    for facts in PROVIDERS.values():
        if key_env == facts.key_env and facts.key_pattern:
            return facts if re.match(facts.key_pattern, env.get(facts.key_env, "").strip()) else None
    return None


def is_withheld(key_env: str, url: str, env: Mapping[str, str]) -> bool:
    """Whether the variable holds a provider's own key, and `url` is not that provider's.

    The provider's are its host, its regional hosts, and the host that its variable for a base URL names.
    """
    if not (issuer := _issuer(key_env, env)):
        return False
    with suppress(ValueError):  # one of them may be no address at all
        address, home = urlsplit(url), urlsplit(issuer.url or "")
        if address.scheme == "https" and f".{address.hostname}".endswith(f".{home.hostname}"):
            return False
        named = urlsplit(env.get(issuer.url_env, "").strip())
        return (address.scheme, address.hostname, address.port) != (named.scheme, named.hostname, named.port)
    return True


def _address(endpoint: Endpoint, env: Mapping[str, str]) -> SplitResult:
    section, facts = endpoint.section, endpoint.facts
    url = (endpoint.settings.url or env.get(facts.url_env) or facts.url or "").strip()
    with suppress(ValueError):
        address = urlsplit(url)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address
    what = f"The URL of the {section} is not an http or https address." if url else "Azure needs a URL."
    raise SettingError((section, "url"), what, fix=f"Set `{section}.url`, such as https://host/v1.")


def _azure_root(path: str) -> str:
    """The path up to a deployment that it names, or else up to its last `/openai`, which may be added."""
    found = re.match(r"(.*)/deployments/[^/]+$", path) or re.match(r"(.*/openai)(/|$)", path)
    return found[1] if found else f"{path}/openai"


def _ambient_headers(provider: str, env: Mapping[str, str]) -> dict[str, str]:
    lines = env.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
    if provider in ("openai", "azure"):
        lines = [
            f"OpenAI-Organization: {env.get('OPENAI_ORG_ID', '')}",
            f"OpenAI-Project: {env.get('OPENAI_PROJECT_ID', '')}",
            *env.get("OPENAI_CUSTOM_HEADERS", "").splitlines(),
        ]
    parts = (line.partition(":") for line in lines)
    return {name.strip(): value.strip() for name, _, value in parts if value.strip()}
