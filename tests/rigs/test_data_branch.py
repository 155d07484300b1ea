"""The data branch on a real forge."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ragas_action.baseline import branch
from tests.baseline.jobs import CONFIG, find, mean_of, pull_request, push, record
from tests.rigs.gitea import OWNER, running_gitea
from tests.standins.git import Repo, basic

pytestmark = pytest.mark.rig


def test_jobs_at_once_record_on_gitea_across_a_restart_of_its_history(tmp_path, monkeypatch):
    monkeypatch.setattr(branch, "HISTORY", 4)
    repo = Repo(tmp_path)
    commits = [repo.commit({"ragas.yml": CONFIG}) for _ in range(8)]
    repo.branch("change")
    merge = repo.test_merge("main", head := repo.commit())
    with running_gitea() as gitea:
        gitea.call("POST", "/user/repos", name="app", private=True)
        url = f"{gitea.server}/{OWNER}/app"
        repo.git("-c", f"http.extraheader=Authorization: {basic(gitea.token)}", "push", "-q", url, "main")
        job = {"GITHUB_TOKEN": gitea.token, "GITHUB_SERVER_URL": gitea.server}
        clones = [repo.checkout(commit, url) for commit in commits[:6]]
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda index: record(clones[index], index / 10, push(**job)), range(6)))
        assert [mean_of(find(clone, push(**job))) for clone in clones[1:]] == [0.0, 0.1, 0.2, 0.3, 0.4]
        found = find(repo.checkout(merge, url), pull_request(head, **job))
        assert (mean_of(found), found.info.behind) == (0.5, 2)
