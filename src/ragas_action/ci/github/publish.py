"""Puts a result where a pull request shows it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ragas_action.ci.context import CiContext
from ragas_action.ci.github import comment, published
from ragas_action.ci.github.accept import Acceptance, find_acceptance
from ragas_action.ci.github.api import Api, ApiError
from ragas_action.ci.github.api_models import Pull
from ragas_action.ci.github.comment import CommentBody, links_for
from ragas_action.ci.github.event import ScoredCommit, find_pull
from ragas_action.ci.github.status import context, set_status
from ragas_action.ci.github.workflow_commands import SUMMARY_LIMIT, WorkflowStep, annotate_rows
from ragas_action.ci.trust import copy_template, read_settings
from ragas_action.config.settings import ReportSettings
from ragas_action.errors import DataError
from ragas_action.project import Location
from ragas_action.report import something_moved
from ragas_action.report.verdict import headline
from ragas_action.result.models import Result

_NEEDED = ("GITHUB_API_URL", "GITHUB_TOKEN", "GITHUB_REPOSITORY")


def publish_result(
    path: Path, location: Location, ci: CiContext, *, artifact_url: str | None, accept_label: str
) -> bool:
    """Show the result at `path` on GitHub. False if it cannot be used: an error is shown instead."""
    step = WorkflowStep(ci)
    if ci.event == "workflow_run" and ci.get("workflow_run", "conclusion") == "skipped":
        step.say("Nothing to publish: the run was skipped.")
        return True
    path, settings, usable = path.absolute(), read_settings(location, ci), True
    try:
        result = published.load(path, location, ci, settings)
    except DataError as error:
        step.annotate("error", str(error))
        result, usable = published.could_not_evaluate(error, location), False
    with TemporaryDirectory() as folder:
        template = copy_template(settings, location, ci, Path(folder))
        if settings.template and not template:
            step.warn(f"The template {settings.template} was not used: it is not a file of the repository.")
        result = published.redacted(result, step.redact)
        label = accept_label.strip()
        _Publication(result, path, ci, step, settings, template, artifact_url or None, label).publish()
    if not ci.event:
        step.say("This is not a job of GitHub Actions (GITHUB_EVENT_NAME is not set), so nothing was posted.")
    return usable


@dataclass
class _Publication:
    result: Result
    path: Path
    ci: CiContext
    step: WorkflowStep
    settings: ReportSettings
    template: Path | None
    artifact_url: str | None
    label: str

    def __post_init__(self) -> None:
        self._scored = ScoredCommit.of(self.ci)
        self._acceptance = Acceptance()
        links = links_for(self.result, self.ci, self._scored, self.artifact_url)
        self._body = CommentBody(self.result, self.ci, links, self.template, self.label)

    def publish(self) -> None:
        self.step.say(headline(self.result))
        self._write_outputs()
        if self.result.run.shard:
            self.step.say("One shard gets no comment or status. Publish the result of `ragas-action merge`.")
            return
        if self.ci.get("label") and self.ci.get("pull_request", "state") == "closed":
            self.step.say("No comment or status: the label was changed on a closed pull request.")
            return
        if self.ci.event.startswith("pull_request") and not self._scored.sha:
            self.step.warn("No status: the event's payload has no pull_request.head.sha.")
        if (self._scored.sha or self._scored.number) and (api := self._connect()):
            pull = self._find_pull(api) if self._scored.sha else None
            if pull and self.label and self.result.exit_code:
                self._look_for_label(api, pull)
            if self._scored.sha:
                self._set_status(api)
            self._comment(api, pull)
        # Under workflow_run they would land on the default branch's commit.
        if self.ci.event not in ("", "workflow_run"):
            annotate_rows(self.step, self.result, blocks=bool(self._exit_code))

    @property
    def _exit_code(self) -> int:
        return 0 if self._acceptance.by else self.result.exit_code

    def _write_outputs(self) -> None:
        self.step.set_outputs(
            {
                "verdict": self.result.verdict,
                "scores": json.dumps({name: metric.mean for name, metric in self.result.metrics.items()}),
                "result-path": str(self.path),
                "accepted": json.dumps(bool(self._acceptance.by)),
                "exit-code": str(self._exit_code),
            }
        )
        self.step.set_summary(self._body.render(self._acceptance, SUMMARY_LIMIT))

    def _connect(self) -> Api | None:
        url, token, repository = values = [self.ci.env.get(name, "").strip() for name in _NEEDED]
        if all(values):
            return Api(url, token, repository)
        self.step.warn(f"No comment or status: {_NEEDED[values.index('')]} is not set.")
        return None

    def _find_pull(self, api: Api) -> Pull | None:
        if self.ci.event != "merge_group" or self.result.exit_code:
            with self._allowed_to_fail("The pull request could not be read", "pull-requests: read"):
                return find_pull(api, self.ci, self._scored)
        return None

    def _look_for_label(self, api: Api, pull: Pull) -> None:
        # The queue's commit is new. What a maintainer accepted is the head of the pull request in it.
        sha = pull.head.sha if self.ci.event == "merge_group" else str(self._scored.sha)
        with self._allowed_to_fail(f"The label {self.label} could not be checked", "pull-requests: read"):
            self._acceptance = find_acceptance(api, self.ci, pull, sha, self.result, self.label)
        if self._acceptance.by:
            self.step.say(f"Accepted by {self._acceptance.by}.")
        elif self._acceptance.why_not:
            self.step.warn(self._acceptance.why_not)
        else:
            return
        self._write_outputs()

    def _set_status(self, api: Api) -> None:
        with self._allowed_to_fail("The status was not set", "statuses: write"):
            done = set_status(api, self._scored, self.result, self._acceptance.by, self._body.links.run)
            outcome = "set" if done else "left as it is: a newer run set it"
            self.step.say(f"Status {context(self.result.run.name)} {outcome}.")

    def _comment(self, api: Api, pull: Pull | None) -> None:
        if self.settings.comment == "never" or self.ci.event in ("push", "merge_group"):
            return
        number = pull.number if pull else self._scored.number
        if not number or (pull and pull.head.sha != self._scored.sha):
            self.step.say("No comment: this commit is not the head of an open pull request.")
            return
        create = self.settings.comment == "always" or something_moved(self.result)
        report = self.step.redact.in_report(self._body.render(self._acceptance, comment.LIMIT))
        with self._allowed_to_fail("The comment was not written", "pull-requests: write"):
            thread = comment.Thread(api, number, self.result.run.name, self._scored)
            self.step.say(f"Comment {thread.write(report, create=create)}.")

    @contextmanager
    def _allowed_to_fail(self, what: str, permission: str) -> Iterator[None]:
        """Turn an error of the API into a warning, so that it never changes the verdict."""
        try:
            yield
        except ApiError as error:
            if error.refused and self.ci.is_push:
                # A job that records a baseline does not need the permission.
                self.step.say(f"{what}: the job has no `{permission}`.")
                return
            advice = "Run the job again."
            if error.status == 401:
                advice = "Check GITHUB_TOKEN."
            elif error.refused and self.ci.event == "pull_request" and self.ci.from_fork:
                advice = (
                    f"It takes `{permission}`, and a fork gets a read-only token. "
                    "A second workflow, on workflow_run, can publish for it."
                )
            elif error.refused:
                advice = f"Give the job the permission `{permission}`."
            elif not error.transient:
                advice = ""
            self.step.warn(f"{what}. {error.what} {advice}".strip())
