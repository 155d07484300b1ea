import pytest

from ragas_action.ci.context import CiContext, on_github

GITLAB = {"CI": "true", "GITLAB_CI": "true"}


@pytest.mark.parametrize(
    ("env", "system", "public"),
    [
        ({}, None, False),
        ({"CI": "false"}, None, False),
        ({"CI": "true"}, "unknown", True),
        ({"JENKINS_URL": "http://127.0.0.1:9"}, "jenkins", True),
        (GITLAB | {"CI_PROJECT_VISIBILITY": "private"}, "gitlab", False),
        (GITLAB | {"CI_PROJECT_VISIBILITY": "internal"}, "gitlab", True),
        (GITLAB, "gitlab", True),
        ({"GITHUB_EVENT_NAME": "push"}, "github", True),
    ],
)
def test_a_job_may_be_public_unless_it_shows_otherwise(env, system, public):
    ci = CiContext.from_env(env)
    assert (ci.system, ci.may_be_public, ci.proposal) == (system, public, None)


@pytest.mark.parametrize(
    ("source", "is_fork"), [({"full_name": "Acme/App"}, False), ({"full_name": "x/app"}, True), (None, True)]
)
def test_a_deleted_fork_is_a_fork(source, is_fork):
    payload = {"pull_request": {"head": {"repo": source}}}
    ci = on_github("pull_request", payload, {"GITHUB_REPOSITORY": "acme/app"})
    assert ci.from_fork == ci.lacks_secrets == is_fork
