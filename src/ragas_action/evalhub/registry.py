"""Pushes results.jsonl as an OCI artifact, with the libraries and in the layout of EvalHub's SDK.

The SDK's own push knows token authentication only.
"""

from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests
from olot.oci_artifact import create_simple_oci_artifact
from oras.auth import AuthenticationException
from oras.layout import Layout
from oras.provider import Registry

from ragas_action import text
from ragas_action.errors import PublishError
from ragas_action.evalhub.destination import Destination
from ragas_action.evalhub.outcome import write_results
from ragas_action.result.models import Result

ARTIFACT_TYPE = "application/vnd.eval-hub.github.io"
_SECONDS = 60
_REFUSED = "the registry wants a login that it accepts"


def push(result: Result, destination: Destination, scratch: Path) -> dict[str, str]:
    """The `artifacts` of the completed event. Jobs that run at once may share the folder `scratch`."""
    reference = f"{destination.host}/{destination.name}"
    try:
        registry = _connect(destination)
        with TemporaryDirectory(dir=scratch) as files, TemporaryDirectory(dir=scratch) as layout:
            write_results(result, Path(files))
            create_simple_oci_artifact(
                Path(files), Path(layout), ARTIFACT_TYPE, annotations=destination.annotations
            )
            target = f"{registry.hostname}/{destination.name}"
            reply = Layout(layout).push_to_registry(provider=registry, target=target, tag="latest")
        reply.raise_for_status()
        digest = reply.headers["Docker-Content-Digest"]
    except Exception as error:  # oras has no class of its own, and raises several of Python's
        raise PublishError(
            f"The results cannot be pushed: {_reason(error)}.",
            where=reference,
            fix="Check the address and the login (REGISTRY_USERNAME and REGISTRY_PASSWORD, or "
            "OCI_AUTH_CONFIG_PATH). A registry without TLS needs REGISTRY_INSECURE=true.",
        ) from None
    return {"oci_reference": f"{reference}@{digest}", "oci_digest": digest}


def _connect(destination: Destination) -> Any:
    """A client that signs in as the registry asks. A dead one fails here, where oras would retry."""
    scheme, _, host = destination.via.partition("://")
    challenge = requests.get(f"{destination.via}/v2/", timeout=15).headers.get("WWW-Authenticate", "")
    backend = "basic" if challenge.lower().startswith("basic") else "token"
    registry = Registry(hostname=host, insecure=scheme == "http", auth_backend=backend)
    registry.session.request = partial(registry.session.request, timeout=_SECONDS)
    if destination.login:
        registry.auth.set_basic_auth(*destination.login)
    elif challenge:
        configs = [destination.docker_config] if destination.docker_config else None
        registry.auth.load_configs(registry.get_container(f"{host}/{destination.name}"), configs)
    _stop_at_refusal(registry)
    return registry


def _stop_at_refusal(registry: Any) -> None:
    """Make a missing or refused login fail at once. oras would retry it for minutes."""
    answer_challenge = registry.auth.authenticate_request

    def or_stop(*arguments: Any, **options: Any) -> Any:
        with suppress(AttributeError):  # how its basic backend says that it has no login
            headers, answered = answer_challenge(*arguments, **options)
            if answered:
                return headers, answered
        raise AuthenticationException(_REFUSED)

    registry.auth.authenticate_request = or_stop


def _reason(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "no TLS connection could be made"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the registry cannot be reached"
    return _REFUSED if "unauthorized" in str(error).lower() else text.line(str(error), 300)
