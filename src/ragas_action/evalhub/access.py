"""Which address and which key the judge and the embeddings get."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from ragas_action.errors import ConfigError
from ragas_action.evalhub.spec import JobSpec, mode
from ragas_action.judge.providers import is_withheld

_MOUNT = Path("/var/run/secrets/model")
_FILES = ("api-key", "judge_url", "judge_api-key", "embedding_url", "embedding_api-key")


@dataclass(frozen=True)
class Access:
    url: str
    key: str = field(repr=False)


def mounted_secrets(spec: JobSpec, env: Mapping[str, str]) -> dict[str, str]:
    """The files of the model's secret. Behind EvalHub's proxy they hold placeholders, which go unchanged."""
    folder, reference = _MOUNT, spec.model.auth.secret_ref
    where, fix = "model.auth.secret_ref", "In local mode, give a readable folder as file:///path."
    if reference and (mode(env) == "local" or reference.startswith("file:")):
        folder = Path(unquote(reference.removeprefix("file://")))
        if not reference.startswith("file:///") or not folder.is_dir():
            raise ConfigError("The secret is not a folder.", where=where, fix=fix)
    try:
        return {name: (folder / name).read_text().strip() for name in _FILES if (folder / name).is_file()}
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"The secret cannot be read: {error}.", where=where, fix=fix) from None


def judge_access(spec: JobSpec, mounted: Mapping[str, str], env: Mapping[str, str]) -> Access:
    url = spec.parameters.judge_url or mounted.get("judge_url") or spec.model.url
    given = spec.parameters.judge_api_key
    key = (given and given.get_secret_value()) or _mounted_key("judge", url, spec, mounted)
    return Access(url, key.strip() or _general_key(url, env))


def embeddings_access(
    spec: JobSpec, mounted: Mapping[str, str], env: Mapping[str, str], judge: Access
) -> Access:
    url = spec.parameters.embedding_url or mounted.get("embedding_url") or spec.model.url or judge.url
    if key := _mounted_key("embedding", url, spec, mounted):
        return Access(url, key)
    # Behind the proxy all addresses are alike, and the judge's placeholder would lead to the judge.
    if _same(url, judge.url) and not judge.key.endswith("_api-key:ref"):
        return Access(url, judge.key)
    general = _general_key(url, env)
    is_the_judges = general == judge.key and _same(url, spec.model.url)
    return Access(url, "" if is_the_judges else general)


def _general_key(url: str, env: Mapping[str, str]) -> str:
    return "" if is_withheld("OPENAI_API_KEY", url, env) else env.get("OPENAI_API_KEY", "").strip()


def _mounted_key(role: str, url: str, spec: JobSpec, mounted: Mapping[str, str]) -> str:
    """The key that was mounted for this address, if any."""
    own = mounted.get(f"{role}_api-key", "") if _same(url, mounted.get(f"{role}_url") or url) else ""
    return own or (mounted.get("api-key", "") if _same(url, spec.model.url) else "")


def _same(one: str, other: str) -> bool:
    return one.rstrip("/").removesuffix("/v1") == other.rstrip("/").removesuffix("/v1")
