"""Installing on demand."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from ragas_action.action.__main__ import install_group
from ragas_action.action.install import InstallError
from ragas_action.errors import UserError
from ragas_action.plumbing import packages


class FakeHome:
    def __init__(self):
        self.installed, self.fault = [], None

    def has(self, group):
        return group in self.installed

    def install(self, group):
        if self.fault:
            raise InstallError(self.fault)
        self.installed.append(group)


@pytest.fixture
def home():
    packages.install_with(partial(install_group, home := FakeHome()))
    yield home
    packages.install_with(None)


def test_a_group_is_installed_once_when_threads_require_it(home):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(packages.require, ["excel"] * 4))
    assert home.installed == ["excel"]


def test_a_run_installs_only_what_it_needs(home, project, judge):
    project.write(metrics=["exact_match"]).run()
    assert home.installed == []

    project.write(judge, metrics=["context_recall", "chrf"]).run()
    assert set(home.installed) - {"prices"} == {"overlap", "scoring"}


def test_an_index_that_is_down_is_the_users_error_and_not_a_traceback(home):
    home.fault = "503 Service Unavailable"
    with pytest.raises(UserError, match=r"503(.|\n)*run the job again"):
        packages.require("excel")
