"""Puts a result where a pull request shows it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from ragas_action import console
from ragas_action.ci.context import CiContext
from ragas_action.ci.github import published
from ragas_action.ci.github.accept import Acceptance, find_acceptance, is_acceptable
from ragas_action.ci.github.api import Api, ApiError, RefusedError
from ragas_action.ci.github.comment import COMMENT_LIMIT, Thread
from ragas_action.ci.github.event import Pull, ScoredCommit, find_pull
from ragas_action.ci.github.status import set_status
from ragas_action.ci.github.workflow_commands import SUMMARY_LIMIT, WorkflowStep, annotate_rows
from ragas_action.ci.trust import copy_template, read_settings
from ragas_action.config.settings import ReportSettings
from ragas_action.errors import DataError
from ragas_action.git.command import object_id
from ragas_action.project import Location
from ragas_action.report import Links, Report, render_comment, something_moved
from ragas_action.report.markdown import escape
from ragas_action.report.markup import Advice
from ragas_action.report.verdict import headline
from ragas_action.result.models import Result
from ragas_action.result.run import Problem
from ragas_action.text import line

T = TypeVar("T")

_NEEDED = ("GITHUB_API_URL", "GITHUB_TOKEN", "GITHUB_REPOSITORY")


def publish_result(
    path: Path, location: Location, ci: CiContext, *, artifact_url: str | None, accept_label: str
) -> bool:
    """Show the result at `path` on GitHub. False if it cannot be used: an error is shown instead."""
    if ci.get("workflow_run", "conclusion") == "skipped":
        console.say("Nothing to publish: the run was skipped.")
        return True
    step, path, settings, usable = WorkflowStep(ci), path.absolute(), read_settings(location, ci), True
    try:
        result = published.load(path, location, ci, settings)
    except DataError as error:
        step.annotate("error", str(error))
        result, usable = Result(verdict="error", reason=error.what, error=Problem.of(error)), False
    # This job's credentials may differ from those of the job that scored.
    result = step.redact.in_record(result).with_run(name=result.run.name or location.name)
    with TemporaryDirectory() as folder:
        template = copy_template(settings, location, ci, Path(folder))
        if settings.template and not template:
            step.warn(f"The template {settings.template} was not used: it is not a file of the repository.")
        label = accept_label.strip()
        _Publication(result, path, ci, step, settings, template, artifact_url or None, label).publish()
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
    acceptance: Acceptance = Acceptance()  # noqa: RUF009  (it is frozen)

    def publish(self) -> None:
        ci = self.ci
        console.say(headline(self.result))
        self._write_outputs()
        if not ci.event:
            console.say("This is not a job of GitHub Actions (no GITHUB_EVENT_NAME), so nothing was posted.")
        elif self.result.run.shard:
            console.say("One shard gets no comment or status. Publish the result of `ragas-action merge`.")
        elif ci.get("label") and ci.get("pull_request", "state") == "closed":
            console.say("No comment or status: the label was changed on a closed pull request.")
        else:
            if self._scored.sha or ci.proposal:
                self._post()
            if ci.event != "workflow_run":  # There they would land on the default branch's commit.
                annotate_rows(self.step, self.result, blocks=bool(self._exit_code))

    def _post(self) -> None:
        """Look for the accept label, set the status and write the comment."""
        values = {name: self.ci.env.get(name, "").strip() for name in _NEEDED}
        if missing := [name for name, value in values.items() if not value]:
            self.step.warn(f"No comment or status: {missing[0]} is not set.")
            return
        api, scored, pull = Api(*values.values()), self._scored, None
        if scored.sha:
            what = "The pull request could not be read"
            pull = self._try(api, lambda: find_pull(api, self.ci, scored), what, "pull-requests: read")
            if pull and self.label and self.result.exit_code:
                self._look_for_label(api, pull)
            self._set_status(api)
        else:
            self.step.warn("No status: the event's payload has no pull_request.head.sha.")
        if self.settings.comment != "never" and self.ci.event not in ("push", "merge_group"):
            self._comment(api, pull)

    def _look_for_label(self, api: Api, pull: Pull) -> None:
        # The queue's commit is new. What a maintainer accepted is the head of the pull request in it.
        sha = pull.sha if self.ci.event == "merge_group" else str(self._scored.sha)
        found = self._try(
            api,
            lambda: find_acceptance(api, self.ci, pull, sha, self.result, self.label),
            f"The label {self.label} could not be checked",
            "pull-requests: read",
        )
        if not found or found == self.acceptance:
            return
        self.acceptance = found
        self._write_outputs()
        if found.why_not:
            self.step.warn(found.why_not)
        else:
            console.say(f"Accepted by {found.by}.")

    def _set_status(self, api: Api) -> None:
        def task() -> None:
            console.say(set_status(api, self._scored, self.result, self.acceptance.by, self._links.run))

        self._try(api, task, "The status was not set", "statuses: write")

    def _comment(self, api: Api, pull: Pull | None) -> None:
        number = pull.number if pull else self._scored.number
        if not number or (pull and pull.sha != self._scored.sha):
            console.say("No comment: this commit is not the head of an open pull request.")
            return
        thread, report = Thread(api, number, self.result.run.name, self._scored), self._report(COMMENT_LIMIT)
        create = self.settings.comment == "always" or something_moved(self.result)

        def task() -> None:
            console.say(f"Comment {thread.write(report, create=create)}.")

        self._try(api, task, "The comment was not written", "pull-requests: write")

    def _try(self, api: Api, task: Callable[[], T], what: str, permission: str) -> T | None:
        """What `task` gives. An error of the API is only a warning, so that it never changes the verdict."""
        try:
            return api.retrying(task)
        except RefusedError as error:
            if self.ci.is_push:  # A job that records a baseline does not need the permission.
                console.say(f"{what}: the job has no `{permission}`.")
            elif self.ci.event == "pull_request" and self.ci.from_fork:
                self.step.warn(
                    f"{what}. {error.what} It takes `{permission}`, and a fork gets a read-only token. "
                    "A second workflow, on workflow_run, can publish for it."
                )
            else:
                self.step.warn(f"{what}. {error.what} Give the job the permission `{permission}`.")
        except ApiError as error:
            self.step.warn(f"{what}. {error.what} {error.fix}".strip())
        return None

    def _write_outputs(self) -> None:
        self.step.set_outputs(
            {
                "verdict": self.result.verdict,
                "scores": json.dumps({name: metric.mean for name, metric in self.result.metrics.items()}),
                "result-path": str(self.path),
                "accepted": json.dumps(bool(self.acceptance.by)),
                "exit-code": str(self._exit_code),
            }
        )
        self.step.set_summary(self._report(SUMMARY_LIMIT))

    def _report(self, limit: int) -> str:
        """The Markdown of the comment or the summary, in at most `limit` bytes."""
        by = self.acceptance.by
        accepted = by and f"{by} accepted this result, for this commit only. A new push is checked again."
        ending = "".join(f"\n> {escape(Advice(line(text)))}\n" for text in self._remarks())
        report = Report(self.result, self._links, accepted)
        return render_comment(report, template=self.template, limit=limit - len(ending.encode())) + ending

    def _remarks(self) -> list[str]:
        ci, result, remarks = self.ci, self.result, []
        if ci.event == "workflow_run" and ci.from_fork and result.verdict != "error":
            remarks.append("These scores come from the fork's own run, which its author controls.")
        # The way out is not advertised in a layout that the user wrote.
        may_offer = self.label and not (self.acceptance.by or self.template or result.run.shard)
        on_pull = ci.event in ("pull_request", "workflow_run")
        if self.acceptance.why_not:
            remarks.append(self.acceptance.why_not)
        elif may_offer and on_pull and is_acceptable(result, keyless=ci.from_fork or ci.lacks_secrets):
            remarks.append(f"To merge this commit as it is, a maintainer can add the label `{self.label}`.")
        return remarks

    @property
    def _exit_code(self) -> int:
        return 0 if self.acceptance.by else self.result.exit_code

    @cached_property
    def _scored(self) -> ScoredCommit:
        return ScoredCommit.of(self.ci)

    @property
    def _links(self) -> Links:
        server = self.ci.env.get("GITHUB_SERVER_URL", "").rstrip("/")
        if not (server and self.ci.repository):
            return Links(artifact=self.artifact_url)
        home = f"{server}/{self.ci.repository}"
        commit = object_id(self.result.run.commit) or self._scored.sha
        run = f"{home}/actions/runs/{self._scored.run}" if self._scored.run else None
        return Links(commit and f"{home}/blob/{commit}", run, self.artifact_url)
