"""Where in which registry a job's results go, and with which login."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import urlsplit

from ragas_action.errors import ConfigError
from ragas_action.evalhub.spec import JobSpec, is_on, mode

DEFAULT_REPOSITORY = "evalhub/results"
_REFERENCE = re.compile(r"[\w.\[\]:-]+(?:/[a-z0-9]+(?:[._-]+[a-z0-9]+)*)+:\w[\w.-]{0,127}", re.ASCII)


@dataclass(frozen=True)
class Destination:
    host: str
    name: str
    """`repository:tag`."""
    via: str
    """The origin that is spoken to: the registry's, or that of the pod's proxy, which logs in for it."""
    annotations: dict[str, str]
    login: tuple[str, str] | None = field(default=None, repr=False)
    docker_config: str | None = None


def find_destination(spec: JobSpec, env: Mapping[str, str], callback: str) -> Destination | None:
    own_scheme, own_host, own_repository = _split(env.get("REGISTRY_URL", ""))
    wanted = spec.exports.oci and spec.exports.oci.coordinates
    if not wanted and not own_host:
        return None
    if wanted:
        scheme, host, _ = _split(wanted.oci_host)
        name = f"{wanted.oci_repository}:{wanted.oci_tag or _default_tag(spec)}"
    else:
        scheme, host = own_scheme, own_host
        name = f"{own_repository or DEFAULT_REPOSITORY}:{_default_tag(spec)}"
    _check(f"{host}/{name}", "exports.oci.coordinates" if wanted else "REGISTRY_URL")
    annotations = {
        "io.github.eval-hub.job_id": spec.id,
        "io.github.eval-hub.benchmark_id": spec.benchmark_id,
        "io.github.eval-hub.provider_id": spec.provider_id,
        **(wanted.annotations if wanted else {}),
    }
    # The submitter of a job names the host, so the operator's login goes only to the operator's registry.
    user = env.get("REGISTRY_USERNAME") if own_host in ("", host) else None
    if mode(env) == "k8s" and callback and not user and host != own_host:
        return Destination(host, name, "://".join(urlsplit(callback)[:2]), annotations)
    plain = is_on(env, "REGISTRY_INSECURE") or is_on(env, "OCI_INSECURE")
    if host == own_host:
        scheme = scheme or own_scheme
    scheme = scheme or ("http" if plain else "https")
    login = (user, env.get("REGISTRY_PASSWORD", "")) if user else None
    return Destination(host, name, f"{scheme}://{host}", annotations, login, env.get("OCI_AUTH_CONFIG_PATH"))


def _split(address: str) -> tuple[str, str, str]:
    """Scheme, host and path, of which only the host need be there."""
    scheme, _, rest = address.strip().rpartition("://")
    host, _, path = rest.partition("/")
    return scheme, host, path.strip("/")


def _default_tag(spec: JobSpec) -> str:
    """The tag that EvalHub's SDK would choose."""
    job = f"{spec.id}:{spec.provider_id}:{spec.benchmark_id}:{spec.benchmark_index}"
    return f"evalhub-{hashlib.sha256(job.encode()).hexdigest()}"


def _check(reference: str, where: str) -> None:
    if not _REFERENCE.fullmatch(reference):
        fix = "Give a host with no login in it, a repository in lower case, and a tag of letters and digits."
        raise ConfigError("This is not an OCI reference.", where=where, fix=fix)
    if not (find_spec("oras") and find_spec("olot")):
        fix = "Use the container image, or install this package with its extra: pip install '.[evalhub]'."
        raise ConfigError("Pushing to a registry needs the evalhub extra.", where=where, fix=fix)
