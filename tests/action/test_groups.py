"""Installing on demand, with a home that writes a package where uv would."""

import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest

from ragas_action.action.install import InstallError
from ragas_action.action.lazy_install import GROUPS, OnDemand
from ragas_action.errors import UserError


class FakeHome:
    def __init__(self, folder):
        self.folder, self.installed, self.fault = folder, [], None

    def has(self, group):
        return group in self.installed or group != "heavy"

    def install(self, group):
        if self.fault:
            raise InstallError(self.fault)
        (self.folder / "weighty").mkdir()
        (self.folder / "weighty/__init__.py").write_text("from weighty.part import VALUE")
        (self.folder / "weighty/part.py").write_text("VALUE = 7")
        self.installed.append(group)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setitem(GROUPS, "weighty", ("heavy",))
    OnDemand(home := FakeHome(tmp_path)).activate()
    yield home
    for name in ("weighty", "weighty.part"):
        sys.modules.pop(name, None)


def test_a_group_is_installed_once_when_threads_first_import_it(home):
    assert home.installed == []
    with ThreadPoolExecutor(4) as pool:
        assert [module.VALUE for module in pool.map(import_module, ["weighty"] * 4)] == [7] * 4
    assert home.installed == ["heavy"]


def test_an_index_that_is_down_is_the_users_error_and_not_a_traceback(home):
    home.fault = "503 Service Unavailable"
    with pytest.raises(UserError, match=r"503(.|\n)*run the job again"):
        import_module("weighty.part")
