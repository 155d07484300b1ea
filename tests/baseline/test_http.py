"""The data branch over HTTP, with tokens."""

import os
import time

import pytest

from ragas_action.errors import BaselineError
from ragas_action.git import remote
from ragas_action.plumbing.retry import Backoff
from tests.baseline.jobs import event, find, mean_of, push, record
from tests.standins.git import GitServer, basic, git

WRITE, READ = "token-that-writes", "token-that-reads"


@pytest.fixture
def server(repo):
    with GitServer(repo.served, writers=[WRITE], readers=[READ]) as server:
        server.clone = repo.checkout(repo.first, f"{server.url}/acme/app")
        yield server


def job(server, token, **env):
    return push(**{"GITHUB_TOKEN": token, "GITHUB_SERVER_URL": server.url} | env)


def persist_credentials(server, token):
    """As actions/checkout does: in a file of its own, which the clone includes."""
    file = server.clone.parent / "credentials.config"
    git(
        server.clone,
        "config",
        "-f",
        file,
        f"http.{server.url}/.extraheader",
        f"AUTHORIZATION: {basic(token)}",
    )
    git(server.clone, "config", f"includeIf.gitdir:{server.clone.resolve()}/.git.path", file)


@pytest.mark.parametrize("persisted", [False, True])
def test_the_token_records_and_finds_and_is_on_no_command_line(server, tmp_path, persisted):
    if persisted:
        persist_credentials(server, READ)
    trace = tmp_path / "trace"
    record(server.clone, 0.7, job(server, WRITE, GIT_TRACE=str(trace)))
    assert mean_of(find(server.clone, job(server, WRITE))) == 0.7
    assert set(server.credentials) == {basic(WRITE)}
    commands = trace.read_text()
    assert "git push" in commands and WRITE not in commands and basic(WRITE)[6:] not in commands


def test_with_no_token_the_checkouts_own_credentials_serve(server):
    persist_credentials(server, WRITE)
    assert "Recorded" in record(server.clone, ci=push())


def test_a_refused_push_names_the_permission(server):
    with pytest.raises(BaselineError, match="contents: write"):
        record(server.clone, ci=job(server, READ))


def test_the_token_goes_to_no_other_server(server):
    with pytest.raises(BaselineError, match="contents: read"):
        find(server.clone, job(server, WRITE, GITHUB_SERVER_URL="http://127.0.0.1:9"))
    assert server.credentials == []


def test_the_token_follows_no_redirect(repo, server):
    with GitServer(repo.served, writers=[WRITE]) as other:
        server.redirect = other.url
        with pytest.raises(BaselineError):
            find(server.clone, job(server, WRITE))
        assert other.credentials == []


def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_error(server, monkeypatch):
    monkeypatch.setattr(remote, "_BACKOFF", Backoff(attempts=3, first=0))
    record(server.clone, 0.7, job(server, WRITE))
    server.failures = 2
    assert mean_of(find(server.clone, job(server, READ))) == 0.7
    server.failures = 3
    with pytest.raises(BaselineError, match="502"):
        find(server.clone, job(server, READ))


def test_among_2000_baselines_one_is_downloaded_and_the_next_record_prunes_them(repo, server):
    record(server.clone, 0.7, job(server, WRITE))
    script = f"commit refs/heads/ragas-baselines\ncommitter T <t@example.com> {int(time.time())} +0000\n"
    script += "data 0\nfrom refs/heads/ragas-baselines^0\n"
    for hour in range(2000):
        path = f"ragas.yml/{hour * 3600}-{os.urandom(20).hex()}.json"
        script += f"M 100644 inline {path}\ndata 2000\n{os.urandom(1000).hex()}\n"
    git(repo.origin, "fast-import", "--quiet", stdin=script)
    reader = event("schedule", GITHUB_TOKEN=READ, GITHUB_SERVER_URL=server.url)

    def download():
        server.sent = 0
        assert mean_of(find(server.clone, reader)) == 0.7
        return server.sent

    assert download() < 150_000  # The listing. The files come to 2 MB packed.
    record(server.clone, 0.7, job(server, WRITE))
    assert download() < 15_000


def test_the_files_that_a_change_edited_are_fetched_together(repo, tmp_path):
    base = repo.commit({f"{number}.md": f"old {number}" for number in range(6)})
    clone = repo.checkout(repo.commit({f"{number}.md": "new" for number in range(6)}))
    trace, folder = tmp_path / "trace", tmp_path / "base"
    folder.mkdir()

    with remote.open_repository(clone, push(GIT_TRACE=str(trace)).env) as repository:
        repository.snapshot(base).export(folder)

    assert (folder / "5.md").read_text() == "old 5"
    assert trace.read_text().count("built-in: git fetch") == 2  # the commit, and then its files
