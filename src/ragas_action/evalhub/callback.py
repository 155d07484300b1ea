"""Status events for EvalHub. The SDK's own client only logs a failed delivery, so it is not used."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests

from ragas_action import console, text
from ragas_action.errors import PublishError
from ragas_action.evalhub.spec import Identity, is_on
from ragas_action.plumbing.retry import Backoff, Transient, retry, retry_after

_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_SERVICE_CA = Path("/etc/pki/ca-trust/source/anchors/service-ca.crt")
_DEADLINE = 120
_SECONDS = 15


class Callback:
    def __init__(self, job: Identity, env: Mapping[str, str]) -> None:
        self.base = (job.callback_url or env.get("SERVICE_URL", "")).strip().rstrip("/")
        self._job, self._env = job, env
        self._started = _now()
        self._lost_progress = False

    def running(self, phase: str) -> None:
        """Report a phase. If that fails, the job goes on and reports no further phases."""
        if self._lost_progress:
            return
        try:
            self._send({"status": "running", "phase": phase}, attempts=1)
        except PublishError as error:
            self._lost_progress = True
            console.note(f"warning: {error.what} The job goes on.")

    def completed(self, outcome: Mapping[str, Any], warning: str) -> None:
        warned = {"warning_message": _message(warning, "rows_unscored")} if warning else {}
        self._send({"status": "completed", "completed_at": _now(), **outcome, **warned}, attempts=5)

    def failed(self, message: str) -> None:
        event = {"status": "failed", "completed_at": _now(), "error_message": _message(message, "job_failed")}
        try:
            self._send(event, attempts=3)
        except PublishError as error:
            console.note(f"warning: {error.what}")

    def _send(self, fields: Mapping[str, Any], attempts: int) -> None:
        if not self.base:
            return
        job = self._job
        event = {
            "provider_id": job.provider_id,
            "id": job.benchmark_id,
            "benchmark_index": job.benchmark_index,
            "started_at": self._started,
            **fields,
        }
        may_have_arrived = False
        refused = partial(_refusal, fields["status"])

        def attempt() -> None:
            nonlocal may_have_arrived
            try:
                reply = self._post(event)
            except (OSError, ValueError) as error:
                may_have_arrived = True
                raise Transient(refused(f"it cannot be reached ({type(error).__name__})")) from None
            # 409: the job has ended, which an event whose reply was lost will have caused.
            if reply.status_code < 300 or (reply.status_code == 409 and may_have_arrived):
                return
            refusal = refused(f"it answered HTTP {reply.status_code} {text.line(reply.text, 300)}".strip())
            if reply.status_code >= 500 or reply.status_code == 429:
                raise Transient(refusal, wait=retry_after(reply.headers))
            raise refusal

        retry(attempt, Backoff(attempts, first=0.5, deadline=_DEADLINE))

    def _post(self, event: Mapping[str, Any]) -> requests.Response:
        headers = {"X-Tenant": _NAMESPACE.read_text().strip()} if _NAMESPACE.is_file() else {}
        if token := self._env.get("EVALHUB_AUTH_TOKEN_PATH"):
            headers["Authorization"] = f"Bearer {Path(token).read_text().strip()}"
        return requests.post(
            f"{self.base}/api/v1/evaluations/jobs/{quote(self._job.id, safe='')}/events",
            json={"benchmark_status_event": event},
            headers=headers,
            verify=_authority(self._env),
            timeout=_SECONDS,
            allow_redirects=False,
        )


def _authority(env: Mapping[str, str]) -> str | bool:
    """The file of certificates to trust, True for the usual ones, or False to check none."""
    if is_on(env, "EVALHUB_INSECURE"):
        return False
    return env.get("EVALHUB_CA_BUNDLE_PATH") or (str(_SERVICE_CA) if _SERVICE_CA.is_file() else True)


def _refusal(status: str, problem: str) -> PublishError:
    fix = "Check the address, and that the job is still running there."
    return PublishError(f"EvalHub did not take the {status} event: {problem}.", where="callback_url", fix=fix)


def _message(message: str, code: str) -> dict[str, str]:
    return {"message": message, "message_code": code, "message_origin": "adapter"}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
